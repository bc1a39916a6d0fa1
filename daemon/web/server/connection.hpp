// The requests of one client, from their bytes to those of the responses.
#pragma once

#include "web/server/allowance.hpp"
#include "web/server/server.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/thread_pool.hpp>

namespace culprit::web {

namespace asio = boost::asio;
using asio::ip::tcp;

/// Connections past the limit that are being told so. Any more are closed without a word.
constexpr unsigned max_refusals = 64;

/// What the connections share. The members' order lets each connection end before what it uses.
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
  asio::thread_pool writers{8}; // those that wait together share one sync
};

/// Returns at once. The work goes on in `commons.io` until the connection ends.
void serve_connection(Commons &commons, tcp::socket socket);

} // namespace culprit::web
