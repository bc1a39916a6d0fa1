#include "web/board/page.hpp"

#include "culprit/core/pattern.hpp"
#include "web/board/board.hpp"

#include <fmt/chrono.h>
#include <kainjow/mustache.hpp>

namespace culprit::web {
namespace {

namespace mustache = kainjow::mustache;

const std::map<std::string_view, std::string_view> &assets() {
  static const std::map<std::string_view, std::string_view> files{
#include "assets.inc"
  };
  return files;
}

mustache::data data_of(const json::value &value) {
  switch (value.kind()) {
  case json::kind::object: {
    mustache::data object;
    for (const auto &[key, member] : value.get_object())
      object[std::string(key)] = data_of(member);
    return object;
  }
  case json::kind::array: {
    mustache::data list(mustache::data::type::list);
    for (const json::value &item : value.get_array())
      list.push_back(data_of(item));
    return list;
  }
  case json::kind::string:
    return value.get_string().empty() ? mustache::data(false) : std::string(value.get_string());
  case json::kind::int64:
  case json::kind::uint64:
    return std::to_string(value.to_number<std::int64_t>());
  case json::kind::double_:
    return fmt::format("{:.2f}", value.get_double());
  case json::kind::bool_:
    return value.get_bool();
  case json::kind::null:
    break;
  }
  return false;
}

/// Inlines the partials, because the Mustache library would parse a partial again for each row that
/// uses it.
std::string with_partials(std::string text) {
  static const Pattern partial(R"(\{\{>([\w.]+)\}\})");
  for (std::string name; matches(text, partial, &name);)
    text = replace_all(text, fmt::format("{{{{>{}}}}}", name), trim(assets().at(name)));
  return text;
}

} // namespace

std::string root_of(const Request &request) {
  std::string root;
  for (size_t i = 1; i < request.path.size(); ++i)
    root += "../";
  return root;
}

Response page(const Request &request, const std::string &name, json::object view, unsigned status) {
  view["root"] = root_of(request);
  // The navigation marks the page that is shown.
  view["on_" + name.substr(0, name.find('.'))] = true;
  thread_local std::map<std::string, mustache::mustache> parsed;
  if (!parsed.contains(name))
    parsed.emplace(name, with_partials(replace_all(assets().at("layout.html"), "{{>content}}",
                                                   assets().at(name))));
  mustache::mustache &layout = parsed.at(name);
  std::string html = layout.render(data_of(view));
  if (!layout.is_valid())
    throw std::logic_error(fmt::format("the template {}: {}", name, layout.error_message()));
  return {.status = status, .type = "text/html; charset=utf-8", .body = std::move(html)};
}

Response error_page(const Request &request, unsigned status, std::string_view why) {
  return page(
      request, "error.html",
      {{"page_title", status == 404 ? "There is no such page" : "This page cannot be shown"},
       {"why", valid_utf8(why)}},
      status);
}

Response show_asset(const Call &call) {
  static const Fields types{{".css", "text/css; charset=utf-8"},
                            {".js", "text/javascript; charset=utf-8"},
                            {".svg", "image/svg+xml"}};
  const std::string &name = call.request.path.back();
  return {.type = types.at(fs::path(name).extension()), .body = std::string(assets().at(name))};
}

std::string duration_in_words(double seconds) {
  auto whole = static_cast<size_t>(std::max(0.0, seconds));
  if (whole < 60)
    return fmt::format("{} s", whole);
  if (whole < 2UL * 3600)
    return fmt::format("{} min", whole / 60);
  return whole < 48UL * 3600 ? fmt::format("{} h", whole / 3600) : counted(whole / 86400, "day");
}

json::value moment(store::Time time) {
  if (time == 0)
    return nullptr;
  double age = store::now() - time;
  std::tm parts = fmt::gmtime(static_cast<std::time_t>(time));
  return json::object{{"ago", age < 60 ? "just now" : duration_in_words(age) + " ago"},
                      {"utc", fmt::format("{:%Y-%m-%d %H:%M:%S}Z", parts)}};
}

std::string abbreviated(std::string_view hash) { return bisect::short_id(std::string(hash)); }

} // namespace culprit::web
