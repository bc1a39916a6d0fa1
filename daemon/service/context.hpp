// What the daemon's loops share. They tell each other of work only through the database, so
// whatever one has handed over survives a crash.
#pragma once

#include "config/config.hpp"
#include "service/mirror.hpp"
#include "service/slots.hpp"
#include "store/store.hpp"

namespace culprit::service {

struct Context {
  const config::Config &config;
  store::Database &database;
  store::Store &store;
  Mirror &mirror;
  Slots &slots;

  /// One line of the daemon's log.
  static void log(std::string_view text);
  /// Shows on the board that `part` has a problem. An empty text clears the problem.
  void complain(const std::string &part, const std::string &text) const;
  /// Applies the event to the case, and logs it if that closes the case.
  std::optional<store::Case> record(store::Key id, const store::Event &event) const;
  /// When to try again after this many failed attempts: the wait doubles, up to an hour.
  store::Time next_try(unsigned attempts, Seconds at_least = {}) const;
};

/// One of the daemon's threads. It takes a step whenever the database has changed, or time has
/// passed.
class Loop {
public:
  virtual ~Loop() = default;
  /// Does a piece of the work, and returns whether there may be more. Whatever it throws is shown
  /// as a problem, and the step is taken again later.
  virtual bool step() = 0;
};

/// Fetches the branch, and looks at the new commits for fixes.
std::unique_ptr<Loop> tip_watcher(const Context &context);
/// Turns Buildbot's finished builds into reports.
std::unique_ptr<Loop> build_poller(const Context &context);
/// Asks the forge for what its webhook may have missed: the bots' comments, and closings.
std::unique_ptr<Loop> forge_poller(const Context &context);
/// Reads the waiting reports that need this service into cases.
std::unique_ptr<Loop> report_reader(const Context &context, store::Report::Needs needs);
/// Works through the queue of cases, in one slot.
std::unique_ptr<Loop> case_runner(const Context &context, unsigned slot);
/// Stores the tools of the commits that land, newest first.
std::unique_ptr<Loop> warmer(const Context &context);
/// Composes the comments and posts them.
std::unique_ptr<Loop> publisher(const Context &context);
/// Opens and closes the pull requests that revert culprits.
std::unique_ptr<Loop> reverter(const Context &context);
/// Cancels the builds that cases have left on the fleet.
std::unique_ptr<Loop> order_canceller(const Context &context);

} // namespace culprit::service
