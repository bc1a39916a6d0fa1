// The pages that list cases: what is red now, and the search.
#include "web/api/filter.hpp"
#include "web/board/board.hpp"
#include "web/board/case_summary.hpp"
#include "web/board/page.hpp"

namespace culprit::web {
namespace {

using store::Case;
using store::CaseFilter;

constexpr size_t most_open = 200;
constexpr size_t most_closed = 10;
constexpr size_t most_found = 50;

json::array rows_of(const Call &call, const std::vector<Case> &cases) {
  return array_of(cases, [&](const Case &row) { return summary_of(call, row); });
}

std::string_view posting_in_words(const config::Forge &forge) {
  if (!forge.can_post())
    return "No forge is set up for posting, so comments stay on this board.";
  return forge.post ? "" : "Dry run: a comment is posted only when a person asks.";
}

/// The `<option>`s of a list, of which the one that the request names is chosen.
json::array options_of(const Call &call, const std::string &parameter, const Strings &values) {
  return array_of(values, [&](const std::string &value) {
    return json::object{{"value", value}, {"chosen", value == call.request.parameter(parameter)}};
  });
}

} // namespace

Response show_board(const Call &call) {
  std::vector<Case> open = call.store.cases(
      {.state = CaseFilter::State::open, .before = call.number("before", 0, any_key)},
      most_open + 1);
  store::Key older = cut_to_page(open, most_open);
  std::ranges::stable_sort(open, {}, &Case::kind);
  std::vector<Case> closed = call.store.recently_closed(most_closed);
  // A crash file that is being shrunk is listed, but makes nothing red.
  auto red = std::ranges::count_if(open, [](auto &row) { return row.kind != Case::Kind::crash; });

  json::object view;
  view["page_title"] =
      red == 0 ? "Nothing is red" : fmt::format("{}{} red", red, older != 0 ? "+" : "");
  view["open_cases"] = rows_of(call, open);
  view["open_count"] = known(red);
  view["older"] = known(older);
  view["closed_cases"] = rows_of(call, closed);
  view["any_closed"] = !closed.empty();
  view["posting"] = posting_in_words(call.config.forge);
  view["problems"] = array_of(call.store.problems(), [](const store::Problem &problem) {
    json::object one = object_of(problem);
    one["since"] = moment(problem.since);
    return one;
  });
  return page(call.request, "board.html", std::move(view));
}

Response show_search_page(const Call &call) {
  json::object view;
  Fields asked;
  json::object &form = view["form"].emplace_object();
  for (const char *name : filter_parameters)
    form[name] = asked[name] = call.request.parameter(name);
  view["page_title"] = "Search";
  view["has_filters"] = std::ranges::any_of(
      asked, [](const auto &one) { return one.first != "q" && !one.second.empty(); });
  view["verdicts"] = options_of(call, "verdict", all_verdicts());
  view["states"] = options_of(call, "state", {"open", "closed"});
  CaseFilter filter;
  try {
    filter = filter_of(call, CaseFilter::State::all);
  } catch (const Rejected &error) {
    view["error"] = error.what();
    return page(call.request, "search.html", std::move(view), error.status);
  }
  std::vector<Case> found = call.store.cases(filter, most_found + 1);
  view["newest"] = filter.before != 0 ? query_of(asked) : "";
  if (store::Key older = cut_to_page(found, most_found); older != 0) {
    asked["before"] = std::to_string(older);
    view["older"] = query_of(asked);
  }
  view["found"] = rows_of(call, found);
  return page(call.request, "search.html", std::move(view));
}

} // namespace culprit::web
