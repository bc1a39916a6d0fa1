// Request and response types that do not depend on the HTTP library.
#pragma once

#include "culprit/core/error.hpp"
#include "culprit/core/text.hpp"

#include <cstdint>
#include <map>

namespace culprit::web {

using Fields = std::map<std::string, std::string>;

struct Request {
  std::string method; ///< GET for a HEAD too
  Strings path;       ///< its segments, decoded
  Fields query;       ///< decoded
  Fields headers;     ///< by their names in lower case
  std::string body;

  // Each is empty if the request lacks it.
  std::string header(const std::string &name) const;
  std::string parameter(const std::string &name) const;
};

struct Response {
  unsigned status = 200;
  std::string type = "application/json";
  std::string body;
  Fields headers;
};

/// Ends a request with a status of 400 or more.
class Rejected : public Error {
public:
  template <typename... Args>
  Rejected(unsigned code, fmt::format_string<Args...> format, Args &&...args)
      : Error(format, std::forward<Args>(args)...), status(code) {}

  unsigned status;
};

/// `{"error": text}`, with the headers that go with the status.
Response failure(unsigned status, std::string_view text);
Response plain_text(std::string text);

/// Sets the request's path and query. Throws Rejected.
void parse_target(std::string_view target, Request &request);
/// The host of a URL, in lower case; empty unless the URL is http or https.
std::string host_of(std::string_view url);
/// Whether a page may link to it.
inline bool is_web_url(std::string_view url) { return !host_of(url).empty(); }

} // namespace culprit::web
