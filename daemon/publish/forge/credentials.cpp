#include "credentials.hpp"

#include "api.hpp"
#include "net/crypto.hpp"

#include <boost/json/serialize.hpp>

namespace culprit::publish {
namespace {

using namespace std::chrono_literals;

/// Returns the JWT that authenticates as the GitHub App itself, before it has a token for any
/// repository.
std::string jwt_of(const config::Forge &settings) {
  // GitHub rejects a JWT that is issued in the future or valid for over ten minutes. Leave a minute
  // for clock skew at each end.
  Moment now = wall_clock();
  Json claims{{"iat", (now - 1min).time_since_epoch().count()},
              {"exp", (now + 9min).time_since_epoch().count()},
              {"iss", settings.app_id}};
  std::string key = settings.app_key.reveal();
  try {
    return net::signed_jwt(boost::json::serialize(claims), key);
  } catch (const Error &error) {
    throw Error("forge.app_key: {}; use the file that GitHub made for the App", error.what());
  }
}

} // namespace

std::string Credentials::token(Api &api) {
  const config::Forge &settings = api.settings();
  if (settings.app_id.empty())
    return settings.token ? settings.token.reveal() : "";
  if (wall_clock() + 5min >= expires_)
    renew(api);
  return app_token_;
}

void Credentials::renew(Api &api) {
  const config::Forge &settings = api.settings();
  std::string jwt = jwt_of(settings);
  Json installation =
      api.send({.path = api.in_repository("/installation"), .absent = {404}, .bearer = jwt});
  if (installation.is_null())
    throw Error("the GitHub App {} is not installed in {}; install it there", settings.app_id,
                settings.repository);
  // Limit the token to this repository, because the App may be installed in others too.
  boost::json::object scope;
  scope["repositories"].emplace_array().emplace_back(
      settings.repository.substr(settings.repository.find('/') + 1));
  Json granted = api.send(
      {.method = "POST",
       .path = fmt::format("/app/installations/{}/access_tokens", number_at(installation, "/id")),
       .body = scope,
       .bearer = jwt});
  app_token_ = text_at(granted, "/token");
  if (app_token_.empty())
    throw Error("the forge gave the App {} no token; check forge.api_url", settings.app_id);
  expires_ = time_at(granted, "/expires_at");
}

std::string Credentials::account(Api &api) {
  // The account is cached per token, because a replaced token may belong to another account.
  std::string current = token(api);
  if (current.empty())
    throw Error("Culprit has no account on the forge; set forge.token, or a GitHub App");
  if (current == token_of_account_)
    return account_;
  bool is_app = !api.settings().app_id.empty();
  std::string name =
      is_app ? text_at(api.send({.path = "/app", .bearer = jwt_of(api.settings())}), "/slug")
             : text_at(api.get("/user"), "/login");
  if (name.empty())
    throw Error("the forge does not say whose the credentials are; check forge.api_url");
  account_ = is_app ? name + "[bot]" : name;
  token_of_account_ = current;
  return account_;
}

} // namespace culprit::publish
