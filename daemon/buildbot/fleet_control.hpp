// Buildbot's JSON-RPC control API. Its calls change the master's state, and so may need a login.
#pragma once

#include "config/fleet.hpp"

#include <boost/json/fwd.hpp>

namespace culprit::buildbot {

class Control {
public:
  explicit Control(const config::Fleet &settings);

  /// Calls `method` on `api/v2/<path>` and returns its result. Throws bisect::FleetRefuses, or
  /// net::Unavailable, after which the call may or may not have been carried out.
  boost::json::value call(const std::string &path, std::string_view method,
                          const boost::json::object &parameters);

private:
  void log_in();

  std::string url_;
  std::string user_;
  std::string authorization_; ///< a header; empty without a user
  std::string cookie_;        ///< a header; empty before a login
};

} // namespace culprit::buildbot
