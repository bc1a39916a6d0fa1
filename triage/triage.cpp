#include "triage/triage.hpp"

#include "culprit/core/commands.hpp"
#include "culprit/core/error.hpp"
#include "triage/reproducer.hpp"
#include "triage/revert_patch.hpp"
#include "triage/subjects.hpp"

#include <ctime>

namespace culprit::triage {
namespace {

using bisect::Finding;
using bisect::Verdict;

/// LLVM's policy allows a revert at once for a change hours old, and not after a handful of days.
constexpr std::int64_t days_to_ask_first = 5;
/// A report of hundreds of failures rarely has more causes than this.
constexpr size_t max_investigations = 10;

Diagnosis diagnosis_of(const Group &group) {
  Diagnosis one;
  for (const reports::ReportedFailure *reported : group)
    one.tests.push_back(name_of(*reported));
  one.finding.failure = group.front()->failure;
  return one;
}

std::optional<Diagnosis> judge_unseen(const Group &group) {
  Diagnosis one = diagnosis_of(group);
  if (group.front()->failure.kind == Kind::infrastructure) {
    one.finding.verdict = Verdict::infrastructure;
    one.finding.advice = bisect::Advice::none;
    one.finding.reason = "The report shows a fault of the builder, so no commit was tested.";
    return one;
  }
  std::optional<std::string> obstacle = obstacle_to_replay(*group.front());
  one.finding.reason = obstacle.value_or("");
  return obstacle ? std::optional(one) : std::nullopt;
}

class Triage {
public:
  Triage(const reports::Report &report, const bisect::Repository &repository,
         const Settings &settings, Progress &progress)
      : report_(report), repository_(repository), settings_(settings), progress_(progress),
        request_(settings.search),
        prober_(repository, settings.build, settings.test, settings.fleet, progress) {
    request_.builder = report.configuration;
  }

  Diagnosis run(Group group) {
    if (std::optional<Diagnosis> one = judge_unseen(group))
      return *one;
    if (auto first =
            std::ranges::find_if(group, [&](const auto *member) { return can_replay(*member); });
        first != group.end())
      std::rotate(group.begin(), first, first + 1);
    Diagnosis one = diagnosis_of(group);
    if (++investigations_ > max_investigations) {
      one.finding.reason =
          fmt::format("Only the first {} different failures of a report are "
                      "investigated; use `culprit bisect --lit-test` for this one.",
                      max_investigations);
      return one;
    }
    const reports::ReportedFailure &reported = *group.front();
    const bisect::Timeline &timeline = request_.timeline;
    const bisect::Id &bad = timeline.commits[timeline.bad];
    bisect::Subject subject = bisect::BuildOutput{reported.output};
    if (reported.failure.kind != Kind::build)
      subject = test_in_tree(repository_, bad, reported);
    request_.reported = reported.failure;
    if (reported.failure.kind == Kind::build)
      request_.reported->message.clear(); // another compiler words it differently
    // What lit prints about a unit test's expectations has no signature.
    if (const auto *test = std::get_if<bisect::LitTest>(&subject);
        test != nullptr && bisect::UnitTest::of(test->path) && !is_crash(reported.failure) &&
        reported.failure.kind != Kind::timeout)
      request_.reported = Failure{};
    progress_.note(fmt::format("investigating {} over {}", one.tests.front(),
                               counted(timeline.bad - timeline.good, "commit")));
    if (settings_.on_test)
      settings_.on_test(one.tests.front());
    one.finding = prober_.investigate(subject, request_, report_.builder);
    if (!one.finding.culprit.empty())
      request_.leads.push_back(one.finding.culprit);
    add_differences(one.finding, reported.failure);

    fs::path folder = folder_of(one, timeline, settings_.results);
    if (const auto *test = std::get_if<bisect::LitTest>(&subject))
      add_reproducer(one, *test, repository_, prober_, settings_.reducer, folder, progress_);
    if (!one.reproducer && one.finding.failure)
      one.command =
          command_that_shows(subject, *one.finding.failure,
                             bisect::Layout::of(repository_, repository_.commit(bad).tree));
    add_revert_patch(one, folder);
    return describe_commits(std::move(one), repository_);
  }

  void finish() { prober_.finish(); }

private:
  bool can_replay(const reports::ReportedFailure &reported) const {
    if (reported.test.empty())
      return false;
    const bisect::Id &bad = request_.timeline.commits[request_.timeline.bad];
    std::optional<std::string> text = repository_.read(
        repository_.commit(bad).tree, test_in_tree(repository_, bad, reported).path);
    return text &&
           std::holds_alternative<lit::Test>(lit::parse(*text, settings_.test.allowed_tools));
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
    one.revert =
        revert_patch(repository_, request_.timeline.commits.back(), green->commit, one, report_);
    if (!one.revert.empty())
      replace_file(one.revert_patch = folder / "revert.patch", one.revert);
  }

  const reports::Report &report_;
  const bisect::Repository &repository_;
  const Settings &settings_;
  Progress &progress_;
  bisect::Request request_;
  Prober prober_;
  size_t investigations_ = 0;
};

} // namespace

std::optional<Diagnosis> judge_unseen(const reports::Report &report) {
  std::optional<Diagnosis> first;
  bool all_unseen = true;
  for (const Group &group : group_by_signature(report)) {
    std::optional<Diagnosis> one = judge_unseen(group);
    // On a builder that has failed, the other failures are probably its symptoms.
    if (one && one->finding.verdict == Verdict::infrastructure)
      return one;
    all_unseen = all_unseen && one;
    if (!first)
      first = one;
  }
  return all_unseen ? first : std::nullopt;
}

std::vector<Diagnosis> triage(const reports::Report &report, const bisect::Repository &repository,
                              const Settings &settings, Progress &progress) {
  Triage triage(report, repository, settings, progress);
  std::vector<Diagnosis> diagnoses;
  for (const Group &group : group_by_signature(report)) {
    try {
      diagnoses.push_back(triage.run(group));
    } catch (const Error &error) {
      if (diagnoses.empty())
        throw;
      // What has been found already is not lost.
      diagnoses.emplace_back(diagnosis_of(group)).finding.reason = error.what();
    }
  }
  triage.finish();
  std::ranges::stable_partition(diagnoses,
                                [](const Diagnosis &one) { return !one.finding.culprit.empty(); });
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
  named.insert(named.end(), {finding.culprit, finding.related});
  for (const bisect::Id &id : named)
    if (!id.empty())
      one.commits.emplace(id, repository.commit(id));
  if (!finding.reverts.empty()) {
    auto hours =
        std::max<std::int64_t>(0, std::time(nullptr) - one.commits.at(finding.culprit).time) / 3600;
    finding.notes.push_back(
        hours / 24 >= days_to_ask_first
            ? fmt::format("The change is {} days old, so ask its author before reverting.",
                          hours / 24)
            : fmt::format("The change is {} old.",
                          hours == 0 ? "under an hour"
                                     : counted(static_cast<size_t>(hours), "hour")));
  }
  return one;
}

} // namespace culprit::triage
