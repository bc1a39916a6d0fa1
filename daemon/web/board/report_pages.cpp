// The pages for sending a report, and those that say what has become of reports.
#include "web/api/filter.hpp"
#include "web/board/board.hpp"
#include "web/board/case_summary.hpp"
#include "web/board/page.hpp"

namespace culprit::web {
namespace {

using store::Report;

std::string origin_in_words(const Report &report) {
  switch (report.source) {
  case Report::Source::build:
    return "a finished build";
  case Report::Source::comment:
    return "a bot's comment";
  case Report::Source::push:
    return "a push";
  case Report::Source::crash:
    return "the file " + report.name;
  case Report::Source::api:
    break;
  }
  return "a text that was sent in";
}

json::object summary_of(const Call &call, const Report &report) {
  json::object view = object_of(call.store, report);
  view["origin"] = origin_in_words(report);
  view["url"] = link_to(report.url);
  view["received"] = moment(report.received);
  view["pull_request"] = Links(call).pull_request(report.pull_request);
  return view;
}

Response form_page(const Call &call, const std::string &name, std::string_view title) {
  return page(call.request, name,
              {{"page_title", title},
               {"is_off", !call.config.daemon.token},
               {"most_bytes", call.config.daemon.max_body_bytes},
               {"buildbot", link_to(call.config.buildbot.url)}});
}

} // namespace

Response show_shrink_page(const Call &call) {
  return form_page(call, "shrink.html", "Shrink a crash");
}

Response show_triage_page(const Call &call) {
  return form_page(call, "triage.html", "Triage this");
}

Response show_report_page(const Call &call) {
  std::optional<Report> report = call.store.report(call.keys.front());
  if (!report)
    throw Rejected(404, "there is no report {}; old ones are removed", call.keys.front());
  json::object view = summary_of(call, *report);
  view["page_title"] = fmt::format("Report {}", report->id);
  view[name_of(report->state)] = true;
  json::array rows;
  for (store::Key id : call.store.cases_of_report(report->id))
    if (std::optional<store::Case> row = call.store.find_case(id))
      rows.emplace_back(summary_of(call, *row));
  view["only_case"] = rows.size() == 1 ? rows.front().at("id") : nullptr;
  view["cases"] = std::move(rows);
  return page(call.request, "report.html", std::move(view));
}

Response show_dropped_page(const Call &call) {
  constexpr size_t most = 50;
  std::vector<Report> dropped =
      call.store.dropped_reports(most + 1, call.number("before", 0, any_key));
  json::object view;
  view["page_title"] = "Dropped reports";
  view["older"] = known(cut_to_page(dropped, most));
  view["reports"] = array_of(dropped, [&](const Report &one) { return summary_of(call, one); });
  return page(call.request, "dropped.html", std::move(view));
}

} // namespace culprit::web
