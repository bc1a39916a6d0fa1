#include "web/board/board.hpp"
#include "web/board/page.hpp"

namespace culprit::web {
namespace {

using store::Case;

constexpr size_t most_open = 200;
constexpr size_t most_closed = 20;
constexpr size_t most_builders = 4;

bool is_active(const Case &row) {
  return row.state == Case::State::queued || row.state == Case::State::running;
}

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

} // namespace

std::string_view tone_of(std::string_view verdict) {
  constexpr auto blaming = std::to_array<std::string_view>(
      {"regression", "collision", "bad-test", "own-change", "preexisting"});
  if (has(blaming, verdict))
    return "bad";
  return verdict == "fixed" ? "good" : "unsure";
}

json::object summary_of(const Case &row, const Strings &builders) {
  json::object view = object_of(row, builders);
  auto [word, tone] = standing(row);
  view["standing"] = word;
  view["tone"] = tone;
  view["active"] = is_active(row);
  view["early"] = has_early_answer(row);
  view["culprit_short"] = abbreviated(row.culprit);
  view["url"] = link_to(row.url);
  view["opened"] = moment(row.opened);
  view["closed"] = moment(row.closed);
  view["builders"] = array_of(std::span(builders).first(std::min(builders.size(), most_builders)));
  view["more_builders"] = known(builders.size() - std::min(builders.size(), most_builders));
  return view;
}

Response show_board(const Call &call) {
  auto summary = [&](const Case &row) { return summary_of(row, call.store.builders(row.id)); };
  std::int64_t before = call.number("before", 0, std::numeric_limits<std::int64_t>::max());
  std::vector<Case> open = call.store.cases(true, most_open + 1, before);
  bool has_more = open.size() > most_open;
  open.resize(std::min(open.size(), most_open));
  store::Key oldest = has_more ? open.back().id : 0;
  std::ranges::stable_sort(open, {}, &Case::kind);
  // Fetch extra cases and sort them by closing time: the store orders by key, and an old case may
  // have been closed recently.
  std::vector<Case> closed = call.store.cases(false, 10 * most_closed);
  std::ranges::stable_sort(closed, std::greater(), &Case::closed);
  closed.resize(std::min(closed.size(), most_closed));

  json::object view;
  view["page_title"] =
      open.empty() ? "Nothing is red" : fmt::format("{}{} red", open.size(), has_more ? "+" : "");
  view["open_cases"] = array_of(open, summary);
  view["open_count"] = known(open.size());
  view["older"] = known(oldest);
  view["closed_cases"] = array_of(closed, summary);
  view["any_closed"] = !closed.empty();
  std::vector<store::BuilderHealth> builders = call.store.builder_health();
  std::erase_if(builders, [](const auto &one) { return !one.is_flaky() && !one.loses_workers(); });
  view["unhealthy"] = array_of(builders);
  view["any_unhealthy"] = !builders.empty();
  view["dry_run"] = !call.config.forge.post;
  view["problems"] = array_of(call.store.problems(), [](const store::Problem &problem) {
    json::object one = object_of(problem);
    one["since"] = moment(problem.since);
    return one;
  });
  return page("board.html", view);
}

} // namespace culprit::web
