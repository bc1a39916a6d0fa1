// The lab's history: each builder's builds, and the tests that failed in them. A test that is not
// stored as failing has passed, if its step is one of the build's complete ones.
#pragma once

#include "reports/report.hpp"
#include "store/database.hpp"
#include "store/records.hpp"

#include <map>

namespace culprit::store {

/// How many of a builder's latest builds count as its history.
inline constexpr int builds_remembered = 100;

struct FailureInBuild {
  std::string step;
  reports::ReportedFailure reported;
};

/// Does nothing if a build of this origin is known.
void note_build(Database &database, const Build &build);
/// Stores a build whose logs have been read, in place of what was known of it.
void save_build(Database &database, Build build, const std::vector<FailureInBuild> &failures);
/// The latest ones, oldest first.
std::vector<Build> builds_of(Database &database, const std::string &builder);
/// How the test has failed on the builder, by the keys of the builds.
std::map<Key, FailureInBuild> failures_on(Database &database, const std::string &builder,
                                          const std::string &test);
/// The builders of that platform on which the test has failed most often, in that order.
Strings builders_that_failed(Database &database, const std::string &test, bool windows);
/// When the case's builder finished the first of the red builds that led up to the case. If the
/// history has none, it is when the case was opened.
Time red_since(Database &database, const Case &one);
/// Counts the builder's red builds of this commit as flakes.
void mark_flake(Database &database, const std::string &builder, const std::string &commit);
/// Of the builders that have built within a week, by their names.
std::vector<BuilderHealth> health_of_builders(Database &database);

} // namespace culprit::store
