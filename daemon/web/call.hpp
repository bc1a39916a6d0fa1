#pragma once

#include "config/config.hpp"
#include "store/store.hpp"
#include "web/server/message.hpp"
#include "web/server/traffic.hpp"

#include <boost/json/fwd.hpp>

namespace culprit::web {

/// A request that has found its route, with all that its answer may draw on.
struct Call {
  const config::Config &config;
  store::Store &store;
  const Traffic &traffic;
  const Request &request;
  std::vector<store::Key> keys; ///< the numbers in the path

  // Each of these throws Rejected.
  /// The case that the path's first number names.
  store::Case the_case() const;
  /// A parameter from 1 to `most`, or else `absent`.
  std::int64_t number(const std::string &name, std::int64_t absent, std::int64_t most) const;
};

/// Decimal digits and nothing else.
std::optional<std::int64_t> whole_number(std::string_view text);
Response json_response(const boost::json::object &object, unsigned status = 200);

} // namespace culprit::web
