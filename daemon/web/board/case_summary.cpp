#include "web/board/case_summary.hpp"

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
std::string_view next_step(const store::Answer &answer) {
  static const std::map<std::string_view, std::string_view> by_advice{
      {"revert", "The revert is green at the tip, and its patch is ready."},
      {"fix-forward", "Ask the author for a fix."},
      {"fix-test", "Ask the author to correct the test."},
      {"clean-builder", "Force a clean build on the builder."},
      {"investigate", "Look into it, and do not revert on this evidence."}};
  if (auto step = by_advice.find(answer.advice); step != by_advice.end())
    return step->second;
  if (answer.verdict == "infrastructure")
    return "Tell the builder's owner.";
  return answer.verdict == "flaky" ? "No commit is to blame." : "There is nothing to revert.";
}

json::array answers_of(const Links &links, const Case &row,
                       const std::vector<store::Answer> &answers) {
  return array_of(std::span(answers).first(std::min(answers.size(), most_answers)),
                  [&](const store::Answer &answer) {
                    return json::object{{"test", answers.size() > 1 ? answer.test : ""},
                                        {"verdict", answer.verdict},
                                        {"tone", tone_of(answer.verdict)},
                                        {"change", change_of(links, answer)},
                                        {"advice", row.closed == 0 ? answer.advice : ""},
                                        {"step", next_step(answer)}};
                  });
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
  view["is_red"] = row.closed == 0 && row.kind != Case::Kind::crash;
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
  view["answers"] = answers_of(links, row, answers);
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
