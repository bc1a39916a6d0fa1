#include "web/board/case_summary.hpp"

#include "triage/subjects.hpp"
#include "web/board/page.hpp"

namespace culprit::web {
namespace {

using store::Case;

constexpr size_t most_builders = 4;
constexpr size_t most_answers = 4;

bool has_early_answer(const Case &row) { return row.verdict.empty() && !row.culprit.empty(); }

/// One word for where the case stands, and its colour.
std::pair<std::string_view, std::string_view> standing(const Case &row) {
  if (row.kind == Case::Kind::crash && row.state == Case::State::done)
    return {"reduced", "good"};
  if (!row.verdict.empty())
    return {row.verdict, tone_of(row.verdict)};
  if (has_early_answer(row))
    return {"early answer", "unsure"};
  return {name_of(row.state), row.state == Case::State::failed ? "unsure" : "plain"};
}

/// The advice as a step for whoever is on call.
std::string_view next_step(const store::Answer &answer, const triage::Diagnosis &found,
                           bool has_draft) {
  static const std::map<std::string_view, std::string_view> by_advice{
      {"revert", "The revert is green at the tip, and its patch is ready."},
      {"fix-forward", "Ask the author for a fix."},
      {"fix-test", "Ask the author to correct the test."},
      {"clean-builder", "Force a clean build on the builder."},
      {"investigate", "Look into it, and do not revert on this evidence."}};
  if (answer.advice == "revert" && triage::needs_asking_first(found))
    return "The revert is green at the tip, but the change is old, so ask its author first.";
  if (answer.advice == "revert" && has_draft)
    return "The revert is green at the tip, and waits for review.";
  if (auto step = by_advice.find(answer.advice); step != by_advice.end())
    return step->second;
  if (answer.verdict == "infrastructure")
    return "Tell the builder's owner.";
  return answer.verdict == "flaky" ? "No commit is to blame." : "There is nothing to revert.";
}

/// What only an open case shows of an answer: what to do, and whom to ask if nobody is proven.
void add_advice(json::object &view, const Links &links, const store::Answer &answer,
                const triage::Diagnosis &found, const std::vector<store::Revert> &reverts) {
  auto revert = std::ranges::find(reverts, answer.culprit, &store::Revert::culprit);
  bool has_draft = revert != reverts.end() && revert->state == store::Revert::State::open;
  view["advice"] = answer.advice;
  view["step"] = next_step(answer, found, has_draft);
  if (has_draft)
    view["draft"] = {{"number", revert->pull_request}, {"link", link_to(revert->url)}};
  if (!found.suspects.empty())
    view["suspect"] = change_of(links, found, found.suspects.front().commit);
}

json::array answers_of(const Call &call, const Case &row,
                       const std::vector<store::Answer> &answers) {
  Links links(call);
  std::vector<triage::Diagnosis> findings;
  std::vector<store::Revert> reverts;
  if (row.closed == 0 && !answers.empty()) {
    findings = call.store.findings(row.id);
    findings.resize(answers.size());
    reverts = call.store.reverts(row.id);
  }
  json::array views;
  for (size_t i = 0; i < std::min(answers.size(), most_answers); ++i) {
    json::object view{{"test", answers.size() > 1 ? answers[i].test : ""},
                      {"verdict", answers[i].verdict},
                      {"tone", tone_of(answers[i].verdict)},
                      {"change", change_of(links, answers[i])},
                      {"advice", nullptr}};
    if (row.closed == 0)
      add_advice(view, links, answers[i], findings[i], reverts);
    views.emplace_back(std::move(view));
  }
  return views;
}

/// How a crash file fails, which tells pasted ones apart.
std::string crash_of(const Call &call, const Case &row) {
  if (row.kind == Case::Kind::crash)
    for (const triage::Diagnosis &found : call.store.findings(row.id))
      if (found.reproducer)
        return found.reproducer->result.signature;
  return "";
}

} // namespace

std::string_view tone_of(std::string_view verdict) {
  constexpr auto blaming = std::to_array<std::string_view>(
      {"regression", "collision", "bad-test", "own-change", "preexisting"});
  if (has(blaming, verdict))
    return "bad";
  return verdict == "fixed" ? "good" : "unsure";
}

json::value change_of(const Links &links, const store::Answer &answer) {
  if (answer.culprit.empty())
    return nullptr;
  return json::object{{"commit", links.commit(answer.culprit)},
                      {"subject", answer.subject},
                      {"author", links.author(answer.author, answer.culprit)},
                      {"pull_request", links.pull_request(answer.pull_request)}};
}

json::value change_of(const Links &links, const triage::Diagnosis &one, const bisect::Id &id) {
  auto named = one.commits.find(id);
  bisect::Commit commit = named != one.commits.end() ? named->second : bisect::Commit();
  return change_of(links, {.culprit = id,
                           .subject = commit.subject,
                           .author = commit.author,
                           .pull_request = triage::pull_request_in_title(commit.subject)});
}

json::object summary_of(const Call &call, const Case &row) {
  Links links(call);
  json::object view = object_of(call.store, row);
  auto [word, tone] = standing(row);
  view["standing"] = word;
  view["tone"] = tone;
  view["active"] = row.is_active();
  view["url"] = link_to(row.url);
  view["opened"] = moment(row.opened);
  view["closed"] = moment(row.closed);
  bool is_red = row.closed == 0 && row.kind != Case::Kind::crash;
  view["red_since"] = is_red ? moment(call.store.red_since(row)) : nullptr;
  view["crash"] = crash_of(call, row);
  view["pull_request"] = links.pull_request(row.pull_request);
  view["early"] = nullptr;
  if (has_early_answer(row)) {
    std::vector<store::RangeCommit> range = call.store.range(row.id);
    auto commit = std::ranges::find(range, row.culprit, &store::RangeCommit::hash);
    view["early"] = change_of(links, {.culprit = row.culprit,
                                      .subject = row.subject,
                                      .author = commit != range.end() ? commit->author : ""});
  }

  std::vector<store::Answer> answers = call.store.answers(row.id);
  view["answers"] = answers_of(call, row, answers);
  view["more_answers"] = known(answers.size() - std::min(answers.size(), most_answers));
  std::vector<store::Sighting> sightings = call.store.sightings(row.id);
  std::erase_if(sightings, [](const store::Sighting &one) { return one.builder.empty(); });
  view["more_builders"] = known(sightings.size() - std::min(sightings.size(), most_builders));
  sightings.resize(std::min(sightings.size(), most_builders));
  view["builders"] = array_of(sightings, [](const store::Sighting &one) {
    return json::object{{"name", one.builder}, {"href", link_to(one.url)}};
  });
  return view;
}

} // namespace culprit::web
