#include "publish/audience.hpp"

#include "triage/comment.hpp"
#include "triage/subjects.hpp"

namespace culprit::publish {
namespace {

using bisect::Verdict;

bool is_sure(const triage::Diagnosis &one) {
  const bisect::Finding &finding = one.finding;
  if (finding.verdict == Verdict::infrastructure) // which no run has shown
    return finding.failure && triage::is_beyond_any_commit(*finding.failure);
  return finding.verdict != Verdict::inconclusive && finding.verdict != Verdict::not_reproduced;
}

bool blames(const triage::Diagnosis &one) {
  return is_sure(one) && !one.finding.culprit.empty() &&
         one.finding.verdict != Verdict::preexisting;
}

/// A test that has never passed here may only lack something that the builder has. A tool's own
/// message, such as that of an assertion, ties an old failure to the builder's all the same.
bool may_be_our_own_failure(const bisect::Finding &finding) {
  return !finding.culprit.empty() && finding.evidence == bisect::Evidence::none &&
         finding.verdict != Verdict::fixed && finding.failure &&
         (finding.verdict == Verdict::bad_test || finding.failure->kind == Kind::mismatch ||
          finding.failure->message.empty());
}

/// Whether the finding gives the blamed change any part in the failure.
bool involves(const bisect::Finding &finding, const Blamed &blamed,
              const PullRequestOf &pull_request_of) {
  auto is_theirs = [&](const bisect::Id &id) {
    return !id.empty() && (id == blamed.commit || pull_request_of(id) == blamed.pull_request);
  };
  auto reverts_theirs = [&](const bisect::RevertTrial &trial) {
    return std::ranges::any_of(trial.together_with, is_theirs);
  };
  return std::ranges::any_of(finding.reverts, reverts_theirs) ||
         std::ranges::any_of(finding.also_breaking, is_theirs) ||
         std::ranges::any_of(finding.candidates, is_theirs) || is_theirs(finding.culprit) ||
         is_theirs(finding.collided_with) || is_theirs(finding.broken_again_by) ||
         (finding.verdict != Verdict::fixed && is_theirs(finding.related));
}

/// Whether the finding shows that the blamed change has no part in the failure.
bool acquits(const triage::Diagnosis &one, const Blamed &blamed,
             const PullRequestOf &pull_request_of) {
  const bisect::Finding &finding = one.finding;
  // A builder's fault is worth a word only where a comment has laid it on someone.
  if (!is_sure(one) || (finding.verdict == Verdict::infrastructure && !blamed.commit.empty()) ||
      (finding.verdict == Verdict::fixed && finding.culprit.empty()) ||
      may_be_our_own_failure(finding) || (one.tests.size() > 1 && !one.has_run_each_test))
    return false;
  // That one commit fails alone shows nothing about the others.
  if (finding.evidence == bisect::Evidence::apply)
    return false;
  // That it failed before one report's commit shows nothing about the commits before.
  if (finding.evidence == bisect::Evidence::history && finding.verdict == Verdict::preexisting)
    return false;
  // A test that the range has changed cannot be compared with itself before the range.
  if (finding.verdict == Verdict::flaky && !finding.candidates.empty())
    return false;
  // A commit that gave no answer itself is cleared only by a revert that leaves it in.
  auto is_theirs_and_silent = [&](const bisect::ProbeRecord &record) {
    return record.probe.commit == blamed.commit && record.probe.reverts.empty() &&
           record.probe.applies.empty() && record.failures + record.passes == 0;
  };
  auto is_passing_revert = [](const bisect::ProbeRecord &record) {
    return !record.probe.reverts.empty() && record.passes > 0;
  };
  if (std::ranges::any_of(finding.probes, is_theirs_and_silent) &&
      std::ranges::none_of(finding.probes, is_passing_revert))
    return false;
  return !involves(finding, blamed, pull_request_of);
}

} // namespace

std::map<long, Message> messages(const std::vector<triage::Diagnosis> &findings,
                                 const std::vector<Blamed> &blamed,
                                 const PullRequestOf &pull_request_of) {
  std::map<long, std::vector<triage::Diagnosis>> guilty;
  for (const triage::Diagnosis &one : findings)
    if (long number = blames(one) ? pull_request_of(one.finding.culprit) : 0; number != 0)
      guilty[number].push_back(one);
  std::map<long, Message> result;
  for (const auto &[number, theirs] : guilty)
    result[number] = {triage::comment(theirs),
                      std::ranges::any_of(theirs, [](const triage::Diagnosis &one) {
                        return one.finding.verdict != Verdict::fixed;
                      })};
  // "Not your change" has to hold for all that the change has been blamed for.
  std::map<long, bool> cleared;
  for (const Blamed &change : blamed) {
    auto holds = [&](const triage::Diagnosis &one) {
      return acquits(one, change, pull_request_of);
    };
    bool &is_cleared = cleared.try_emplace(change.pull_request, true).first->second;
    is_cleared = is_cleared && std::ranges::all_of(findings, holds) &&
                 std::ranges::all_of(change.elsewhere, holds);
  }
  for (const auto &[number, is_cleared] : cleared)
    if (is_cleared && number != 0 && !findings.empty())
      result.try_emplace(number, Message{triage::acquittal(findings), true});
  // The builder's history clears a change without a run, unless a run speaks against it.
  for (const Blamed &change : blamed) {
    auto is_against = [&](const triage::Diagnosis &one) {
      return involves(one.finding, change, pull_request_of);
    };
    auto lacks_history = [&](const Blamed &other) {
      return other.pull_request == change.pull_request && other.failed_before.empty();
    };
    if (change.pull_request != 0 && std::ranges::none_of(blamed, lacks_history) &&
        std::ranges::none_of(findings, is_against) &&
        std::ranges::none_of(change.elsewhere, is_against))
      result.try_emplace(change.pull_request,
                         Message{triage::acquittal(change.failed_before), true});
  }
  return result;
}

std::optional<Message> premerge_message(const std::vector<triage::Diagnosis> &findings) {
  std::vector<triage::Diagnosis> sure = findings;
  // A flaky test that the pull request has changed may be its own.
  std::erase_if(sure, [](const triage::Diagnosis &one) {
    return !is_sure(one) ||
           (one.finding.verdict == Verdict::flaky && !one.finding.candidates.empty());
  });
  if (sure.empty())
    return std::nullopt;
  std::ranges::stable_partition(sure, [](const triage::Diagnosis &one) {
    return one.finding.verdict == Verdict::own_change;
  });
  // "Not your change" needs an answer for each failure.
  if (sure.front().finding.verdict != Verdict::own_change && sure.size() < findings.size())
    return std::nullopt;
  std::string text = sure.front().finding.verdict == Verdict::own_change ? triage::comment(sure)
                                                                         : triage::acquittal(sure);
  if (size_t open = findings.size() - sure.size(); open > 0)
    text += "\nCulprit has no answer for " + counted(open, "other failure") + " in the report.\n";
  return Message{text, true};
}

} // namespace culprit::publish
