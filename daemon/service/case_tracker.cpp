#include "service/case_tracker.hpp"

#include "net/http.hpp"
#include "store/sightings.hpp"
#include "triage/subjects.hpp"

namespace culprit::service {
namespace {

using bisect::Id;
using bisect::Verdict;
using store::Case;
using store::Sighting;
namespace event = store::event;

/// A finding names a test without its suite.
std::string without_suite(const std::string &identity) {
  size_t last = identity.rfind(" :: ");
  return last == std::string::npos ? identity : identity.substr(last + 4);
}

Sighting sighting_of(const Seen &seen, const reports::ReportedFailure &failure) {
  Sighting sighting = seen.sighting;
  if (auto step = seen.step_of.find(triage::identity_of(failure)); step != seen.step_of.end())
    sighting.step = step->second;
  return sighting;
}

} // namespace

bool has_open_culprit(const Findings &findings) {
  return std::ranges::any_of(findings, [](const triage::Diagnosis &found) {
    return !found.finding.culprit.empty() && found.finding.verdict != Verdict::fixed;
  });
}

bool CaseTracker::holds(const Id &commit, const Id &ancestor) const {
  auto [known, is_new] = ancestry_.try_emplace({commit, ancestor});
  if (is_new)
    known->second = !commit.empty() && !ancestor.empty() && repository_.has_object(commit) &&
                    repository_.has_object(ancestor) && repository_.reaches(commit, ancestor);
  return known->second;
}

const bisect::Finding *CaseTracker::finding_on(const Case &one, const std::string &test) const {
  if (one.verdict.empty())
    return nullptr;
  Answers &answers = answers_[one.id];
  if (answers.updated != one.updated) {
    answers = {one.updated, store::findings_of(database_, one.id)};
    for (size_t i = 0; i < answers.findings.size(); ++i)
      for (const std::string &name : answers.findings[i].tests)
        answers.index_of.emplace(name, i);
  }
  auto index = answers.index_of.find(without_suite(test));
  return index != answers.index_of.end() ? &answers.findings[index->second].finding : nullptr;
}

// Two reports describe the same breakage if a test fails in both and a single commit can explain
// both. Messages are not compared: equal ones do not prove a common cause, and a builder without
// assertions prints a different one for the same bug.
bool CaseTracker::is_same_breakage(const Case &one, const Seen &seen,
                                   const std::string &test) const {
  const Id &good = seen.sighting.good;
  const Id &bad = seen.sighting.bad;
  if (seen.kind == Case::Kind::premerge)
    return one.pull_request == seen.pull_request && one.bad == bad && one.closed == 0;
  // Without a commit range, as for a fault of the machine, match by builder.
  if (one.bad.empty() || bad.empty() || one.good.empty())
    return one.closed == 0 && one.good.empty() && one.builder == seen.sighting.builder;
  if (!holds(repository_.head().value_or(""), one.bad) || holds(bad, one.green))
    return false;
  // If the test has passed in the meantime, while the case's other tests kept it red, this is a
  // new breakage.
  const bisect::Finding *finding = finding_on(one, test);
  if (holds(bad, store::pass_of(database_, one.id, seen.sighting.builder, test)) ||
      (finding != nullptr && finding->verdict == Verdict::fixed && holds(bad, finding->related)))
    return false;
  if (finding != nullptr && !finding->culprit.empty())
    return holds(bad, finding->culprit) && !holds(good, finding->culprit);
  return !holds(one.good, bad) && !holds(good, one.bad);
}

std::optional<Case> CaseTracker::case_for(const Seen &seen,
                                          const reports::ReportedFailure &failure) const {
  std::string test = triage::identity_of(failure);
  for (Case &one : store::cases_with_test(database_, test))
    if (one.kind == seen.kind && is_same_breakage(one, seen, test))
      return std::move(one);
  return std::nullopt;
}

Failures CaseTracker::unknown(const Seen &seen, const Failures &failures) const {
  Failures rest = failures;
  std::erase_if(rest, [&](const auto &failure) { return case_for(seen, failure).has_value(); });
  return rest;
}

/// Until a case has a culprit, its range is the intersection of the ranges of all builders that
/// have the same settings. A search that has begun starts again only if that halves its range.
void CaseTracker::narrow(const Case &one, const Seen &seen) const {
  const config::Config &config = context_.config;
  bool is_unproven = std::ranges::any_of(store::findings_of(database_, one.id),
                                         [](const auto &found) { return !found.suspects.empty(); });
  if (one.kind != Case::Kind::post_commit || one.good.empty() || !one.culprit.empty() ||
      (one.verdict.empty() ? !one.is_active() : !is_unproven || one.closed != 0))
    return;
  bool has_begun = one.state != Case::State::queued || !one.tip.empty();
  // An earlier report may have had only some of the case's tests.
  std::vector<Sighting> sightings{seen.sighting};
  if (has_begun && store::tests_of(database_, one.id).size() == 1)
    sightings = store::recent_sightings(database_, one.id, 50);
  Id good = one.good;
  Id bad = one.bad;
  auto is_inside = [&](const Id &id) {
    return id != good && id != bad && holds(bad, id) && holds(id, good);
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
  if ((good == one.good && bad == one.bad) ||
      (has_begun && 2 * length(good, bad) > length(one.good, one.bad)))
    return;
  context_.record(one.id, event::Narrowed{good, bad});
  if (has_begun)
    context_.record(one.id, event::Requeued{"another builder has narrowed its range"});
}

/// A flaky test can be broken too. That shows when it goes on failing, or fails on other builders.
void CaseTracker::review_flakes(const Case &one, const Seen &seen, const Failures &shared) {
  if (one.kind != Case::Kind::post_commit || one.closed != 0)
    return;
  Strings doubted;
  for (const reports::ReportedFailure &failure : shared)
    if (const bisect::Finding *finding = finding_on(one, triage::identity_of(failure));
        finding != nullptr && finding->verdict == Verdict::flaky &&
        finding->evidence == bisect::Evidence::history && !history_.flaky(one, failure)) {
      doubted.push_back(triage::name_of(failure));
      store::replace_failure(database_, one.id, failure);
    }
  if (doubted.empty())
    return;
  Findings findings = store::findings_of(database_, one.id);
  std::erase_if(findings, [&](const auto &found) { return has(doubted, found.tests.front()); });
  // The first report may have been a flake indeed, with the breakage after it.
  if (holds(seen.sighting.bad, one.bad))
    context_.record(one.id, event::Narrowed{one.good, seen.sighting.bad});
  context_.record(one.id, event::Doubted{"it no longer fails as a flaky test does"});
  store::set_findings(database_, one, findings);
}

void CaseTracker::join_case(store::Key id, const Seen &seen, const Failures &shared) {
  Sighting sighting = sighting_of(seen, shared.front());
  sighting.case_id = id;
  store::add_sighting(database_, sighting);
  bool blames = sighting.blamed_pull_request != 0 || !sighting.blamed_commit.empty();
  review_flakes(context_.record(id, event::Reported{blames}).value(), seen, shared);
  if (shared.size() >= store::tests_of(database_, id).size())
    narrow(store::find_case(database_, id).value(), seen);
  try_other_settings(store::find_case(database_, id).value());
}

void CaseTracker::file(const Seen &seen, const Failures &failures, const Range &range) {
  Failures rest;
  std::map<store::Key, Failures> known;
  for (const reports::ReportedFailure &failure : failures)
    if (std::optional<Case> one = case_for(seen, failure))
      known[one->id].push_back(failure);
    else
      rest.push_back(failure);
  for (const auto &[id, shared] : known)
    join_case(id, seen, shared);
  if (!rest.empty())
    open({.kind = seen.kind,
          .title = triage::name_of(rest.front()),
          .windows = seen.windows,
          .pull_request = seen.pull_request,
          .good = range.good,
          .bad = range.bad},
         sighting_of(seen, rest.front()), rest);
}

/// Findings for all of a new case's failures, or none.
Findings CaseTracker::answer_without_building(const Case &one, const Failures &failures) {
  // What has a range and cannot be run here is left to a runner, which ranks the suspects.
  std::optional<triage::Diagnosis> unseen =
      failures.empty() ? std::nullopt : triage::judge_unseen({.failures = failures});
  if (unseen && (one.good.empty() || unseen->finding.verdict == Verdict::infrastructure))
    return {*unseen};
  Failures rest = failures;
  Findings flakes = history_.take_flakes(one, rest);
  return rest.empty() ? flakes : Findings();
}

store::Key CaseTracker::open(Case one, Sighting sighting, const Failures &failures) {
  one.report = sighting.report;
  one.builder = sighting.builder;
  one.url = sighting.url;
  sighting.case_id = one.id = store::add_case(database_, one);
  store::add_sighting(database_, sighting);
  for (const reports::ReportedFailure &failure : failures)
    store::add_failure(database_, one.id, failure);
  Findings findings = answer_without_building(one, failures);
  if (findings.empty() &&
      store::queue_length_for(database_, one.kind) > context_.config.daemon.max_queue)
    throw net::Unavailable("as many cases wait as daemon.max_queue allows");
  Context::log(fmt::format("case {} is opened: {}", one.id, one.title));
  if (!findings.empty()) {
    context_.record(one.id, event::Started{});
    conclude(one.id, findings);
  } else if (sighting.blamed_pull_request != 0 || !sighting.blamed_commit.empty()) {
    // The builder's history may clear the blamed change at once.
    context_.record(one.id, event::CommentsOutdated{});
  }
  return one.id;
}

void CaseTracker::clear(
    const std::string &builder, const Id &commit,
    const std::function<bool(const std::string &, const std::string &)> &passes) {
  for (const Case &one : store::open_cases_of(database_, builder)) {
    std::vector<Sighting> latest = store::latest_sightings(database_, one.id);
    auto last = std::ranges::find(latest, builder, &Sighting::builder);
    if (last == latest.end() ||
        (!last->bad.empty() && repository_.has_object(last->bad) && !holds(commit, last->bad)))
      continue;
    Strings tests = store::tests_of(database_, one.id);
    Strings passing = latest.size() > 1 ? tests_seen_by(builder, tests) : tests;
    std::erase_if(passing, [&](const std::string &test) { return !passes(test, last->step); });
    database_.transaction([&] {
      auto has_passed = [&](const std::string &test) {
        return std::ranges::any_of(latest, [&](const Sighting &sighting) {
          return !store::pass_of(database_, one.id, sighting.builder, test).empty();
        });
      };
      if (passing.size() < tests.size())
        for (const std::string &test : passing)
          store::add_pass(database_, one.id, builder, test, commit);
      if (passing.size() == tests.size() ||
          (!passing.empty() && std::ranges::all_of(tests, has_passed)))
        context_.record(
            one.id, event::BuilderPassed{builder, commit,
                                         has_open_culprit(store::findings_of(database_, one.id))});
    });
  }
}

/// A builder may not run a test that another has reported, so its being green says nothing of that.
Strings CaseTracker::tests_seen_by(const std::string &builder, const Strings &tests) const {
  Strings seen;
  if (tests.size() <= LabHistory::most_failures)
    std::ranges::copy_if(tests, std::back_inserter(seen), [&](const std::string &test) {
      return !store::failures_on(database_, builder, test).empty();
    });
  return seen.empty() ? tests : seen;
}

void CaseTracker::close_premerge(long pull_request, const std::string &why,
                                 const std::function<bool(const Case &)> &is_moot) {
  for (const Case &one : store::open_cases(database_, Case::Kind::premerge))
    if (one.pull_request == pull_request && is_moot(one))
      context_.record(one.id, event::Closed{why});
}

void CaseTracker::close_forgotten() {
  unsigned days = context_.config.daemon.keep_days;
  for (const Case &one :
       store::open_cases_unreported_since(database_, store::now() - days * store::one_day))
    context_.record(one.id, event::Closed{fmt::format("it has not been reported for {}",
                                                      counted(days, "day"))});
}

} // namespace culprit::service
