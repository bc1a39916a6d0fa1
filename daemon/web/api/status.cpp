#include "web/api/api.hpp"
#include "web/api/objects.hpp"

#include <unistd.h>

namespace culprit::web {
namespace {

constexpr std::array counted_things{"reports", "cases", "verdicts", "comments"};

/// Prometheus's text format. No label comes from a report, so none needs escaping.
class Exposition {
public:
  void begin(std::string_view name, std::string_view type, std::string_view help) {
    name_ = name;
    text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
  }

  /// `rest` is what follows the metric's name: a suffix, or labels.
  template <typename Number> void add(Number value, std::string_view rest = "") {
    text += fmt::format("{}{} {}\n", name_, rest, value);
  }

  std::string text;

private:
  std::string name_;
};

void add_traffic(Exposition &out, const Traffic::Totals &totals) {
  out.begin("culprit_http_responses_total", "counter", "Responses, by their status.");
  for (const auto &[status, count] : totals.by_status)
    out.add(count, fmt::format(R"({{code="{}"}})", status));
  out.begin("culprit_http_seconds", "histogram", "From a request's head to its response.");
  for (size_t i = 0; i < Traffic::bounds.size(); ++i)
    out.add(totals.within[i], fmt::format(R"(_bucket{{le="{}"}})", Traffic::bounds[i]));
  out.add(totals.count, R"(_bucket{le="+Inf"})");
  out.add(totals.seconds, "_sum");
  out.add(totals.count, "_count");
}

std::int64_t resident_bytes() {
  std::string pages = read_file("/proc/self/statm");
  return whole_number(split(pages, ' ').at(1)).value_or(0) * sysconf(_SC_PAGESIZE);
}

} // namespace

Response show_status(const Call &call) {
  json::object object;
  for (const char *what : counted_things)
    object[what].emplace_object();
  for (const store::Count &count : call.store.counts())
    object.emplace(count.what, json::object()).first->value().as_object()[count.state] =
        count.count;
  object["open_cases"] = call.store.open_cases();
  object["database_bytes"] = call.store.bytes();
  object["posting"] = call.config.forge.post;
  object["problems"] = array_of(call.store.problems());
  return json_response(object);
}

Response list_builders(const Call &call) {
  json::object object;
  object["builders"] = array_of(call.store.builder_health());
  return json_response(object);
}

Response list_flaky_tests(const Call &call) {
  json::object object;
  object["tests"] =
      array_of(call.store.flaky_tests(static_cast<size_t>(call.number("limit", 100, 1000))));
  return json_response(object);
}

Response show_health(const Call &call) {
  return json_response({{"ok", true}, {"problems", call.store.problems().size()}});
}

Response show_metrics(const Call &call) {
  Exposition out;
  std::vector<store::Count> counts = call.store.counts();
  for (std::string_view what : counted_things) {
    out.begin(fmt::format("culprit_{}", what), "gauge", fmt::format("The stored {}.", what));
    for (const store::Count &count : counts)
      if (count.what == what)
        out.add(count.count, fmt::format(R"({{{}="{}"}})", what == "verdicts" ? "verdict" : "state",
                                         count.state));
  }
  out.begin("culprit_open_cases", "gauge", "Cases that are still red.");
  out.add(call.store.open_cases());
  out.begin("culprit_problems", "gauge", "Parts of the daemon that do not work.");
  out.add(call.store.problems().size());
  out.begin("culprit_database_bytes", "gauge", "The size of the database.");
  out.add(call.store.bytes());
  out.begin("process_resident_memory_bytes", "gauge", "The daemon's memory, without its children.");
  out.add(resident_bytes());
  add_traffic(out, call.traffic.totals());
  return {.type = "text/plain; version=0.0.4; charset=utf-8", .body = std::move(out.text)};
}

} // namespace culprit::web
