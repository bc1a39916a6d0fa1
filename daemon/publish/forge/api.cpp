#include "api.hpp"

#include "forge.hpp"

#include "culprit/core/pattern.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include <charconv>
#include <mutex>

namespace culprit::publish {
namespace {

using namespace std::chrono_literals;

constexpr int max_attempts = 3;
constexpr int max_pages = 200;
constexpr size_t max_quote = 200;
constexpr std::int64_t max_wait_seconds = 86400;

void pause(Seconds time) {
  for (Stopwatch clock; clock.elapsed() < time;)
    wait_readable({}, time - clock.elapsed());
}

std::optional<std::int64_t> number_in(const net::Reply &reply, const std::string &header) {
  auto found = reply.headers.find(header);
  if (found == reply.headers.end())
    return std::nullopt;
  std::int64_t number = 0;
  const std::string &text = found->second;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && number >= 0 ? std::optional(number) : std::nullopt;
}

/// Returns the error message from the forge's reply, on one line.
std::string message_in(const net::Reply &reply, const std::string &token = "") {
  static const Pattern breaks(R"([\x00-\x1f\x7f-\xff]+)");
  boost::json::error_code ignored;
  std::string message = text_at(boost::json::parse(reply.body, ignored), "/message");
  // Gitea repeats an unknown token in its message, so remove the token.
  if (!token.empty())
    message = replace_all(message, token, "...");
  return rewritten(message, breaks, " ").substr(0, max_quote);
}

std::string describe(const Call &call, const net::Reply &reply, const std::string &token) {
  std::string message = message_in(reply, token);
  return fmt::format("the forge answers {} {} with {}{}", call.method, call.path, reply.status,
                     message.empty() ? "" : " (" + message + ")");
}

/// Whether the reply signals a rate limit. A bare 403 can also mean a missing permission, which
/// waiting does not fix.
bool is_limit(const net::Reply &reply) {
  static const Pattern wording("(?i)rate limit|abuse");
  return reply.status == 429 ||
         (reply.status == 403 &&
          (reply.headers.contains("retry-after") ||
           number_in(reply, "x-ratelimit-remaining") == 0 || matches(message_in(reply), wording)));
}

Json json_in(const Call &call, const net::Reply &reply) {
  if (!reply.ok() || reply.status == 204)
    return nullptr;
  boost::json::error_code error;
  Json json = boost::json::parse(reply.body, error);
  if (error || !json.is_structured())
    throw net::Unavailable(fmt::format(
        "the forge's reply to {} {} is not JSON; check forge.api_url", call.method, call.path));
  return json;
}

/// Returns when the current rate limit ends. A limit applies to the account, so all threads that
/// talk to this forge share the value.
std::atomic<std::chrono::steady_clock::time_point> &end_of_limit(const std::string &api_url) {
  static std::mutex mutex;
  static std::map<std::string, std::atomic<std::chrono::steady_clock::time_point>> ends;
  std::scoped_lock lock(mutex);
  return ends[api_url];
}

} // namespace

Api::Api(config::Forge settings)
    : settings_(std::move(settings)), quiet_until_(end_of_limit(settings_.api_url)) {}

std::string Api::in_repository(std::string_view path) const {
  return fmt::format("/repos/{}{}", settings_.repository, path);
}

Json Api::send(const Call &call) {
  return json_in(call, exchange(call, settings_.api_url + call.path));
}

std::vector<Json> Api::list(const Call &call,
                            const std::function<bool(const std::vector<Json> &)> &suffice) {
  std::vector<Json> items;
  std::string url = settings_.api_url + call.path;
  for (int page = 0; !url.empty(); ++page) {
    if (page == max_pages)
      throw Error("the forge's list {} has more than {} pages", call.path, max_pages);
    net::Reply reply = exchange(call, url);
    if (!reply.ok() && page == 0)
      break;
    Json json = json_in(call, reply);
    if (!json.is_array())
      throw Error("the forge's reply to {} is not a list; check forge.kind", call.path);
    std::ranges::move(json.get_array(), std::back_inserter(items));
    url = suffice && !items.empty() && suffice(items) ? "" : next_page(reply);
  }
  return items;
}

std::string Api::next_page(const net::Reply &reply) const {
  static const Pattern next(R"(<([^>]*)>[^,<]*;\s*rel="?next\b)");
  static const Pattern origin(R"(^(\w+://[^/]+/))");
  std::string url;
  auto links = reply.headers.find("link");
  if (links == reply.headers.end() || !matches(links->second, next, &url))
    return "";
  std::string own;
  if (!matches(settings_.api_url + "/", origin, &own) || !lower(url).starts_with(lower(own)))
    throw Error("the forge has the next page of a list on another host, which must not get the "
                "token; set forge.api_url to the address that the forge calls its own");
  return url;
}

net::Reply Api::exchange(const Call &call, const std::string &url) {
  throw_if_limited();
  std::string token = call.bearer.empty() ? credentials_.token(*this) : call.bearer;
  net::Reply reply = persist(call, url, token);
  // A request rejected with 401 had no effect, so even a POST can be repeated with a fresh token.
  if (reply.status == 401 && call.bearer.empty()) {
    credentials_.forget();
    if (std::string fresh = credentials_.token(*this); fresh != token) {
      token = fresh;
      reply = persist(call, url, token);
    }
  }
  // Gitea answers 423 for a repository that is archived, which is a lock too.
  if (static const Pattern lock(R"((?i)\b(?:issue|conversation) is locked|locked issue|archived)");
      (reply.status == 403 || reply.status == 423) && matches(message_in(reply), lock))
    throw Locked("{}", describe(call, reply, token));
  if (!reply.ok() && !has(call.absent, reply.status))
    throw Error("{}; {}", describe(call, reply, token), remedy_for(reply.status));
  return reply;
}

net::Reply Api::persist(const Call &call, const std::string &url, const std::string &token) {
  // A POST is retried only if it requests a token: a duplicate token is harmless, but a duplicate
  // comment is not.
  bool may_repeat = call.method != "POST" || !call.bearer.empty();
  for (int attempts = 1;; ++attempts) {
    try {
      return attempt(call, url, token);
    } catch (const net::Unavailable &failure) {
      if (!may_repeat || attempts == max_attempts || failure.retry_after > 0s)
        throw;
    }
    pause(attempts * 250ms);
  }
}

net::Reply Api::attempt(const Call &call, const std::string &url, const std::string &token) {
  throw_if_limited();
  net::Request request{.method = call.method, .url = url};
  request.headers = is_github() ? Strings{"Accept: application/vnd.github+json",
                                          "X-GitHub-Api-Version: 2022-11-28"}
                                : Strings{"Accept: application/json"};
  if (!token.empty())
    request.headers.push_back("Authorization: Bearer " + token);
  if (!call.body.is_null()) {
    request.headers.emplace_back("Content-Type: application/json");
    request.body = boost::json::serialize(call.body);
  }

  // GitHub asks for a second between writes. One whose reply is lost counts too.
  bool is_paced = is_github() && call.method != "GET" && call.bearer.empty();
  auto pace = [&] { next_write_ = is_paced ? Clock::now() + 1s : next_write_; };
  if (is_paced)
    pause(next_write_ - Clock::now());
  net::Reply reply;
  try {
    reply = net::send(request);
  } catch (const net::Unavailable &) {
    pace();
    throw;
  }
  pace();

  note_limit(reply);
  if (is_limit(reply) || reply.status >= 500 || reply.status == 408)
    throw net::Unavailable(describe(call, reply, token),
                           std::max<Seconds>(quiet_until_.load() - Clock::now(), 0s));
  return reply;
}

void Api::note_limit(const net::Reply &reply) {
  std::optional<std::int64_t> wait = reply.ok() ? std::nullopt : number_in(reply, "retry-after");
  auto reset = number_in(reply, "x-ratelimit-reset");
  if (!wait && reset && number_in(reply, "x-ratelimit-remaining") == 0)
    wait = *reset - wall_clock().time_since_epoch().count();
  if (!wait && is_limit(reply))
    wait = std::int64_t{60} << std::min(limits_in_a_row_, 6U);
  limits_in_a_row_ = is_limit(reply) ? limits_in_a_row_ + 1 : 0;
  if (wait)
    quiet_until_ =
        Clock::now() + std::chrono::seconds(std::clamp<std::int64_t>(*wait, 1, max_wait_seconds));
}

void Api::throw_if_limited() const {
  if (Seconds left = quiet_until_.load() - Clock::now(); left > 0s)
    throw net::Unavailable("the forge's rate limit is reached, so nothing is sent until it ends",
                           left);
}

std::string Api::remedy_for(int status) const {
  std::string keys = settings_.app_id.empty() ? "forge.token" : "forge.app_id and forge.app_key";
  if (status == 401)
    return "check " + keys;
  if (status == 403)
    return fmt::format("the account of {} must be allowed to read {}, with its issues, and to "
                       "write to its pull requests",
                       keys, settings_.repository);
  if (status == 404)
    return "check forge.api_url and forge.repository, and that the account of " + keys +
           " can see the repository";
  if (status >= 300 && status < 400)
    return "if the repository has moved, change forge.repository; else check forge.api_url";
  return "check forge.kind and forge.api_url";
}

} // namespace culprit::publish
