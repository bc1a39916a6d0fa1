// The way of a failure from a report to a verdict and a reproducer.
#pragma once

#include "culprit/bisect/ranking.hpp"
#include "culprit/reducer/reducer.hpp"
#include "reports/report.hpp"
#include "triage/prober.hpp"

#include <map>

namespace culprit::triage {

struct Reproducer {
  fs::path file;
  std::string text;
  reducer::Result result;
  std::string fails_on;
  std::string passes_on;

  /// Where the reproducer goes as a lit test; empty if there is no such test.
  fs::path test_file() const {
    return result.test.empty() ? fs::path()
                               : file.parent_path() / ("test" + file.extension().string());
  }
};

/// A builder's own build, on which a verdict from history rests.
struct CitedBuild {
  std::string url;
  bisect::Id commit;
  bool failed = false;
};

/// What was found about a failing test, and the other tests that were shown to share its verdict.
struct Diagnosis {
  Strings tests;
  bisect::Finding finding;
  std::map<bisect::Id, bisect::Commit> commits; ///< those that the finding names
  std::optional<Reproducer> reproducer;
  std::string revert;    ///< a mail for `git am`; empty unless a revert makes the tip pass
  fs::path revert_patch; ///< the file that holds it
  std::string command;   ///< shows the failure in a build folder, where there is no reproducer
  /// False where some of the other tests were grouped with the first without a run.
  bool has_run_each_test = false;
  std::vector<CitedBuild> history; ///< oldest first
  /// Where the failure does not show here: the range's likeliest commits, by their diffs alone.
  std::vector<bisect::Suspicion> suspects;
};

struct Settings {
  bisect::BuildSettings build;
  bisect::TestSettings test;
  reducer::Request reducer; ///< without an input
  bisect::Request search;   ///< without a reported failure
  fs::path results;         ///< gets a folder for the files of each case
  FleetAccess fleet;
  /// Called with the test or output whose investigation begins.
  std::function<void(const std::string &)> on_test;
};

/// A diagnosis of this one failure that has no answer yet.
Diagnosis diagnosis_of(const reports::ReportedFailure &reported);

/// Whether Culprit's own runs have not seen the failure: the test passes, or cannot be run.
bool is_unseen(const bisect::Finding &finding);

/// The case of a report that needs no repository to be judged, such as that of a full disk.
std::optional<Diagnosis> judge_unseen(const reports::Report &report);

/// Diagnoses that cover every failure of the report, which has at least one. The first has the most
/// to act on.
std::vector<Diagnosis> triage(const reports::Report &report, const bisect::Repository &repository,
                              const Settings &settings, Progress &progress);

/// Where the reproducer and the revert of a case go.
fs::path folder_of(const Diagnosis &one, const bisect::Timeline &timeline, const fs::path &results);

/// Whether the culprit is too old by now to be reverted without a word to its author.
bool needs_asking_first(const Diagnosis &one);

/// Brings the note on the culprit's age up to date, if the finding has tried a revert.
void note_age(Diagnosis &one);

/// Adds what git knows about the commits of a finding: their subjects, and the culprit's age.
Diagnosis describe_commits(Diagnosis one, const bisect::Repository &repository);

} // namespace culprit::triage
