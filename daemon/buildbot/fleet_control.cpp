#include "buildbot/fleet_control.hpp"

#include "culprit/bisect/fleet.hpp"
#include "culprit/core/pattern.hpp"
#include "net/crypto.hpp"
#include "net/fields.hpp"
#include "net/http.hpp"

#include <boost/json.hpp>

namespace culprit::buildbot {
namespace {

namespace json = boost::json;

bool is_denial(const net::Reply &reply) { return reply.status == 401 || reply.status == 403; }

void throw_if_unavailable(const net::Reply &reply, const std::string &url) {
  if (reply.status >= 500 || reply.status == 429)
    throw net::Unavailable(fmt::format("{} answers with HTTP {}", url, reply.status));
}

} // namespace

Control::Control(const config::Fleet &settings) : url_(settings.url), user_(settings.user) {
  if (!user_.empty())
    authorization_ = "Authorization: Basic " + net::base64(user_ + ":" + settings.password);
}

// A proxy before the master takes the password with each request; the master itself takes it only
// here, and gives a session for it.
void Control::log_in() {
  static const Pattern last_session(R"(.*\b(TWISTED_(?:SECURE_)?SESSION=[^;,\s]+))");
  net::Reply reply = net::send({.url = url_ + "/auth/login", .headers = {authorization_}});
  throw_if_unavailable(reply, url_);
  if (is_denial(reply))
    throw bisect::FleetRefuses("{} does not accept buildbot.password for the user {}", url_, user_);
  if (std::string session; matches(reply.headers["set-cookie"], last_session, &session))
    cookie_ = "Cookie: " + session;
}

json::value Control::call(const std::string &path, std::string_view method,
                          const json::object &parameters) {
  json::object message{{"jsonrpc", "2.0"}, {"id", 1}, {"method", method}, {"params", parameters}};
  auto post = [&] {
    Strings headers{"Content-Type: application/json", authorization_, cookie_};
    std::erase(headers, "");
    return net::send({.method = "POST",
                      .url = fmt::format("{}/api/v2/{}", url_, path),
                      .headers = headers,
                      .body = json::serialize(message)});
  };
  net::Reply reply = post();
  if (is_denial(reply) && !user_.empty()) {
    log_in();
    reply = post();
  }
  if (is_denial(reply))
    throw bisect::FleetRefuses("{} does not let {} {} builds", url_,
                               user_.empty() ? "an anonymous user" : "the user " + user_, method);
  throw_if_unavailable(reply, url_);
  json::error_code error;
  json::value answer = json::parse(reply.body, error);
  if (const json::value *result = answer.find_pointer("/result", error); result && reply.ok())
    return *result;
  const json::value &complaint = net::value_at(answer, "/error/message");
  throw bisect::FleetRefuses(
      "{} answers a request to {} a build with HTTP {}{}", url_, method, reply.status,
      complaint.is_null() ? "" : ": " + json::serialize(complaint).substr(0, 300));
}

} // namespace culprit::buildbot
