#pragma once

#include "net/fields.hpp"

namespace culprit::publish {

using net::Json, net::Moment, net::number_at, net::text_at, net::time_at, net::wall_clock;

class Api;

/// The configured token, or the short-lived ones of a GitHub App.
class Credentials {
public:
  /// Empty if none is configured.
  std::string token(Api &api);
  /// The login that `token` acts as.
  std::string account(Api &api);
  /// Call this when the forge rejects a token, so that the App's token is renewed.
  void forget() { expires_ = {}; }

private:
  void renew(Api &api);

  std::string app_token_;
  Moment expires_;
  std::string account_;
  std::string token_of_account_;
};

} // namespace culprit::publish
