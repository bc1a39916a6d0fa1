#include "web/server/server.hpp"

#include "web/server/connection.hpp"

#include <sys/socket.h>

#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include <thread>

namespace culprit::web {
namespace {

using boost::system::error_code;

/// Asio opens and accepts sockets without close-on-exec, so a build would inherit them. This file
/// therefore calls `socket` and `accept4` directly.
tcp::acceptor listen_on(asio::io_context &io, const config::Daemon &settings) {
  try {
    tcp::endpoint place(asio::ip::make_address(settings.address),
                        static_cast<asio::ip::port_type>(settings.port));
    int fd = ::socket(place.protocol().family(), SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
      throw boost::system::system_error(errno, boost::system::system_category());
    tcp::acceptor acceptor(io, place.protocol(), fd);
    acceptor.set_option(tcp::acceptor::reuse_address(true));
    acceptor.bind(place);
    acceptor.listen();
    return acceptor;
  } catch (const boost::system::system_error &error) {
    throw Error("cannot listen on {}, port {}: {}; change daemon.listen", settings.address,
                settings.port, error.code().message());
  }
}

} // namespace

struct Server::State {
  State(const config::Daemon &settings, Gate gate, Traffic &traffic)
      : commons{settings, std::move(gate), traffic}, acceptor(listen_on(commons.io, settings)) {}

  void accept() {
    int fd = accept4(acceptor.native_handle(), nullptr, nullptr, SOCK_CLOEXEC);
    auto again = [this](error_code = {}) { accept(); };
    if (fd >= 0) {
      asio::post(commons.io, again);
      adopt(fd);
    } else if (errno == EAGAIN) {
      acceptor.async_wait(tcp::acceptor::wait_read, again);
    } else {
      // After an error such as running out of descriptors, pause before retrying.
      pause.expires_after(std::chrono::milliseconds(50));
      pause.async_wait(again);
    }
  }

  void adopt(int fd) {
    tcp::socket socket(commons.io);
    error_code error;
    if (socket.assign(place.protocol(), fd, error)) {
      ::close(fd);
      return;
    }
    std::ignore = socket.set_option(tcp::no_delay(true), error);
    serve_connection(commons, std::move(socket));
  }

  void run() {
    while (!commons.io.stopped())
      try {
        commons.io.run();
      } catch (const std::exception &) {
        // An exception, such as out of memory, ends only one connection.
        commons.traffic.add(500, {});
      }
  }

  Commons commons;
  tcp::acceptor acceptor;
  tcp::endpoint place = acceptor.local_endpoint();
  asio::steady_timer pause{commons.io};
  std::thread thread;
};

Server::Server(const config::Daemon &settings, Gate gate, Traffic &traffic)
    : state_(std::make_unique<State>(settings, std::move(gate), traffic)) {
  state_->accept();
  state_->thread = std::thread([this] { state_->run(); });
}

Server::~Server() {
  state_->commons.io.stop();
  state_->thread.join();
}

std::string Server::url() const {
  asio::ip::address address = state_->place.address();
  std::string host = address.is_v6() ? "[" + address.to_string() + "]" : address.to_string();
  return fmt::format("http://{}:{}", address.is_unspecified() ? "127.0.0.1" : host,
                     state_->place.port());
}

} // namespace culprit::web
