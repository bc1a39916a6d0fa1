// The part of CaseTracker that applies a run's findings to the cases.
#include "service/case_tracker.hpp"

#include "publish/revert_request.hpp"
#include "store/outbox.hpp"
#include "store/sightings.hpp"

namespace culprit::service {
namespace {

using bisect::short_id;
using bisect::Verdict;
using store::Case;
using store::Sighting;
namespace event = store::event;

bool names(const Findings &findings, const bisect::Id &culprit) {
  return std::ranges::any_of(
      findings, [&](const triage::Diagnosis &found) { return found.finding.culprit == culprit; });
}

/// The commit at which the failures were over. A later report is about another breakage.
bisect::Id end_of(const Findings &findings, const bisect::Id &tip,
                  const bisect::Repository &repository) {
  for (const triage::Diagnosis &found : findings) {
    const bisect::Finding &fixed = found.finding;
    if (!fixed.related.empty() && (findings.size() == 1 || !fixed.tip_is_clear))
      return fixed.related;
    if (!fixed.broken_again_by.empty())
      return repository.commit(fixed.broken_again_by).parent;
  }
  return tip;
}

} // namespace

/// A report that joined the case during the search may turn out to have failed before every
/// culprit, or passed after it. Such a report is about another breakage, so it is detached and
/// queued to be read again.
void CaseTracker::release_strangers(const Case &one, const Findings &findings) {
  if (names(findings, ""))
    return;
  for (const Sighting &sighting : store::sighted_ranges(database_, one.id))
    if (repository_.has_object(sighting.bad) &&
        std::ranges::none_of(findings, [&](const triage::Diagnosis &found) {
          return holds(sighting.bad, found.finding.culprit) &&
                 !holds(sighting.good, found.finding.culprit);
        }))
      store::detach_range(database_, sighting);
}

/// The search has covered the case's good commit and its ancestors, so a builder's pass at one of
/// those adds no information and is dropped.
void CaseTracker::forget_covered_passes(const Case &one) {
  for (const Sighting &sighting : store::sighted_ranges(database_, one.id))
    if (holds(one.good, sighting.good))
      store::forget_good(database_, one.id, sighting.good);
}

/// Tells the builders' history which of their red builds were flakes.
void CaseTracker::count_flakes(const Case &one, const Findings &findings) {
  if (std::ranges::any_of(
          findings, [](const auto &found) { return found.finding.verdict != Verdict::flaky; }))
    return;
  for (const Sighting &sighting : store::latest_sightings(database_, one.id)) {
    store::mark_flake(database_, sighting.builder, sighting.bad);
    for (const triage::Diagnosis &found : findings)
      for (const triage::CitedBuild &build : found.history)
        if (build.failed)
          store::mark_flake(database_, sighting.builder, build.commit);
  }
}

void CaseTracker::merge(const Case &one, const Findings &findings) {
  // Merge only if all findings have one culprit, so that a rerun of the other case covers
  // everything in this one.
  if (one.culprit.empty() || one.closed != 0 ||
      std::ranges::any_of(findings,
                          [&](const auto &found) { return found.finding.culprit != one.culprit; }))
    return;
  for (const Case &other : store::open_cases(database_, Case::Kind::post_commit)) {
    Findings theirs = other.id != one.id ? store::findings_of(database_, other.id) : Findings();
    if (!names(theirs, one.culprit))
      continue;
    for (const triage::Diagnosis &found : findings)
      if (finding_on(other, found.tests.front()) == nullptr)
        theirs.push_back(found);
    store::set_findings(database_, other, theirs);
    store::move_reports(database_, one.id, other.id);
    context_.record(one.id, event::Merged{other.id});
    // A run that has begun does not know the new tests, and would drop their findings.
    if (other.state == Case::State::running)
      context_.record(other.id, event::Requeued{fmt::format("case {} has joined it", one.id)});
    return;
  }
}

/// A failure that is not reproduced with one builder's settings may reproduce with those of another
/// builder that reported it. Builders are tried in the order of their first reports, so that no
/// settings are tried twice.
void CaseTracker::try_other_settings(const Case &one) const {
  bool passes_here = one.verdict == name_of(Verdict::not_reproduced) ||
                     (one.verdict == name_of(Verdict::preexisting) &&
                      one.evidence == name_of(bisect::Evidence::history));
  if (one.kind != Case::Kind::post_commit || one.state != Case::State::done || one.closed != 0 ||
      !passes_here)
    return;
  const config::Config &config = context_.config;
  std::vector<const config::BuilderSettings *> tried;
  for (const Sighting &sighting : store::first_sightings(database_, one.id)) {
    const config::BuilderSettings *settings = config.settings_of(sighting.builder);
    if (has(tried, config.settings_of(one.builder)) && !has(tried, settings)) {
      context_.record(one.id, event::Reassigned{sighting.builder, sighting.url});
      if (holds(sighting.bad, one.bad))
        context_.record(one.id, event::Narrowed{one.good, sighting.bad});
      context_.record(one.id,
                      event::Requeued{"to be tried with the settings of " + sighting.builder});
      return;
    }
    tried.push_back(settings);
  }
}

void CaseTracker::conclude(store::Key id, const Findings &findings) {
  auto current = [&] { return store::find_case(database_, id).value(); };
  const Case one = current();
  forget_covered_passes(one);
  // A culprit is older than the builder's range. Search again from its parent, so that its author
  // gets a verdict and the person on call gets advice. The builds needed are already cached.
  for (const triage::Diagnosis &found : findings)
    if (const bisect::Id &culprit = found.finding.culprit;
        one.kind == Case::Kind::post_commit && found.finding.verdict == Verdict::preexisting &&
        holds(one.good, culprit)) {
      context_.record(id, event::Narrowed{repository_.commit(culprit).parent, one.bad});
      context_.record(id, event::Requeued{"it has failed since " + short_id(culprit)});
      return;
    }
  store::set_findings(database_, one, findings);
  context_.record(id, event::Finished{});
  if (one.kind != Case::Kind::post_commit)
    return;
  // "Not your change" is said only if every case that blames the change clears it.
  for (store::Key sibling : store::cases_with_the_same_blame(database_, one))
    context_.record(sibling, event::CommentsOutdated{});
  release_strangers(one, findings);
  count_flakes(one, findings);
  for (const triage::Diagnosis &found : findings)
    if (publish::revert_to_offer(found) != nullptr && one.closed == 0)
      store::offer_revert(database_, id, found.finding.culprit);
  if (std::ranges::all_of(
          findings, [](const auto &found) { return found.finding.verdict == Verdict::fixed; }))
    context_.record(id, event::Fixed{end_of(findings, one.tip, repository_)});
  merge(current(), findings);
  try_other_settings(current());
}

} // namespace culprit::service
