#include "web/server/connection.hpp"

#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

namespace culprit::web {
namespace {

namespace http = boost::beast::http;
using boost::system::error_code;

constexpr size_t max_head_bytes = 16 << 10;
/// The size of one read. Responses up to this size are not counted against the memory budget.
constexpr size_t block_bytes = 64 << 10;
constexpr Seconds linger_time{2};
constexpr std::string_view go_on = "HTTP/1.1 100 Continue\r\n\r\n";
constexpr std::string_view content_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

/// The pending asynchronous operations own the connection, so it is destroyed when none is left.
class Connection : public std::enable_shared_from_this<Connection> {
public:
  Connection(Commons &commons, tcp::socket socket)
      : commons_(commons), socket_(std::move(socket)), timer_(commons.io), seat_(commons.seats),
        refusal_(commons.refusals) {}

  void start() {
    if (seat_.grow_to(1))
      read_head();
    else if (refusal_.grow_to(1))
      send(failure(429, fmt::format("all {} connections are in use; try again later",
                                    commons_.settings.max_connections)));
  }

private:
  /// One request and its response.
  struct Exchange {
    http::request_parser<http::string_body> parser;
    Request request;
    Admission admission;
    http::response<http::string_body> response;
    std::optional<Allowance::Share> memory;
    Stopwatch age;
  };

  auto then(void (Connection::*step)(error_code)) {
    return [self = shared_from_this(), step](error_code error, size_t) { (*self.*step)(error); };
  }

  /// Ends the pending read after `time`, and with `shutdown_both` the pending write too.
  void allow(Seconds time, tcp::socket::shutdown_type what) {
    timer_.expires_after(std::chrono::duration_cast<asio::steady_timer::duration>(time));
    timer_.async_wait([weak = weak_from_this(), what](error_code error) {
      if (auto self = weak.lock(); self && !error && self->is_late())
        std::ignore = self->socket_.shutdown(what, error);
    });
  }

  bool is_late() const { return timer_.expiry() <= asio::steady_timer::clock_type::now(); }

  void read_head() {
    now_ = std::make_unique<Exchange>();
    now_->parser.header_limit(max_head_bytes);
    // The real limit is set once the gate has admitted the request.
    now_->parser.body_limit(std::numeric_limits<std::uint64_t>::max());
    allow(commons_.settings.client_timeout, tcp::socket::shutdown_receive);
    http::async_read_header(socket_, buffer_, now_->parser, then(&Connection::judge_head));
  }

  void judge_head(error_code error) {
    now_->age = {};
    if (error) {
      refuse(error);
      return;
    }
    const auto &head = now_->parser.get();
    Request &request = now_->request;
    request.method = head.method() == http::verb::head ? "GET" : std::string(head.method_string());
    for (const auto &field : head)
      request.headers.emplace(lower(field.name_string()), field.value());
    try {
      parse_target(head.target(), request);
    } catch (const Rejected &rejected) {
      send(failure(rejected.status, rejected.what()));
      return;
    }
    std::variant<Admission, Response> decision = commons_.gate(request);
    if (auto *response = std::get_if<Response>(&decision)) {
      send(std::move(*response));
      return;
    }
    now_->admission = std::get<Admission>(std::move(decision));
    admit_body();
  }

  void admit_body() {
    auto &parser = now_->parser;
    if (parser.is_done()) {
      answer();
      return;
    }
    std::uint64_t announced = parser.content_length().value_or(0);
    if (announced > now_->admission.max_body_bytes) {
      refuse(http::error::body_limit);
      return;
    }
    parser.body_limit(now_->admission.max_body_bytes);
    now_->memory.emplace(now_->admission.authenticated ? commons_.known_bodies
                                                       : commons_.strangers_bodies);
    if (!now_->memory->grow_to(announced)) {
      send(out_of_memory());
      return;
    }
    buffer_.reserve(block_bytes);
    allow(commons_.settings.client_timeout, tcp::socket::shutdown_both);
    if (lower(now_->request.header("expect")) == "100-continue")
      asio::async_write(socket_, asio::buffer(go_on), then(&Connection::begin_body));
    else
      begin_body({});
  }

  void begin_body(error_code error) {
    allow(commons_.settings.client_timeout, tcp::socket::shutdown_receive);
    read_body(error);
  }

  void read_body(error_code error) {
    if (error || is_late())
      refuse(error);
    else if (!now_->memory->grow_to(now_->parser.get().body().size()))
      send(out_of_memory());
    else if (now_->parser.is_done())
      answer();
    else
      http::async_read_some(socket_, buffer_, now_->parser, then(&Connection::read_body));
  }

  void answer() {
    timer_.cancel();
    now_->request.body = std::move(now_->parser.get().body());
    asio::thread_pool &pool = now_->request.method == "GET" ? commons_.readers : commons_.writers;
    asio::post(pool, [self = shared_from_this()]() mutable {
      Response response = self->now_->admission.answer(self->now_->request);
      asio::io_context &io = self->commons_.io;
      asio::post(io, [same = std::move(self), ready = std::move(response)]() mutable {
        same->send(std::move(ready));
      });
    });
  }

  static Response out_of_memory() {
    return failure(429, "too many large bodies are on their way; try again later");
  }

  /// Responds with the reason why a request could not be read. Sends nothing if the client had not
  /// started a request.
  void refuse(error_code error) {
    if (!now_->parser.got_some())
      return;
    if (is_late())
      send(failure(408, fmt::format("the request did not arrive within {:g} s; send it faster",
                                    commons_.settings.client_timeout.count())));
    else if (error == http::error::body_limit)
      send(failure(413, fmt::format("the body is over the limit of {} bytes; send less",
                                    now_->admission.max_body_bytes)));
    else if (error == http::error::header_limit)
      send(failure(431, fmt::format("the headers are over the limit of {} bytes; send less",
                                    max_head_bytes)));
    else
      send(failure(400, "the request is not valid HTTP: " + error.message()));
  }

  void send(Response response) {
    std::string().swap(now_->request.body);
    std::string().swap(now_->parser.get().body());
    now_->memory.emplace(commons_.responses);
    if (response.body.size() > block_bytes && !now_->memory->grow_to(response.body.size()))
      response = out_of_memory();
    commons_.traffic.add(response.status, now_->age.elapsed());

    auto &message = now_->response;
    message.result(response.status);
    message.set(http::field::content_type, response.type);
    message.set(http::field::cache_control, "no-store");
    message.set("Content-Security-Policy", content_policy);
    message.set("X-Content-Type-Options", "nosniff");
    message.set("Referrer-Policy", "no-referrer");
    for (const auto &[name, value] : response.headers)
      message.set(name, value);
    // Close the connection if the body was not read, because it would be parsed as the next
    // request.
    message.keep_alive(now_->parser.is_done() && now_->parser.get().keep_alive());
    message.content_length(response.body.size());
    if (now_->parser.get().method() != http::verb::head)
      message.body() = std::move(response.body);
    allow(commons_.settings.client_timeout, tcp::socket::shutdown_both);
    http::async_write(socket_, message, then(&Connection::finish));
  }

  void finish(error_code error) {
    if (error)
      return;
    if (now_->response.keep_alive()) {
      read_head();
      return;
    }
    now_.reset();
    std::ignore = socket_.shutdown(tcp::socket::shutdown_send, error);
    allow(linger_time, tcp::socket::shutdown_receive);
    buffer_.clear();
    discard(error);
  }

  /// Drains the input before closing. Closing with unread bytes resets the connection, and the
  /// client would lose the response.
  void discard(error_code error) {
    if (!error && !is_late())
      socket_.async_read_some(buffer_.prepare(block_bytes), then(&Connection::discard));
  }

  Commons &commons_;
  tcp::socket socket_;
  asio::steady_timer timer_;
  Allowance::Share seat_;
  Allowance::Share refusal_;
  boost::beast::flat_buffer buffer_{block_bytes};
  std::unique_ptr<Exchange> now_ = std::make_unique<Exchange>();
};

} // namespace

void serve_connection(Commons &commons, tcp::socket socket) {
  std::make_shared<Connection>(commons, std::move(socket))->start();
}

} // namespace culprit::web
