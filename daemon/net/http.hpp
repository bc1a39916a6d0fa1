// Outgoing HTTP and HTTPS. Redirects are never followed, so a request reaches only the host that
// it names.
#pragma once

#include "culprit/core/error.hpp"
#include "culprit/core/interrupt.hpp"
#include "culprit/core/text.hpp"

#include <functional>
#include <map>

namespace culprit::net {

/// A service is absent, overloaded or failing, and the same request may succeed later.
class Unavailable : public Error {
public:
  explicit Unavailable(const std::string &what, Seconds wait = {})
      : Error("{}", what), retry_after(wait) {}

  Seconds retry_after; ///< what the service asks for; 0 if it does not say
};

struct Request {
  std::string method = "GET";
  std::string url;
  Strings headers; ///< as `Name: value`
  std::string body;
  /// Takes the body of a 2xx reply piece by piece, in place of `Reply::body`, whatever its size.
  std::function<void(std::string_view)> sink;
};

struct Reply {
  int status = 0;
  std::map<std::string, std::string> headers; ///< by their names in lower case
  std::string body;

  bool ok() const { return status >= 200 && status < 300; }
};

/// Returns the reply, whatever its status. Throws Unavailable if no whole reply comes, and
/// Interrupted on a signal. No error quotes a header.
Reply send(const Request &request);

/// Percent-encodes a path segment or a query value.
std::string url_encoded(std::string_view text);

} // namespace culprit::net
