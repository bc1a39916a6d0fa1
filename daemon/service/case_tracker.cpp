#include "service/case_tracker.hpp"

#include "net/http.hpp"
#include "triage/subjects.hpp"

namespace culprit::service {
namespace {

using bisect::Id;
using bisect::short_id;
using bisect::Verdict;
using store::Case;
using store::Sighting;

/// Returns the culprit of the finding that covers `test`; empty if it is not known.
Id culprit_of(const std::vector<triage::Diagnosis> &findings, const std::string &test) {
  for (const triage::Diagnosis &found : findings)
    if (has(found.tests, test))
      return found.finding.culprit;
  return {};
}

} // namespace

// Two reports describe the same breakage if a test fails in both and a single commit can explain
// both. Messages are not compared: equal ones do not prove a common cause, and a builder without
// assertions prints a different one for the same bug.
bool CaseTracker::is_same_breakage(const Case &one, const Seen &seen,
                                   const std::string &test) const {
  const Id &bad = seen.sighting.bad;
  if (seen.kind == Case::Kind::premerge)
    return one.pull_request == seen.pull_request && one.bad == bad && one.closed == 0;
  // Without a commit range, as for a fault of the machine, match by builder.
  if (one.bad.empty() || bad.empty() || one.good.empty())
    return one.closed == 0 && one.good.empty() && one.builder == seen.sighting.builder;
  if (!repository_.has_object(one.bad) ||
      (!one.green.empty() && repository_.reaches(bad, one.green)))
    return false;
  // If the builder has passed this test in the meantime, while the case's other tests kept it red,
  // this is a new breakage.
  if (Id passed = store::text(
          database_, "SELECT hash FROM passes WHERE case_id = ? AND builder = ? AND name = ?",
          {one.id, seen.sighting.builder, test});
      !passed.empty() && repository_.reaches(bad, passed))
    return false;
  if (!one.verdict.empty() && !one.culprit.empty()) {
    Id culprit = context_.store.tests(one.id).size() == 1
                     ? one.culprit
                     : culprit_of(store::findings_of(database_, one.id), test);
    if (!culprit.empty())
      return repository_.reaches(bad, culprit) &&
             (seen.sighting.good.empty() || !repository_.reaches(seen.sighting.good, culprit));
  }
  return !repository_.reaches(one.good, bad) &&
         (seen.sighting.good.empty() || !repository_.reaches(seen.sighting.good, one.bad));
}

std::optional<Case> CaseTracker::case_for(const Seen &seen,
                                          const reports::ReportedFailure &failure) const {
  std::string test = triage::identity_of(failure);
  for (Case &one : store::select<Case>(
           database_,
           "WHERE id IN (SELECT case_id FROM failures WHERE name = ?) ORDER BY id DESC LIMIT 100",
           {test}))
    if (one.kind == seen.kind && is_same_breakage(one, seen, test))
      return std::move(one);
  return std::nullopt;
}

Failures CaseTracker::unknown(const Seen &seen, const Failures &failures) const {
  Failures rest = failures;
  std::erase_if(rest, [&](const auto &failure) { return case_for(seen, failure).has_value(); });
  return rest;
}

/// Until a case has an answer, its range is the intersection of the ranges of all builders that
/// have the same settings. A search that has begun starts again only if that halves its range.
void CaseTracker::narrow(Case &one, const Seen &seen) const {
  const config::Config &config = context_.config;
  if (one.kind != Case::Kind::post_commit || one.good.empty() || !one.verdict.empty() ||
      !one.culprit.empty() ||
      (one.state != Case::State::queued && one.state != Case::State::running))
    return;
  // An earlier report may have had only some of the case's tests.
  std::vector<Sighting> sightings{seen.sighting};
  if (context_.store.tests(one.id).size() == 1 &&
      (one.state == Case::State::running || !one.tip.empty()))
    sightings = store::select<Sighting>(database_, "WHERE case_id = ? ORDER BY rowid DESC LIMIT 50",
                                        {one.id});
  Id good = one.good;
  Id bad = one.bad;
  auto is_inside = [&](const Id &id) {
    return !id.empty() && id != good && id != bad && repository_.has_object(id) &&
           repository_.reaches(bad, id) && repository_.reaches(id, good);
  };
  for (const Sighting &sighting : sightings) {
    if (config.settings_of(one.builder) != config.settings_of(sighting.builder))
      continue;
    if (is_inside(sighting.bad))
      bad = sighting.bad;
    if (is_inside(sighting.good))
      good = sighting.good;
  }
  auto length = [&](const Id &from, const Id &to) {
    return repository_.timeline(from, to, std::nullopt, 0).commits.size() - 1;
  };
  if (one.state == Case::State::running || !one.tip.empty()) {
    if ((good == one.good && bad == one.bad) || 2 * length(good, bad) > length(one.good, one.bad))
      return;
    store::enqueue(one, "another builder has narrowed its range");
  }
  one.good = good;
  one.bad = bad;
}

void CaseTracker::file(const Seen &seen, const Failures &failures, const Id &good) {
  auto sighting_of = [&](const reports::ReportedFailure &failure) {
    Sighting sighting = seen.sighting;
    if (auto step = seen.step_of.find(triage::identity_of(failure)); step != seen.step_of.end())
      sighting.step = step->second;
    return sighting;
  };
  Failures rest;
  std::map<store::Key, Failures> known;
  for (const reports::ReportedFailure &failure : failures)
    if (std::optional<Case> one = case_for(seen, failure))
      known[one->id].push_back(failure);
    else
      rest.push_back(failure);
  for (const auto &[id, shared] : known) {
    Sighting sighting = sighting_of(shared.front());
    sighting.case_id = id;
    store::save(database_, sighting);
    store::change_case(database_, id, [&](Case &one) {
      if (shared.size() >= context_.store.tests(id).size())
        narrow(one, seen);
      try_other_settings(one);
      if (!one.verdict.empty() &&
          (sighting.blamed_pull_request != 0 || !sighting.blamed_commit.empty()))
        one.published = false;
    });
  }
  if (!rest.empty())
    open({.kind = seen.kind,
          .title = triage::name_of(rest.front()),
          .windows = seen.windows,
          .pull_request = seen.pull_request,
          .good = good,
          .bad = seen.sighting.bad},
         sighting_of(rest.front()), rest);
}

store::Key CaseTracker::open(Case one, Sighting sighting, const Failures &failures) {
  std::optional<triage::Diagnosis> unseen =
      failures.empty() ? std::nullopt : triage::judge_unseen({.failures = failures});
  // A post-commit case counts only other post-commit cases against the limit, so that pull requests
  // cannot crowd it out.
  if (!unseen &&
      store::number(
          database_,
          "SELECT count(*) FROM cases WHERE state = 'queued' AND (? OR kind = 'post_commit')",
          {std::int64_t{one.kind != Case::Kind::post_commit ? 1 : 0}}) >=
          context_.config.daemon.max_queue)
    throw net::Unavailable("as many cases wait as daemon.max_queue allows");
  one.report = sighting.report;
  one.builder = sighting.builder;
  one.url = sighting.url;
  one.opened = one.updated = store::now();
  sighting.case_id = one.id = store::save(database_, one);
  store::save(database_, sighting);
  for (const reports::ReportedFailure &failure : failures)
    store::add_failure(database_, one.id, failure);
  Context::log(fmt::format("case {} is opened: {}", one.id, one.title));
  if (unseen) {
    one.state = Case::State::done;
    store::set_findings(database_, one, {*unseen});
    store::save(database_, one);
  }
  return one.id;
}

void CaseTracker::clear(
    const std::string &builder, const Id &commit,
    const std::function<bool(const std::string &, const std::string &)> &passes) {
  for (const Case &found : store::select<Case>(
           database_,
           "WHERE closed = 0 AND kind = 'post_commit' AND EXISTS (SELECT 1 FROM sightings "
           "WHERE case_id = id AND sightings.builder = ?)",
           {builder})) {
    std::optional<Sighting> last = store::select_one<Sighting>(
        database_, "WHERE case_id = ? AND builder = ? ORDER BY rowid DESC", {found.id, builder});
    bool is_later = last && (last->bad.empty() || !repository_.has_object(last->bad) ||
                             repository_.reaches(commit, last->bad));
    if (!is_later)
      continue;
    Strings tests = context_.store.tests(found.id);
    size_t count = tests.size();
    std::erase_if(tests, [&](const std::string &test) { return !passes(test, last->step); });
    if (tests.size() < count) {
      database_.transaction([&] {
        for (const std::string &test : tests)
          database_.write("INSERT OR IGNORE INTO passes VALUES (?, ?, ?, ?)",
                          {found.id, builder, test, commit});
      });
      continue;
    }
    store::change_case(database_, found.id, [&](Case &one) {
      store::close(one, fmt::format("{} passes at {}", builder, short_id(commit)));
      one.green = commit;
      // Queue another run, because a comment reports a fix only after Culprit has confirmed it.
      if (!one.verdict.empty() && one.verdict != name_of(Verdict::fixed) && !one.culprit.empty())
        store::enqueue(one, "looking for the fix");
      Context::log(fmt::format("case {} is closed: {}", one.id, one.why_closed));
    });
  }
}

void CaseTracker::close_premerge(long pull_request, const std::string &why,
                                 const std::function<bool(const Case &)> &is_moot) {
  for (const Case &found :
       store::select<Case>(database_, "WHERE closed = 0 AND kind = 'premerge' AND pull_request = ?",
                           {pull_request}))
    if (is_moot(found)) {
      store::change_case(database_, found.id, [&](Case &one) { store::close(one, why); });
      Context::log(fmt::format("case {} is closed: {}", found.id, why));
    }
}

void CaseTracker::close_forgotten() {
  unsigned days = context_.config.daemon.keep_days;
  for (const Case &found : store::select<Case>(
           database_,
           "WHERE closed = 0 AND opened < ?1 AND NOT EXISTS (SELECT 1 FROM sightings "
           "WHERE case_id = id AND time >= ?1)",
           {store::now() - days * store::one_day}))
    store::change_case(database_, found.id, [&](Case &one) {
      store::close(one, fmt::format("it has not been reported for {}", counted(days, "day")));
    });
}

} // namespace culprit::service
