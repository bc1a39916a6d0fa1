// Bisecting on other machines. A Fleet schedules the work; this library only says what to build.
#pragma once

#include "culprit/bisect/cache_use.hpp"
#include "culprit/bisect/investigate.hpp"
#include "culprit/bisect/subject.hpp"
#include "culprit/core/error.hpp"

namespace culprit::bisect {

/// A probe as a worker gets it. It holds no code, only names of what the repository has.
struct Order {
  std::string key; ///< of this order alone
  Probe probe;
  unsigned runs = 0;
  Id tree;            ///< what the worker has to arrive at
  Strings undone;     ///< the files in which the reverts are made, unless they are whole
  Strings pinned;     ///< the files that are taken from `probe.test_from`
  Strings targets;    ///< to build; empty if it is not known which tools the test runs
  std::string test;   ///< from the repository's root; empty if only the build is asked about
  std::string worker; ///< the only one that may take it; empty for any
  Strings avoid;      ///< workers that may not
  Strings projects;   ///< to enable beside llvm
  Strings runtimes;
  /// What a worker builds in place of `targets`, if it notices any further tool that a test needs.
  Strings first_targets;
  /// Of a unit test, whose program `test` then names within the build folder: `--gtest_filter`.
  std::string filter;
  /// Of a runtime's test, which lit has to be given in the build folder: the suite's folder there,
  /// lit's name for the suite if that matters, and the test's path within it.
  Strings site;
};

struct TestRun {
  enum class Code : std::uint8_t { pass, fail, xfail, unsupported };
  Code code = Code::pass;
  Failure failure;
  size_t run_line = 0; ///< where the last RUN line that was begun stands; 0 if lit does not say
};

/// What a worker has found.
struct Delivery {
  enum class End : std::uint8_t { other_tree, unbuildable, no_test, done };
  End end = End::done;
  Strings built; ///< those of the targets that the tree has
  std::vector<TestRun> runs;
  CacheUse cache;
  unsigned restarts = 0; ///< how often the fleet itself began the order anew
  std::string worker;
  std::string origin; ///< the worker and the build's page
  std::string build_log;
  std::string test_log;
};
struct Pending {};
/// The order has ended, and shows nothing about its tree.
struct Lost {
  std::string why;
  std::string worker; ///< the one that has failed, if one has
};
using OrderState = std::variant<Pending, Lost, Delivery>;

/// The fleet cannot be reached or has no worker, which may pass.
class FleetDown : public Error {
public:
  using Error::Error;
};
/// The fleet takes no orders from us.
class FleetRefuses : public Error {
public:
  using Error::Error;
};

struct Worker {
  std::string name;
  bool available = false; ///< idle, or at work on an order that this Fleet has started or found
};

/// Any call may throw FleetDown or FleetRefuses.
class Fleet {
public:
  using Ticket = std::int64_t;

  virtual ~Fleet() = default;
  /// Tells this kind of worker from all others.
  virtual std::string address() const = 0;
  /// The same, for people.
  virtual std::string name() const = 0;
  /// Those that are connected, and take orders.
  virtual std::vector<Worker> workers() = 0;
  virtual Ticket start(const Order &order) = 0;
  /// An order that was started before, whether or not it has ended.
  virtual std::optional<Ticket> find(const std::string &key) = 0;
  virtual OrderState poll(Ticket ticket) = 0;
  virtual void cancel(Ticket ticket) = 0;
};

struct FleetLimits {
  unsigned max_probes = 8; ///< at once
  Seconds patience{1800};  ///< with a fleet that is down
};

/// Like Bisector, but nothing is built on this machine.
class FleetBisector {
public:
  FleetBisector(const Repository &repository, Fleet &fleet, FleetLimits limits,
                const fs::path &state_dir, TestSettings test, Progress &progress);

  /// A pass counts only from a worker that has also shown the failure. Throws an Error for a pull
  /// request or a PinnedInput, and lets FleetRefuses through.
  Finding investigate(const Subject &subject, const Request &request);
  /// Until this is called, a new FleetBisector takes up the answers and the running orders.
  void finish();
  /// Cancels the orders that interrupted investigations of `bad` have left on the fleet. Their
  /// answers so far are kept.
  void abandon(const Id &bad);

private:
  const Repository &repository_;
  Fleet &fleet_;
  FleetLimits limits_;
  fs::path folder_;
  TestSettings test_;
  Progress &progress_;
  std::vector<fs::path> journals_; ///< of the investigations that have ended
};

} // namespace culprit::bisect
