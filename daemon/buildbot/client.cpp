#include "buildbot/client.hpp"

#include "culprit/core/pattern.hpp"
#include "net/fields.hpp"
#include "net/http.hpp"

#include <boost/json.hpp>

namespace culprit::buildbot {
namespace {

namespace json = boost::json;
using net::number_at, net::text_at, net::value_at;

Result result_of(const json::value &item) {
  const json::value &code = value_at(item, "/results");
  if (!code.is_int64())
    return Result::running;
  bool is_known = code.get_int64() >= 0 && code.get_int64() <= static_cast<int>(Result::cancelled);
  return is_known ? static_cast<Result>(code.get_int64()) : Result::exception;
}

/// Buildbot gives a property as a pair of its value and its source.
const json::value &property(const json::value &build, std::string_view name) {
  return value_at(build, fmt::format("/properties/{}/0", name));
}

bool is_hash(std::string_view text) {
  static const Pattern hash("^[0-9a-f]{40}$");
  return matches(text, hash);
}

/// With several codebases, a revision is a table of them.
Strings hashes_in(const json::value &revision) {
  Strings hashes{text_at(revision, "")};
  if (const json::object *table = revision.if_object())
    for (const auto &[codebase, hash] : *table)
      hashes.insert(codebase.empty() ? hashes.begin() : hashes.end(), text_at(hash, ""));
  std::erase_if(hashes, [](const std::string &hash) { return !is_hash(hash); });
  return hashes;
}

Build build_in(const json::value &item) {
  Strings asked_for = hashes_in(property(item, "revision"));
  Strings checked_out = hashes_in(property(item, "got_revision"));
  add_new(asked_for, checked_out);
  std::string branch = text_at(property(item, "branch"), "");
  std::string_view name = branch;
  consume(name, "refs/heads/");
  return {.id = number_at(item, "/buildid"),
          .builder_id = number_at(item, "/builderid"),
          .number = number_at(item, "/number"),
          .result = result_of(item),
          .builder = text_at(property(item, "buildername"), ""),
          .worker = text_at(property(item, "workername"), ""),
          .revision = asked_for.empty() ? "" : asked_for.front(),
          .checked_out = checked_out,
          .branch = std::string(name),
          .finished = number_at(item, "/complete_at")};
}

/// A step cuts logs such as `FAIL: LLVM :: a.ll` and `warnings (3)` out of its own output. An HTML
/// log repeats a traceback that a text log has.
bool only_repeats(const json::value &log, bool has_stdio) {
  static const Pattern excerpt(R"(^(?:[A-Z]+: |warnings \(\d+\)$))");
  return text_at(log, "/type") == "h" || (has_stdio && matches(text_at(log, "/name"), excerpt));
}

/// Returns true for a successful reply and false for 404. Throws for any other status.
bool is_there(const net::Reply &reply, const std::string &url) {
  if (reply.ok() || reply.status == 404)
    return reply.ok();
  if (reply.status >= 500 || reply.status == 429 || reply.status == 408)
    throw net::Unavailable(fmt::format("Buildbot answers {} to {}", reply.status, url));
  throw Error("Buildbot answers {} to {}; {}", reply.status, url,
              reply.status < 400 ? "that is a redirect, so give the address that it leads to"
                                 : "it has to allow reading without a login");
}

} // namespace

std::string Client::page_of(const Build &build) const {
  return fmt::format("{}/#/builders/{}/builds/{}", url_, build.builder_id, build.number);
}

json::array Client::list(const std::string &path, std::string_view name) const {
  std::string url = fmt::format("{}/api/v2/{}", url_, path);
  net::Reply reply = net::send({.url = url, .headers = {"Accept: application/json"}});
  if (!is_there(reply, url))
    return {};
  json::error_code error;
  json::value body = json::parse(reply.body, error);
  if (!value_at(body, fmt::format("/{}", name)).is_array())
    throw net::Unavailable(fmt::format(
        "the reply to {} is not that of Buildbot's API; check the master's address", url));
  return std::move(body.at(name).as_array());
}

std::vector<Builder> Client::builders() const {
  std::vector<Builder> builders;
  for (const json::value &item : list("builders", "builders"))
    builders.push_back({number_at(item, "/builderid"), text_at(item, "/name"),
                        value_at(item, "/masterids") == json::array()});
  return builders;
}

std::vector<Build> Client::builds(const std::string &path) const {
  std::vector<Build> builds;
  for (const json::value &item :
       list(fmt::format("{}{}property=revision&property=got_revision&property=branch&"
                        "property=buildername&property=workername",
                        path, contains(path, "?") ? '&' : '?'),
            "builds"))
    builds.push_back(build_in(item));
  return builds;
}

std::vector<Step> Client::steps(std::int64_t build) const {
  std::vector<Step> steps;
  for (const json::value &item : list(fmt::format("builds/{}/steps", build), "steps"))
    steps.push_back({number_at(item, "/stepid"), number_at(item, "/number"), text_at(item, "/name"),
                     result_of(item), text_at(item, "/state_string")});
  return steps;
}

Strings Client::blamelist(std::int64_t build) const {
  std::map<std::int64_t, std::string> by_age;
  for (const json::value &item : list(fmt::format("builds/{}/changes", build), "changes"))
    if (std::string revision = text_at(item, "/revision"); is_hash(revision))
      by_age[number_at(item, "/changeid")] = revision;
  Strings commits;
  for (const auto &[id, revision] : by_age)
    commits.push_back(revision);
  return commits;
}

void Client::read_logs(const Step &step, const std::function<void(std::string_view)> &sink) const {
  json::array logs = list(fmt::format("steps/{}/logs", step.id), "logs");
  bool has_stdio = std::ranges::any_of(
      logs, [](const json::value &log) { return text_at(log, "/name") == "stdio"; });
  for (const json::value &log : logs) {
    if (only_repeats(log, has_stdio))
      continue;
    std::string url = fmt::format("{}/api/v2/logs/{}/raw", url_, number_at(log, "/logid"));
    if (is_there(net::send({.url = url, .sink = sink}), url))
      sink("\n");
  }
}

std::optional<BuildAddress> parse_build_url(std::string_view url) {
  static const Pattern form(R"(^(https?://[^#?\s]+?)/*(?:#/?|/api/v2/))"
                            R"(((?:builders/[\w%~+-][\w.%~+-]*/)?builds/\d{1,15})(?:[/?].*)?$)");
  BuildAddress address;
  return matches(url, form, &address.master, &address.path) ? std::optional(address) : std::nullopt;
}

} // namespace culprit::buildbot
