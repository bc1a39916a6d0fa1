#include "web/web.hpp"

#include "culprit/core/pattern.hpp"
#include "net/crypto.hpp"
#include "web/api/api.hpp"
#include "web/board/board.hpp"
#include "web/server/server.hpp"

namespace culprit::web {
namespace {

/// This is large enough for a GitHub comment of the maximum length together with the pull request's
/// description.
constexpr std::uint64_t max_hook_bytes = std::uint64_t{2} << 20U;

/// Who may use a route. Routes open to anyone use GET, and all others use POST.
enum class Access : std::uint8_t { anyone, token, buildbot, forge };

struct Route {
  Access access;
  std::string_view path; ///< `#` stands for a number
  Response (*answer)(const Call &);
  std::string_view parameters; ///< that a route of the API takes, with spaces between them

  std::string_view method() const { return access == Access::anyone ? "GET" : "POST"; }
};

constexpr auto routes = std::to_array<Route>({
    {Access::anyone, "", show_board},
    {Access::anyone, "cases/#", show_case_page},
    {Access::anyone, "search", show_search_page},
    {Access::anyone, "flaky", show_flaky_page},
    {Access::anyone, "dropped", show_dropped_page},
    {Access::anyone, "reports/#", show_report_page},
    {Access::anyone, "shrink", show_shrink_page},
    {Access::anyone, "triage", show_triage_page},
    {Access::anyone, "assets/live.js", show_asset},
    {Access::anyone, "assets/board.css", show_asset},
    {Access::anyone, "assets/board.js", show_asset},
    {Access::anyone, "assets/icon.svg", show_asset},
    {Access::anyone, "healthz", show_health},
    {Access::anyone, "metrics", show_metrics},
    {Access::anyone, "api/v1/status", show_status},
    {Access::anyone, "api/v1/builders", list_builders},
    {Access::anyone, "api/v1/flaky", list_flaky_tests, "limit"},
    {Access::anyone, "api/v1/reports/dropped", list_dropped_reports, "limit before"},
    {Access::anyone, "api/v1/reports/#", show_report},
    {Access::anyone, "api/v1/cases", list_cases,
     "state limit before q test commit author pull_request builder verdict"},
    {Access::anyone, "api/v1/cases/#", show_case},
    {Access::anyone, "api/v1/cases/#/reproducer", show_reproducer, "finding"},
    {Access::anyone, "api/v1/cases/#/test", show_lit_test, "finding"},
    {Access::anyone, "api/v1/cases/#/revert.patch", show_revert, "finding"},
    {Access::anyone, "api/v1/cases/#/comment", show_comment},
    {Access::anyone, "api/v1/cases/#/probes/#/log", show_probe_log},
    {Access::token, "api/v1/login", [](const Call &) { return Response{.body = "{}\n"}; }},
    {Access::token, "api/v1/reports", take_report, "builder url pull_request good bad"},
    {Access::token, "api/v1/crashes", take_crash, "name command"},
    {Access::token, "api/v1/cases/#/retry", retry_case},
    {Access::token, "api/v1/cases/#/cancel", cancel_case},
    {Access::token, "api/v1/cases/#/post", post_case},
    {Access::token, "api/v1/cases/#/revert", revert_case, "finding"},
    {Access::buildbot, "hooks/buildbot", buildbot_hook},
    {Access::forge, "hooks/github", github_hook},
});

/// If `path` matches the route, returns the numbers that stand for its `#` segments.
std::optional<std::vector<store::Key>> match(const Route &route, const Strings &path) {
  std::vector<std::string_view> parts;
  if (!route.path.empty())
    parts = split(route.path, '/');
  if (parts.size() != path.size())
    return std::nullopt;
  std::vector<store::Key> keys;
  for (size_t i = 0; i < parts.size(); ++i)
    if (std::optional<std::int64_t> key = whole_number(path[i]); key && parts[i] == "#")
      keys.push_back(*key);
    else if (parts[i] == "#" || parts[i] != path[i])
      return std::nullopt;
  return keys;
}

void check_parameters(const Route &route, const Request &request) {
  for (const auto &[name, value] : request.query)
    if (route.path.starts_with("api/") && !has(split(route.parameters, ' '), name))
      throw Rejected(400, "the parameter '{}' is unknown; use {}", name,
                     route.parameters.empty()
                         ? "none"
                         : replace_all(std::string(route.parameters), " ", ", "));
}

bool is_for_a_person(const Request &request) {
  return request.method == "GET" &&
         (request.path.empty() ||
          !has(Strings{"api", "assets", "hooks", "metrics", "healthz"}, request.path.front()));
}

/// The response for the exception that is being handled: a page where a person has asked, and JSON
/// where a program has. A request that is refused for its host gets no page, as its styles would
/// be refused too.
Response current_failure(const Request &request) {
  auto fail = [&](unsigned status, std::string_view text) {
    return is_for_a_person(request) && status != 403 ? error_page(request, status, text)
                                                     : failure(status, text);
  };
  try {
    throw;
  } catch (const Rejected &error) {
    return fail(error.status, error.what());
  } catch (const store::QueueFull &error) {
    return fail(429, error.what());
  } catch (const store::Refused &error) {
    return fail(409, error.what());
  } catch (const Error &error) {
    return fail(503, error.what());
  } catch (const std::exception &error) {
    return fail(500, error.what());
  }
}

bool is_loopback(const std::string &host) {
  static const Pattern form(R"(^(localhost|127(\.\d+){3}|\[?::1\]?)$)");
  return matches(host, form);
}

/// Guards against DNS rebinding: a web page can point its own host name at 127.0.0.1, and could
/// then read what is meant only for this machine.
void check_host(const config::Daemon &daemon, const Request &request) {
  if (!is_loopback(daemon.address) || !request.headers.contains("host"))
    return;
  std::string host = host_of("http://" + request.header("host"));
  if (host.empty() || (!is_loopback(host) && host != host_of(daemon.public_url)))
    throw Rejected(403, "this daemon does not go by the name in the Host header; set "
                        "daemon.public_url to the address under which it is reached");
}

void require(const config::Secret &secret, std::string_view key) {
  if (!secret)
    throw Rejected(403, "this request is switched off; set {} in the configuration", key);
}

void check_token(const Request &request, const config::Secret &token, std::string_view key) {
  constexpr std::string_view scheme = "bearer ";
  require(token, key);
  std::string given = request.header("authorization");
  if (!lower(given).starts_with(scheme) ||
      !net::equal_secrets(trim(std::string_view(given).substr(scheme.size())), token.reveal()))
    throw Rejected(401, "the token is missing or wrong; send {} as 'Authorization: Bearer'", key);
}

/// Throws Rejected unless the request's headers grant `access`.
Admission admit(const config::Config &config, Access access, const Request &request) {
  std::uint64_t hook_bytes = std::min(max_hook_bytes, config.daemon.max_body_bytes);
  switch (access) {
  case Access::token:
    check_token(request, config.daemon.token, "daemon.token");
    return {.max_body_bytes = config.daemon.max_body_bytes, .authenticated = true};
  case Access::buildbot:
    check_token(request, config.buildbot.push_token, "buildbot.push_token");
    return {.max_body_bytes = hook_bytes, .authenticated = true};
  case Access::forge:
    require(config.forge.webhook_secret, "forge.webhook_secret");
    if (request.header("x-hub-signature-256").empty())
      throw Rejected(401, "the request is not signed; give the webhook the forge.webhook_secret");
    return {.max_body_bytes = hook_bytes};
  case Access::anyone:
    break;
  }
  return {};
}

} // namespace

struct Web::State {
  State(config::Config settings, store::Store &records)
      : config(std::move(settings)), store(records) {}

  std::variant<Admission, Response> judge(const Request &head) {
    try {
      check_host(config.daemon, head);
      for (const Route &route : routes)
        if (std::optional<std::vector<store::Key>> keys = match(route, head.path))
          return judge(head, route, *keys);
      throw Rejected(404, "there is nothing at this path; {}",
                     is_for_a_person(head) ? "check the address" : "docs/api.md lists the routes");
    } catch (const std::exception &) {
      return current_failure(head);
    }
  }

  std::variant<Admission, Response> judge(const Request &head, const Route &route,
                                          const std::vector<store::Key> &keys) {
    if (head.method != route.method()) {
      Response response = failure(405, fmt::format("this path takes only {}", route.method()));
      response.headers["Allow"] = route.method();
      return response;
    }
    Admission admission = admit(config, route.access, head);
    admission.answer = [this, &route, keys](const Request &request) {
      try {
        check_parameters(route, request);
        return route.answer({config, store, traffic, request, keys});
      } catch (const std::exception &) {
        return current_failure(request);
      }
    };
    return admission;
  }

  config::Config config;
  store::Store &store;
  Traffic traffic;
  Server server{config.daemon, [this](const Request &head) { return judge(head); }, traffic};
};

Web::Web(const config::Config &config, store::Store &store)
    : state_(std::make_unique<State>(config, store)) {}

Web::~Web() = default;

std::string Web::url() const { return state_->server.url(); }

} // namespace culprit::web
