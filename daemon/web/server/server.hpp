// An HTTP/1.1 server that limits every resource that a client can make it hold. One thread does the
// socket I/O. GET requests and other requests are handled in separate thread pools, so neither kind
// waits for the other.
#pragma once

#include "config/config.hpp"
#include "web/server/message.hpp"
#include "web/server/traffic.hpp"

#include <functional>
#include <memory>
#include <variant>

namespace culprit::web {

/// How a request is to be answered once its body has come.
struct Admission {
  std::uint64_t max_body_bytes = 0;
  /// Whether the headers authenticated the sender. Unauthenticated requests have a separate memory
  /// budget, so they cannot starve the others.
  bool authenticated = false;
  std::function<Response(const Request &)> answer; ///< does not throw
};

/// Admits or rejects a request from its headers, before any of its body is read. It must not block
/// or throw.
using Gate = std::function<std::variant<Admission, Response>(const Request &)>;

class Server {
public:
  /// Throws an Error if it cannot listen.
  Server(const config::Daemon &settings, Gate gate, Traffic &traffic);
  ~Server();

  std::string url() const;

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace culprit::web
