// Reads a builder's history to learn what failed, and between which commits the failure began.
#pragma once

#include "buildbot/client.hpp"
#include "culprit/bisect/repository.hpp"
#include "reports/report.hpp"

#include <map>
#include <set>

namespace culprit::buildbot {

/// A finished build, with the logs of its failing steps read.
struct Outcome {
  Build build;
  reports::Report report;
  std::map<std::string, std::string> step_of; ///< each failure's step, by its name
  /// The steps that ran to completion: they passed, or their only failures are named tests.
  std::set<std::string> complete_steps;

  /// Whether this build shows that `failure`, which another build had in `step`, is absent at this
  /// build's commit.
  bool clears(const std::string &failure, const std::string &step) const;
};

class History {
public:
  History(const Client &client, const bisect::Repository *repository)
      : client_(client), repository_(repository) {}

  /// Throws an Error if there is no such build, and NoResult if it has not finished.
  Build find(const std::string &path) const;
  /// Downloads the logs of the steps that have failed.
  Outcome read(const Build &build) const;

  /// Reads the CMake configuration from the log of the step that configured the failing stage. It
  /// is empty if no log shows one.
  BuilderConfiguration configuration(const Build &build) const;

  // The functions below need the repository, which must contain the build's revision.

  /// The same build, with the one of its commits that the repository has. A build that was started
  /// by a change to another repository has only checked ours out.
  Build with_our_revision(Build build) const;
  /// The builder's latest builds before this one, newest first.
  std::vector<Build> before(const Build &build, int most) const;
  /// Returns the green build whose commit is the nearest ancestor of this build's. Build numbers
  /// cannot decide that, because a forced build may be of any commit.
  std::optional<Build> last_green(const Build &build) const;
  /// Returns a green build of a later commit, or a later green build of the same commit, which
  /// makes this red build obsolete.
  std::optional<Build> green_since(const Build &build) const;
  /// Returns the good commit to assume on a builder that has never been green: that of the last
  /// build before `bad`, or else the parent of the blamelist's first commit, or of `bad`.
  bisect::Id start_without_green(Build build, const bisect::Id &bad) const;

  struct News {
    std::vector<reports::ReportedFailure> failures;
    bisect::Id good;
  };
  /// For a builder that was already red, returns those of `failures` that the previous red build
  /// did not have, and that build's commit. Returns nothing if no failure is new.
  std::optional<News> news(const Outcome &outcome,
                           const std::vector<reports::ReportedFailure> &failures) const;

private:
  static constexpr int builds_looked_at = 20;

  reports::Report read_step(const Step &step, const std::vector<Step> &steps) const;
  std::vector<Build> builds_of(const Build &build, std::string_view filter,
                               int most = builds_looked_at) const;
  bool is_before(const Build &earlier, const Build &later) const;

  const Client &client_;
  const bisect::Repository *repository_;
};

} // namespace culprit::buildbot
