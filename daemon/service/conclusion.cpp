// The part of CaseTracker that applies a run's findings to the cases.
#include "service/case_tracker.hpp"

#include "triage/subjects.hpp"

namespace culprit::service {
namespace {

using bisect::short_id;
using bisect::Verdict;
using store::Case;

bool names(const std::vector<triage::Diagnosis> &findings, const bisect::Id &culprit) {
  return std::ranges::any_of(
      findings, [&](const triage::Diagnosis &found) { return found.finding.culprit == culprit; });
}

/// The commit at which the failures were over. A later report is about another breakage.
bisect::Id end_of(const std::vector<triage::Diagnosis> &findings, const bisect::Id &tip,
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
void CaseTracker::release_strangers(const Case &one,
                                    const std::vector<triage::Diagnosis> &findings) {
  if (names(findings, ""))
    return;
  for (const store::Cells &row :
       database_.read("SELECT DISTINCT good, bad FROM sightings WHERE case_id = ?", {one.id})) {
    const auto &good = std::get<std::string>(row[0]);
    const auto &bad = std::get<std::string>(row[1]);
    if (!repository_.has_object(bad) || std::ranges::any_of(findings, [&](const auto &found) {
          return repository_.reaches(bad, found.finding.culprit) &&
                 (good.empty() || !repository_.reaches(good, found.finding.culprit));
        }))
      continue;
    const std::string theirs = "FROM sightings WHERE case_id = ? AND good = ? AND bad = ?";
    database_.write("UPDATE reports SET state = 'waiting' WHERE id IN (SELECT report " + theirs +
                        ")",
                    {one.id, good, bad});
    database_.write("DELETE " + theirs, {one.id, good, bad});
  }
}

/// The search has covered the case's good commit and its ancestors, so a builder's pass at one of
/// those adds no information and is dropped.
void CaseTracker::forget_covered_passes(const Case &one) {
  for (const store::Cells &row : database_.read(
           "SELECT DISTINCT good FROM sightings WHERE case_id = ? AND good != ''", {one.id}))
    if (!one.good.empty() && repository_.reaches(one.good, std::get<std::string>(row[0])))
      database_.write("UPDATE sightings SET good = '' WHERE case_id = ? AND good = ?",
                      {one.id, row[0]});
}

/// Marks the comments of cases that blame the same change for rewording, because "Not your change"
/// is said only if every such case clears the change. Only the forge knows a commit's pull request,
/// so a blamed commit is assumed to match any pull request.
void CaseTracker::reword_siblings(const Case &one) {
  database_.write(
      "WITH blame AS (SELECT DISTINCT case_id, blamed_pull_request AS pull, blamed_commit AS hash "
      "  FROM sightings WHERE blamed_pull_request != 0 OR blamed_commit != '') "
      "UPDATE cases SET published = 0 WHERE verdict != '' AND (closed = 0 OR closed > ?2) "
      "AND id IN (SELECT theirs.case_id FROM blame ours, blame theirs WHERE ours.case_id = ?1 AND "
      "  ((ours.hash != '' AND theirs.hash = ours.hash) OR "
      "   (ours.pull != 0 AND theirs.pull IN (0, ours.pull))))",
      {one.id, one.opened});
}

void CaseTracker::merge(Case &one, const std::vector<triage::Diagnosis> &findings) {
  // Merge only if all findings have one culprit, so that a rerun of the other case covers
  // everything in this one.
  if (one.culprit.empty() || one.closed != 0 ||
      std::ranges::any_of(findings,
                          [&](const auto &found) { return found.finding.culprit != one.culprit; }))
    return;
  for (Case &other : store::select<Case>(database_,
                                         "WHERE closed = 0 AND kind = 'post_commit' AND verdict != "
                                         "'' AND culprit != '' AND id != ? ORDER BY id",
                                         {one.id})) {
    std::vector<triage::Diagnosis> theirs = store::findings_of(database_, other.id);
    if (!names(theirs, one.culprit))
      continue;
    Strings tests = context_.store.tests(other.id);
    for (const reports::ReportedFailure &failure : store::failures_of(database_, one.id))
      if (!has(tests, triage::identity_of(failure)))
        store::add_failure(database_, other.id, failure);
    for (const triage::Diagnosis &found : findings)
      if (!has(tests, found.tests.front()))
        theirs.push_back(found);
    store::set_findings(database_, other, theirs);
    other.updated = store::now();
    store::save(database_, other);
    database_.write("DELETE FROM passes WHERE case_id = ? AND name IN (SELECT name FROM failures "
                    "WHERE case_id = ?)",
                    {other.id, one.id});
    database_.write("UPDATE OR REPLACE sightings SET case_id = ? WHERE case_id = ?",
                    {other.id, one.id});
    database_.write("DELETE FROM failures WHERE case_id = ?", {one.id});
    store::close(one, fmt::format("it has the culprit of case {}", other.id));
    one.merged_into = other.id;
    return;
  }
}

/// A failure that is not reproduced with one builder's settings may reproduce with those of another
/// builder that reported it. Builders are tried in the order of their first reports, so that no
/// settings are tried twice.
void CaseTracker::try_other_settings(Case &one) const {
  if (one.kind != Case::Kind::post_commit || one.state != Case::State::done || one.closed != 0 ||
      one.verdict != name_of(Verdict::not_reproduced))
    return;
  const config::Config &config = context_.config;
  std::vector<const config::BuilderSettings *> tried;
  for (const store::Sighting &sighting : store::select<store::Sighting>(
           database_,
           "WHERE rowid IN (SELECT min(rowid) FROM sightings WHERE case_id = ? GROUP BY builder) "
           "ORDER BY rowid",
           {one.id})) {
    const config::BuilderSettings *settings = config.settings_of(sighting.builder);
    if (has(tried, config.settings_of(one.builder)) && !has(tried, settings)) {
      one.builder = sighting.builder;
      one.url = sighting.url;
      if (repository_.has_object(sighting.bad) && repository_.reaches(sighting.bad, one.bad))
        one.bad = sighting.bad;
      store::enqueue(one, fmt::format("to be tried with the settings of {}", one.builder));
      return;
    }
    tried.push_back(settings);
  }
}

void CaseTracker::conclude(Case &one, const std::vector<triage::Diagnosis> &findings) {
  const bisect::Finding &first = findings.at(0).finding;
  forget_covered_passes(one);
  // The culprit is older than the builder's range. Search again from the culprit's parent, so that
  // its author gets a verdict and the person on call gets advice. The builds needed are already
  // cached.
  if (one.kind == Case::Kind::post_commit && first.verdict == Verdict::preexisting &&
      !first.culprit.empty() && repository_.reaches(one.good, first.culprit)) {
    one.good = repository_.commit(first.culprit).parent;
    store::enqueue(one, fmt::format("it has failed since {}", short_id(first.culprit)));
    return;
  }
  one.state = Case::State::done;
  one.status.clear();
  one.attempts = 0;
  store::set_findings(database_, one, findings);
  if (one.kind == Case::Kind::crash)
    store::close(one, "it is reduced");
  if (one.kind != Case::Kind::post_commit)
    return;
  reword_siblings(one);
  release_strangers(one, findings);
  if (std::ranges::all_of(
          findings, [](const auto &found) { return found.finding.verdict == Verdict::fixed; })) {
    one.green = end_of(findings, one.tip, repository_);
    if (one.closed == 0)
      store::close(one, fmt::format("it passes at {}", short_id(one.green)));
  }
  merge(one, findings);
  try_other_settings(one);
}

} // namespace culprit::service
