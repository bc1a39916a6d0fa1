#include "triage/triage.hpp"

#include "culprit/core/commands.hpp"
#include "culprit/core/error.hpp"
#include "triage/reproducer.hpp"
#include "triage/revert_patch.hpp"
#include "triage/share.hpp"
#include "triage/subjects.hpp"
#include "triage/suspects.hpp"

#include <fmt/chrono.h>

#include <ctime>

namespace culprit::triage {
namespace {

using bisect::Finding;
using bisect::Verdict;

/// LLVM's policy allows a revert at once for a change hours old, and not after a handful of days.
constexpr size_t days_to_ask_first = 5;

size_t age_in_hours(const bisect::Commit &commit) {
  return static_cast<size_t>(std::max<std::int64_t>(0, std::time(nullptr) - commit.time) / 3600);
}

/// A fleet runs one test in each build, so each failure costs it a search of its own.
constexpr size_t max_searches_on_a_fleet = 20;

/// So many tests fail at once only for a common cause, and to run them all would take hours.
constexpr size_t mass_failure = 1000;
constexpr size_t sample_of_a_mass_failure = 100;

std::optional<Diagnosis> judge_unseen(const reports::ReportedFailure &reported) {
  Diagnosis one = diagnosis_of(reported);
  if (reported.failure.kind == Kind::infrastructure) {
    one.finding.verdict = Verdict::infrastructure;
    one.finding.advice = bisect::Advice::none;
    one.finding.reason = "The report shows a fault of the builder, so no commit was tested.";
    return one;
  }
  std::optional<std::string> obstacle = obstacle_to_replay(reported);
  one.finding.reason = obstacle.value_or("");
  return obstacle ? std::optional(one) : std::nullopt;
}

/// What a run here is held to. lit's account of a unit test's expectations has no signature.
Failure expected_of(const reports::ReportedFailure &reported) {
  const bisect::Suite *suite = bisect::suite_named(reported.suite);
  bool is_unit = suite != nullptr && suite->format == bisect::Suite::Format::gtest;
  return is_unit && !is_crash(reported.failure) && reported.failure.kind != Kind::timeout
             ? Failure()
             : reported.failure;
}

/// The less, the more there is to act on.
int urgency_of(const Diagnosis &one) {
  const Finding &finding = one.finding;
  if (finding.verdict == Verdict::own_change)
    return 0;
  if (finding.culprit.empty())
    return 3;
  return finding.advice == bisect::Advice::none ? 2 : 1;
}

class Triage {
public:
  Triage(const reports::Report &report, const bisect::Repository &repository,
         const Settings &settings, Progress &progress)
      : report_(report), repository_(repository), settings_(settings), progress_(progress),
        request_(settings.search), bad_(request_.timeline.commits[request_.timeline.bad]),
        prober_(repository, settings.build, settings.test, settings.fleet, progress) {
    request_.builder = report.configuration;
  }

  std::vector<Diagnosis> run() {
    std::vector<Kind> kinds;
    kinds.reserve(report_.failures.size());
    for (const reports::ReportedFailure &reported : report_.failures)
      kinds.push_back(reported.failure.kind);
    take_in_turn(kinds, [&](size_t first, const Members &others) {
      const reports::ReportedFailure &reported = report_.failures[first];
      try {
        return diagnose(reported, others);
      } catch (const Error &error) {
        if (report_.failures.size() == 1)
          throw;
        // One failure that cannot be tried costs the others nothing.
        if (!first_error_)
          first_error_ = std::current_exception();
        diagnoses_.emplace_back(diagnosis_of(reported)).finding.reason = error.what();
        return std::vector<bool>();
      }
    });
    if (first_error_ && !has_investigated_)
      std::rethrow_exception(first_error_);
    prober_.finish();
    std::ranges::stable_sort(diagnoses_, {}, urgency_of);
    return std::move(diagnoses_);
  }

private:
  std::vector<bool> diagnose(const reports::ReportedFailure &reported, const Members &others) {
    std::optional<Diagnosis> unseen = judge_unseen(reported);
    Diagnosis one = unseen.value_or(diagnosis_of(reported));
    std::vector<bool> shares;
    if (unseen) {
      for (size_t other : others) {
        std::optional<Diagnosis> theirs = judge_unseen(report_.failures[other]);
        shares.push_back(theirs && theirs->finding.reason == one.finding.reason);
      }
    } else if (searches_on_a_fleet_ == max_searches_on_a_fleet) {
      one.finding.reason = fmt::format(
          "This was not examined, as the fleet searches for at most {} of a report's failures.",
          max_searches_on_a_fleet);
      shares.assign(others.size(), true);
    } else {
      investigate(one, reported);
      searches_on_a_fleet_ += one.finding.probe_builder.empty() ? 0 : 1;
      shares = share_verdict(one.finding, reported, others);
    }
    for (size_t i = 0; i < shares.size(); ++i)
      if (shares[i])
        one.tests.push_back(name_of(report_.failures[others[i]]));
    diagnoses_.push_back(describe_commits(std::move(one), repository_));
    return shares;
  }

  void investigate(Diagnosis &one, const reports::ReportedFailure &reported) {
    const bisect::Timeline &timeline = request_.timeline;
    bisect::Subject subject = bisect::BuildOutput{reported.output};
    if (reported.failure.kind != Kind::build)
      subject = test_in_tree(repository_, bad_, reported);
    request_.reported = expected_of(reported);
    progress_.note(fmt::format("investigating {} over {}", one.tests.front(),
                               counted(timeline.bad - timeline.good, "commit")));
    if (settings_.on_test)
      settings_.on_test(one.tests.front());
    one.finding = prober_.investigate(subject, request_, report_.builder);
    has_investigated_ = true;
    if (!one.finding.culprit.empty())
      add_new(request_.leads, {one.finding.culprit});
    add_differences(one.finding, reported.failure);

    fs::path folder = folder_of(one, timeline, settings_.results);
    if (const auto *test = std::get_if<bisect::LitTest>(&subject))
      add_reproducer(one, {*test, request_}, repository_, prober_, settings_.reducer, folder,
                     progress_);
    if (is_unseen(one.finding) && !timeline.premerge)
      add_suspects(one, reported, repository_, timeline);
    if (!one.reproducer && one.finding.failure)
      one.command =
          command_that_shows(subject, *one.finding.failure,
                             bisect::Layout::of(repository_, repository_.commit(bad_).tree));
    add_revert_patch(one, folder);
  }

  const std::optional<bisect::Sibling> &sibling_at(size_t index) {
    auto [known, is_new] = siblings_.try_emplace(index);
    const reports::ReportedFailure &reported = report_.failures[index];
    try {
      if (is_new)
        known->second = {test_in_tree(repository_, bad_, reported).path, expected_of(reported)};
    } catch (const Error &) { // NOLINT(bugprone-empty-catch): its own turn says what is wrong
    }
    return known->second;
  }

  std::vector<bool> share_verdict(const Finding &finding, const reports::ReportedFailure &first,
                                  const Members &others) {
    if (!finding.probe_builder.empty() || first.test.empty())
      return {};
    std::vector<bisect::Sibling> siblings;
    Members offered;
    for (size_t i = 0; i < others.size(); ++i) {
      const reports::ReportedFailure &other = report_.failures[others[i]];
      if (other.test.empty() || other.suite != first.suite)
        continue;
      if (const std::optional<bisect::Sibling> &sibling = sibling_at(others[i])) {
        siblings.push_back(*sibling);
        offered.push_back(i);
      }
    }
    std::vector<bool> shares(others.size());
    if (siblings.empty())
      return shares;
    if (!finding.proofs.empty())
      progress_.note(fmt::format("running {} on the builds that decided",
                                 counted(siblings.size(), "other failing test")));
    std::vector<bool> agreeing = prober_.local().share_verdict(finding, siblings);
    for (size_t i = 0; i < offered.size(); ++i)
      shares[offered[i]] = agreeing[i];
    return shares;
  }

  /// What is not here as it was on the builder.
  void add_differences(Finding &finding, const Failure &reported) const {
    bool is_local = finding.probe_builder.empty();
    if (report_.windows && is_local && !finding.probes.empty())
      finding.notes.emplace_back("The report is from Windows, and was replayed on Linux.");
    if (!finding.failure)
      finding.notes.push_back("The report has: " + Signature(reported).text());
    if (finding.verdict != Verdict::not_reproduced || !is_local)
      return;
    finding.notes.push_back(fmt::format(
        "What may differ: the host{}, and the flags{}{}.",
        report_.builder.empty() ? "" : " of the builder " + report_.builder,
        report_.configuration.options.empty() ? ", as the report has no CMake command" : "",
        settings_.build.cmake_args.empty()
            ? ""
            : fmt::format(" (here with {})", shell_line(settings_.build.cmake_args))));
    const bisect::Timeline &timeline = request_.timeline;
    for (const bisect::Change &change :
         repository_.changes(repository_.commit(timeline.commits[timeline.good]).tree,
                             repository_.commit(timeline.commits[timeline.bad]).tree))
      if (change.path.ends_with(".td") && !report_.premerge) {
        finding.notes.push_back(fmt::format("The range changes {}. An incremental builder can keep "
                                            "stale TableGen output, so try a clean build there.",
                                            change.path));
        break;
      }
  }

  void add_revert_patch(Diagnosis &one, const fs::path &folder) const {
    auto green = std::ranges::find_if(one.finding.reverts, &bisect::RevertTrial::green);
    if (green == one.finding.reverts.end())
      return;
    one.revert = revert_patch(repository_, request_.timeline.commits.back(), *green, one, report_);
    if (!one.revert.empty())
      replace_file(one.revert_patch = folder / "revert.patch", one.revert);
  }

  const reports::Report &report_;
  const bisect::Repository &repository_;
  const Settings &settings_;
  Progress &progress_;
  bisect::Request request_;
  bisect::Id bad_;
  Prober prober_;
  std::vector<Diagnosis> diagnoses_;
  std::map<size_t, std::optional<bisect::Sibling>> siblings_; ///< by their index in the report
  size_t searches_on_a_fleet_ = 0;
  bool has_investigated_ = false;
  std::exception_ptr first_error_;
};

} // namespace

std::optional<Diagnosis> judge_unseen(const reports::Report &report) {
  std::optional<Diagnosis> first;
  bool all_unseen = true;
  for (const reports::ReportedFailure &reported : report.failures) {
    std::optional<Diagnosis> one = judge_unseen(reported);
    // On a builder that has failed, the other failures are probably its symptoms.
    if (one && one->finding.verdict == Verdict::infrastructure)
      return one;
    all_unseen = all_unseen && one;
    if (!first)
      first = one;
    else if (one)
      first->tests.push_back(one->tests.front());
  }
  return all_unseen ? first : std::nullopt;
}

Diagnosis diagnosis_of(const reports::ReportedFailure &reported) {
  return {.tests = {name_of(reported)},
          .finding = {.failure = reported.failure},
          .has_run_each_test = true};
}

bool is_unseen(const Finding &finding) {
  return finding.verdict == Verdict::not_reproduced ||
         (finding.verdict == Verdict::inconclusive && finding.candidates.empty() &&
          std::ranges::none_of(finding.probes, &bisect::ProbeRecord::failures));
}

std::vector<Diagnosis> triage(const reports::Report &report, const bisect::Repository &repository,
                              const Settings &settings, Progress &progress) {
  if (report.failures.size() < mass_failure)
    return Triage(report, repository, settings, progress).run();
  reports::Report sample = report;
  sample.failures.clear();
  Strings others;
  for (size_t i = 0; i < report.failures.size(); ++i)
    if (i % (report.failures.size() / sample_of_a_mass_failure) == 0)
      sample.failures.push_back(report.failures[i]);
    else
      others.push_back(name_of(report.failures[i]));
  std::vector<Diagnosis> diagnoses = Triage(sample, repository, settings, progress).run();
  Diagnosis &largest =
      *std::ranges::max_element(diagnoses, {}, [](const auto &one) { return one.tests.size(); });
  largest.finding.notes.push_back(fmt::format(
      "At least {} fail. Of {} that were examined, {} share this verdict.",
      counted(report.failures.size(), "test"), sample.failures.size(), largest.tests.size()));
  largest.tests.insert(largest.tests.end(), others.begin(), others.end());
  largest.has_run_each_test = false;
  return diagnoses;
}

fs::path folder_of(const Diagnosis &one, const bisect::Timeline &timeline,
                   const fs::path &results) {
  return results /
         bisect::short_id(bisect::digest(timeline.commits[timeline.good] +
                                         timeline.commits[timeline.bad] + one.tests.front()));
}

Diagnosis describe_commits(Diagnosis one, const bisect::Repository &repository) {
  Finding &finding = one.finding;
  Strings named = finding.candidates;
  named.insert(named.end(),
               {finding.culprit, finding.related, finding.collided_with, finding.broken_again_by});
  add_new(named, finding.also_breaking);
  for (const bisect::RevertTrial &revert : finding.reverts)
    add_new(named, revert.together_with);
  for (const bisect::Id &id : named)
    if (!id.empty())
      one.commits.emplace(id, repository.commit(id));
  note_age(one);
  return one;
}

bool needs_asking_first(const Diagnosis &one) {
  auto culprit = one.commits.find(one.finding.culprit);
  return culprit != one.commits.end() && age_in_hours(culprit->second) / 24 >= days_to_ask_first;
}

void note_age(Diagnosis &one) {
  constexpr std::string_view opening = "The change is ";
  Finding &finding = one.finding;
  auto culprit = one.commits.find(finding.culprit);
  if (finding.reverts.empty() || culprit == one.commits.end())
    return;
  size_t hours = age_in_hours(culprit->second);
  // A comment is read long after it is written, so the note has the date too.
  std::string date = fmt::format("It was committed at {:%F %R} UTC.",
                                 fmt::gmtime(static_cast<std::time_t>(culprit->second.time)));
  std::erase_if(finding.notes, [&](const std::string &note) { return note.starts_with(opening); });
  finding.notes.push_back(needs_asking_first(one)
                              ? fmt::format("{}{} days old, so ask its author before reverting. {}",
                                            opening, hours / 24, date)
                              : fmt::format("{}{} old. {}", opening,
                                            hours == 0 ? "under an hour" : counted(hours, "hour"),
                                            date));
}

} // namespace culprit::triage
