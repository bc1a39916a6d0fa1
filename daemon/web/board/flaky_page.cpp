// The tests and the builders whose red builds are least to be trusted.
#include "web/board/board.hpp"
#include "web/board/links.hpp"
#include "web/board/page.hpp"

namespace culprit::web {

Response show_flaky_page(const Call &call) {
  constexpr size_t most_tests = 200;
  json::object view;
  view["page_title"] = "Flaky tests and unhealthy builders";
  view["tests"] = array_of(call.store.flaky_tests(most_tests), [&](const store::FlakyTest &flaky) {
    json::object one = object_of(flaky);
    one["cases"] = counted(static_cast<size_t>(flaky.cases), "case");
    one["last_seen"] = moment(flaky.last_seen);
    one["builders"] = join(call.store.builders(flaky.last_case), ", ");
    one["search"] = query_of({{"test", flaky.test}, {"verdict", "flaky"}});
    return one;
  });
  std::vector<store::BuilderHealth> builders = call.store.builder_health();
  view["builder_count"] = counted(builders.size(), "builder");
  std::erase_if(builders, [](const auto &one) { return !one.is_flaky() && !one.loses_workers(); });
  view["unhealthy"] = array_of(builders, [](const store::BuilderHealth &health) {
    json::object one = object_of(health);
    one["search"] = query_of({{"builder", health.builder}});
    return one;
  });
  return page(call.request, "flaky.html", std::move(view));
}

} // namespace culprit::web
