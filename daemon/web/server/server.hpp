// An HTTP/1.1 server with a limit on everything that a client can make it hold. One thread moves
// the bytes; reads and writes are answered on separate threads, so neither waits for the other.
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
  /// Whether the head has shown who sends it. Strangers cannot use up the memory of those who have.
  bool authenticated = false;
  std::function<Response(const Request &)> answer; ///< does not throw
};

/// Judges a request by its head, before any of its body is read. It neither blocks nor throws.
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
