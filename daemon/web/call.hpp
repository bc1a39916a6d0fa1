#pragma once

#include "config/config.hpp"
#include "store/store.hpp"
#include "web/server/message.hpp"
#include "web/server/traffic.hpp"

#include <boost/json/fwd.hpp>

namespace culprit::web {

inline constexpr std::int64_t any_key = std::numeric_limits<std::int64_t>::max();

/// A routed request, together with everything that its handler may use.
struct Call {
  const config::Config &config;
  store::Store &store;
  const Traffic &traffic;
  const Request &request;
  std::vector<store::Key> keys; ///< the numbers in the path

  // Returns the case that the first number in the path names. This and `number` throw Rejected.
  store::Case the_case() const;
  /// Returns a query parameter that must be from 1 to `most`, or `absent` if it is not given.
  std::int64_t number(const std::string &name, std::int64_t absent, std::int64_t most) const;
};

/// Parses `text`; returns nothing unless it consists only of decimal digits.
std::optional<std::int64_t> whole_number(std::string_view text);
Response json_response(const boost::json::object &object, unsigned status = 200);

} // namespace culprit::web
