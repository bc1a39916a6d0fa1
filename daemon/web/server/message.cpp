#include "web/server/message.hpp"

#include "culprit/core/pattern.hpp"
#include "triage/json.hpp"

#include <boost/json/value.hpp>
#include <boost/url/parse.hpp>

namespace culprit::web {
namespace {

std::string value_in(const Fields &fields, const std::string &name) {
  auto found = fields.find(name);
  return found == fields.end() ? "" : found->second;
}

} // namespace

std::string Request::header(const std::string &name) const { return value_in(headers, name); }
std::string Request::parameter(const std::string &name) const { return value_in(query, name); }

Response failure(unsigned status, std::string_view text) {
  Response response{.status = status, .body = triage::text_of({{"error", text}})};
  if (status == 401)
    response.headers["WWW-Authenticate"] = "Bearer";
  if (status == 429 || status == 503)
    response.headers["Retry-After"] = "5";
  return response;
}

Response plain_text(std::string text) {
  return {.type = "text/plain; charset=utf-8", .body = std::move(text)};
}

void parse_target(std::string_view target, Request &request) {
  auto url = boost::urls::parse_origin_form(target);
  if (!url)
    throw Rejected(400, "the target is not a path and a query; percent-encode what is in them");
  for (const std::string &segment : url->segments())
    request.path.push_back(segment);
  for (const auto &parameter : url->params())
    if (!parameter.key.empty() && !request.query.emplace(parameter.key, parameter.value).second)
      throw Rejected(400, "the parameter '{}' is there twice; give it once", parameter.key);
}

// This uses a pattern because Boost.URL 1.81 wrongly parses the host of http://127.0.0.1.example as
// 127.0.0.1.
std::string host_of(std::string_view url) {
  static const Pattern form(
      R"((?i)^https?://(\[[\da-f:.]+\]|[\w.-]+)(?::\d*)?(?:[/?#][^\x00- ]*)?$)");
  std::string host;
  return matches(url, form, &host) ? lower(host) : "";
}

} // namespace culprit::web
