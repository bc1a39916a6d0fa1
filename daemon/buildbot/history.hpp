// What a builder's builds say about a failure: what it is, and between which commits it began.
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
  /// The steps that ran to their end: they passed, or failed in tests alone.
  std::set<std::string> complete_steps;

  /// Whether this build shows that the failure, seen elsewhere in that step, is not here.
  bool clears(const std::string &failure, const std::string &step) const;
};

class History {
public:
  History(const Client &client, const bisect::Repository *repository)
      : client_(client), repository_(repository) {}

  /// Throws NoResult if there is no such build, or it has not finished.
  Outcome read(const std::string &path) const;

  /// From the log of the step that configured what has failed; empty if none shows it.
  BuilderConfiguration configuration(const Build &build) const;

  // These need the repository, and it has to hold the build's revision.

  /// The green build whose commit is nearest before the build's. A forced build may be of any
  /// commit, so the order of the builds does not tell.
  std::optional<Build> last_green(const Build &build) const;
  /// A green build that makes this red one a thing of the past.
  std::optional<Build> green_since(const Build &build) const;
  /// Where a search begins on a builder that has never been green: at the build before, or else
  /// before the blamelist.
  bisect::Id start_without_green(const Build &build) const;

  struct News {
    std::vector<reports::ReportedFailure> failures;
    bisect::Id good;
  };
  /// On a builder that was red already: those of `failures` that the latest red build before did
  /// not have, and that build's commit. Nothing if none is new.
  std::optional<News> news(const Outcome &outcome,
                           const std::vector<reports::ReportedFailure> &failures) const;

private:
  Outcome read(const Build &build) const;
  std::vector<Build> builds_of(const Build &build, std::string_view filter) const;
  bool is_before(const Build &earlier, const Build &later) const;

  const Client &client_;
  const bisect::Repository *repository_;
};

} // namespace culprit::buildbot
