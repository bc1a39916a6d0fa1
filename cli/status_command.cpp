#include "cli/commands.hpp"

#include "net/fields.hpp"
#include "net/http.hpp"
#include "triage/json.hpp"

#include <boost/json.hpp>

namespace culprit::cli {
namespace {

namespace json = boost::json;
using net::list_at, net::text_at;

std::string find_daemon(const Config &config) {
  fs::path file = config.build.state_dir / "daemon.url";
  if (std::error_code ignored; fs::exists(file, ignored))
    return std::string(trim(read_file(file)));
  const config::Daemon &daemon = config.daemon;
  if (daemon.port == 0)
    throw NoResult("no daemon runs, as there is no {}; start one with `culprit serve`",
                   file.string());
  std::string host = contains(daemon.address, ":") ? "[" + daemon.address + "]" : daemon.address;
  return fmt::format("http://{}:{}", host, daemon.port);
}

/// Fetches `path` from the daemon's API. Throws unless the reply is an object that has `key`.
json::object ask(const std::string &url, std::string_view path, std::string_view key) {
  net::Reply reply;
  try {
    reply = net::send({.url = fmt::format("{}/api/v1/{}", url, path)});
  } catch (const net::Unavailable &error) {
    throw NoResult("no daemon answers at {} ({}); start one with `culprit serve`, or give its "
                   "--config or --url",
                   url, error.what());
  }
  json::error_code ignored;
  json::value answer = json::parse(reply.body, ignored);
  json::object *object = answer.if_object();
  if (object && reply.ok() && object->contains(key))
    return std::move(*object);
  if (const json::value *why = object ? object->if_contains("error") : nullptr)
    throw Error("{} answers {}: {}", url, reply.status, json::serialize(*why));
  throw Error("{} answers {}, and is not a Culprit daemon; check --url", url, reply.status);
}

std::string describe_case(const json::value &one) {
  std::string verdict = text_at(one, "/verdict");
  std::string state = text_at(one, "/state");
  std::string text =
      fmt::format("\ncase {}: {}\n", net::number_at(one, "/id"), text_at(one, "/title"));
  auto add = [&](std::string_view label, const std::string &value) {
    if (!value.empty())
      text += fmt::format("  {:<10}{}\n", label, value);
  };
  if (std::string status = text_at(one, "/status"); state != "done")
    add("state:", status.empty() ? state : state + ", " + status);
  add("verdict:", verdict);
  add("advice:", text_at(one, "/advice"));
  if (std::string culprit = text_at(one, "/culprit"); !culprit.empty())
    add("culprit:", fmt::format("{} {}{}", bisect::short_id(culprit), text_at(one, "/subject"),
                                verdict.empty() ? " (an early answer)" : ""));
  add("builders:", join(json::value_to<Strings>(one.at("builders")), ", "));
  return text;
}

std::string describe(const json::value &status) {
  const json::array &open = list_at(status, "/open");
  std::string text =
      fmt::format("{}: {}{}\n", text_at(status, "/url"),
                  open.empty() ? "nothing is red" : counted(open.size(), "open case"),
                  status.at("posting") == true ? "" : "; comments are held, as this is a dry run");
  for (const json::value &problem : list_at(status, "/problems"))
    text +=
        fmt::format("problem with {}: {}\n", text_at(problem, "/part"), text_at(problem, "/text"));
  for (const json::value &one : open)
    text += describe_case(one);
  return text;
}

} // namespace

int status_command(const Arguments &arguments, const Config &config, Console & /*console*/) {
  std::string url = arguments.url.empty() ? find_daemon(config) : arguments.url;
  if (!url.starts_with("http://") && !url.starts_with("https://"))
    throw Error("'{}' is not an http or https URL; give one such as http://127.0.0.1:8470", url);
  url.erase(url.find_last_not_of('/') + 1);
  json::object status = ask(url, "status", "problems");
  status["url"] = url;
  status["open"] = ask(url, "cases?limit=1000", "cases").at("cases");
  print(arguments.json ? triage::text_of(status) : describe(status));
  return exit_result;
}

} // namespace culprit::cli
