// A forge's REST API: its rate limits, retries, pages and errors.
#pragma once

#include "config/config.hpp"
#include "credentials.hpp"
#include "net/http.hpp"

#include <atomic>

namespace culprit::publish {

struct Call {
  std::string method = "GET";
  std::string path;        ///< under the API's URL, with a leading slash
  Json body;               ///< null for none
  std::vector<int> absent; ///< the statuses that mean "there is none", and are no error
  std::string bearer;      ///< in place of the token, for the calls that get one
};

class Api {
public:
  explicit Api(config::Forge settings);

  const config::Forge &settings() const { return settings_; }
  bool is_github() const { return settings_.kind == config::Forge::Kind::github; }
  std::string in_repository(std::string_view path) const;
  std::string token() { return credentials_.token(*this); }
  std::string account() { return credentials_.account(*this); }

  /// Returns the reply's JSON, or null if the reply is empty or its status is in `call.absent`.
  Json send(const Call &call);
  Json get(const std::string &path) { return send({.path = path}); }
  /// Returns the items of all pages of a list, or of those up to which `suffice` holds. It throws
  /// rather than return a partial list.
  std::vector<Json> list(const Call &call,
                         const std::function<bool(const std::vector<Json> &)> &suffice = {});

private:
  using Clock = std::chrono::steady_clock;

  net::Reply exchange(const Call &call, const std::string &url);
  net::Reply persist(const Call &call, const std::string &url, const std::string &token);
  net::Reply attempt(const Call &call, const std::string &url, const std::string &token);
  void note_limit(const net::Reply &reply);
  void throw_if_limited() const;
  std::string next_page(const net::Reply &reply) const;
  std::string remedy_for(int status) const;

  config::Forge settings_;
  Credentials credentials_;
  std::atomic<Clock::time_point> &quiet_until_;
  Clock::time_point next_write_;
  unsigned limits_in_a_row_ = 0;
};

} // namespace culprit::publish
