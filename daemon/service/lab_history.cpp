#include "service/lab_history.hpp"

#include "store/sightings.hpp"
#include "triage/subjects.hpp"

namespace culprit::service {
namespace {

using bisect::Id;
using store::Build;
using triage::PastResult;
using triage::TrackRecord;

/// About a month of LLVM.
constexpr size_t most_commits = 5000;

} // namespace

const std::vector<Build> &LabHistory::builds_up_to(const std::string &builder, const Id &commit) {
  auto [known, is_new] = known_.try_emplace({builder, commit});
  std::vector<Build> &builds = known->second;
  if (!is_new || commit.empty() || !repository_.has_object(commit))
    return builds;
  // Build numbers cannot give the order, as a forced build may be of any commit.
  std::multimap<Id, Build> by_commit;
  for (Build &build : store::builds_of(database_, builder))
    by_commit.emplace(build.hash, std::move(build));
  Id id = commit;
  for (size_t i = 0; i < most_commits && !id.empty() && !by_commit.empty(); ++i) {
    auto place = builds.begin();
    while (auto build = by_commit.extract(id))
      place = builds.insert(place, std::move(build.mapped())) + 1;
    id = repository_.commit(id).parent;
  }
  return builds;
}

TrackRecord LabHistory::record_of(const std::string &builder,
                                  const reports::ReportedFailure &reported, const Id &commit) {
  auto failures = store::failures_on(database_, builder, triage::identity_of(reported));
  TrackRecord record{builder, reported};
  if (failures.empty())
    return record;
  const std::string &step = failures.rbegin()->second.step;
  for (const Build &build : builds_up_to(builder, commit)) {
    using enum PastResult::Kind;
    auto add = [&](PastResult::Kind kind) {
      record.results.push_back({kind, build.hash, build.url});
    };
    // Of builds that are known only from texts, the green ones are missing. So the test may have
    // passed in between, unless the text has said that the last green build is older.
    if (!build.previous.empty() && !record.results.empty() &&
        record.results.back().kind == same_failure &&
        !repository_.reaches(record.results.back().commit, build.previous))
      record.results.push_back({other, build.previous});
    // A build that has not got as far as the test says nothing about it.
    if (auto failed = failures.find(build.id); failed != failures.end())
      add(triage::fails_alike(reported.failure, failed->second.reported.failure) ? same_failure
                                                                                 : other);
    else if (build.result == Build::Result::unread)
      add(other);
    else if (build.result == Build::Result::green ||
             (!step.empty() && has(lines_of(build.complete_steps), step)))
      add(passed);
  }
  return record;
}

std::optional<TrackRecord> LabHistory::record_at(const store::Sighting &sighting,
                                                 const reports::ReportedFailure &reported) {
  auto failures = store::failures_on(database_, sighting.builder, triage::identity_of(reported));
  std::optional<TrackRecord> record;
  if (failures.size() < 2)
    return record;
  for (const Build &build : builds_up_to(sighting.builder, sighting.bad))
    if (auto failed = failures.find(build.id);
        build.hash == sighting.bad && failed != failures.end())
      record = record_of(sighting.builder, failed->second.reported, sighting.bad);
  return record;
}

std::optional<triage::Diagnosis> LabHistory::flaky(const store::Case &one,
                                                   const reports::ReportedFailure &reported) {
  std::optional<triage::Diagnosis> answer;
  if (reported.test.empty())
    return answer;
  for (const store::Sighting &sighting : store::latest_sightings(database_, one.id)) {
    std::optional<TrackRecord> record = record_at(sighting, reported);
    answer = record ? triage::comes_and_goes(*record, repository_) : std::nullopt;
    if (!answer)
      break;
  }
  return answer;
}

store::Findings LabHistory::take_flakes(const store::Case &one, store::Failures &failures) {
  store::Findings flakes;
  if (one.kind == store::Case::Kind::post_commit && failures.size() <= most_failures)
    std::erase_if(failures, [&](const reports::ReportedFailure &failure) {
      std::optional<triage::Diagnosis> flake = flaky(one, failure);
      if (flake)
        flakes.push_back(*flake);
      return flake.has_value();
    });
  return flakes;
}

void LabHistory::stand_in(const store::Case &one, const store::Failures &failures,
                          triage::Diagnosis &found) {
  // History cannot clear a change on which something else has gone wrong here.
  if (!triage::is_unseen(found.finding) || failures.size() > most_failures ||
      std::ranges::any_of(found.finding.probes, &bisect::ProbeRecord::has_other_failure))
    return;
  std::optional<triage::Diagnosis> first;
  for (const reports::ReportedFailure &failure : failures) {
    if (!has(found.tests, triage::name_of(failure)))
      continue;
    std::optional<triage::Diagnosis> answer = one.kind == store::Case::Kind::premerge
                                                  ? before_merge(one, failure)
                                                  : before_report(one, failure);
    if (!answer || (first && first->finding.verdict != answer->finding.verdict))
      return;
    if (!first)
      first = answer;
  }
  if (!first)
    return;
  bisect::Finding &finding = found.finding;
  finding.notes.insert(finding.notes.begin(), "It does not show here. " + finding.reason);
  finding.verdict = first->finding.verdict;
  finding.advice = first->finding.advice;
  finding.evidence = first->finding.evidence;
  finding.reason = first->finding.reason;
  finding.failure = first->finding.failure;
  found.history = first->history;
}

std::optional<triage::Diagnosis>
LabHistory::before_report(const store::Case &one, const reports::ReportedFailure &reported) {
  std::vector<store::Sighting> first = store::first_sightings(database_, one.id);
  std::optional<TrackRecord> record =
      first.empty() ? std::nullopt : record_at(first.front(), reported);
  if (!record)
    return std::nullopt;
  return triage::failed_before(*record, [&](const Id &id) { return id != first.front().bad; });
}

std::optional<triage::Diagnosis>
LabHistory::before_merge(const store::Case &one, const reports::ReportedFailure &reported) {
  // With no message, as after a timeout, nothing shows that two failures have one cause.
  if (reported.failure.message.empty())
    return std::nullopt;
  // A test that the pull request changes is not the one that the builders have run.
  bisect::Timeline own = repository_.premerge_timeline(one.good, one.bad, 0);
  for (const Id &id : std::span(own.commits).subspan(own.good + 1))
    for (const bisect::Change &change : repository_.changes(repository_.commit(id)))
      if (triage::is_file_of_test(change.path, reported))
        return std::nullopt;
  std::optional<triage::Diagnosis> older;
  for (const std::string &builder :
       store::builders_that_failed(database_, triage::identity_of(reported), one.windows)) {
    TrackRecord record = record_of(builder, reported, one.good);
    if (record.results.empty())
      continue;
    if (std::optional<triage::Diagnosis> flake = triage::comes_and_goes(record, repository_))
      return flake;
    // The failure may have been fixed since a builder's last build, so that has to be a late one.
    constexpr size_t most_commits_since = 4;
    auto is_late = [&](const Id &id) {
      return id == one.good ||
             repository_.timeline(id, one.good, std::nullopt, 0).bad <= most_commits_since;
    };
    if (!older)
      older = triage::failed_before(record, is_late);
  }
  return older;
}

} // namespace culprit::service
