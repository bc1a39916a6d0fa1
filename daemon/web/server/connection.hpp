// Serves one client connection: parses its requests and writes the responses.
#pragma once

#include "web/server/allowance.hpp"
#include "web/server/server.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/thread_pool.hpp>

namespace culprit::web {

namespace asio = boost::asio;
using asio::ip::tcp;

/// At most this many connections over the limit are sent a 429 at a time. Any more are closed
/// without a response.
constexpr unsigned max_refusals = 64;

/// The state that all connections share. The members are ordered so that connections are destroyed
/// before the things that they use.
struct Commons {
  config::Daemon settings;
  Gate gate;
  Traffic &traffic;
  Allowance seats{settings.max_connections};
  Allowance refusals{max_refusals};
  Allowance known_bodies{4 * settings.max_body_bytes};
  Allowance strangers_bodies{settings.max_body_bytes};
  Allowance responses{2 * settings.max_body_bytes};
  asio::io_context io{1};
  asio::thread_pool readers{2};
  // There are many writer threads because writes that wait together share one disk sync.
  asio::thread_pool writers{8};
};

/// Returns at once. The work goes on in `commons.io` until the connection ends.
void serve_connection(Commons &commons, tcp::socket socket);

} // namespace culprit::web
