#include "net/crypto.hpp"
#include "net/http.hpp"
#include "support/catch.hpp"
#include "support/tools.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>

#include <thread>

namespace culprit::testing {
namespace {

/// Answers one request with the given bytes, on a free port of the loopback.
class OneReply {
public:
  explicit OneReply(std::string bytes) : listener_(socket(AF_INET, SOCK_STREAM, 0)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto *generic = reinterpret_cast<sockaddr *>(&address);
    if (bind(listener_.get(), generic, size) != 0 || listen(listener_.get(), 1) != 0 ||
        getsockname(listener_.get(), generic, &size) != 0)
      throw Error("cannot listen: {}", last_error());
    host = fmt::format("127.0.0.1:{}", ntohs(address.sin_port));
    url = "http://" + host + "/path";
    thread_ = std::jthread([this, reply = std::move(bytes)] {
      Fd client(accept(listener_.get(), nullptr, nullptr));
      for (std::string head; client && !contains(head, "\r\n\r\n");)
        if (!read_some(client.get(), head))
          return;
      ::send(client.get(), reply.data(), reply.size(), MSG_NOSIGNAL);
    });
  }
  ~OneReply() { shutdown(listener_.get(), SHUT_RDWR); }

  std::string host;
  std::string url;

private:
  Fd listener_;
  std::jthread thread_;
};

std::string reply_of(int status, const std::string &body, const std::string &headers = "") {
  return fmt::format("HTTP/1.1 {} X\r\n{}Content-Length: {}\r\n\r\n{}", status, headers,
                     body.size(), body);
}

TEST_CASE("a redirect is a reply, and is not followed") {
  OneReply target(reply_of(200, "followed"));
  OneReply server(reply_of(302, "moved", "LOCATION:  " + target.url + "\r\n"));
  net::Reply reply = net::send({.url = server.url});
  CHECK(reply.status == 302);
  CHECK(reply.headers.at("location") == target.url);
}

TEST_CASE("only a sink takes a body of any size, and only of a success") {
  std::string big(size_t{33} << 20U, 'x');
  size_t taken = 0;
  auto sink = [&](std::string_view piece) { taken += piece.size(); };
  CHECK(contains(error_of([&] { net::send({.url = OneReply(reply_of(200, big)).url}); }), "MiB"));
  CHECK(net::send({.url = OneReply(reply_of(404, "no")).url, .sink = sink}).body == "no");
  CHECK(net::send({.url = OneReply(reply_of(200, big)).url, .sink = sink}).body.empty());
  CHECK(taken == big.size());
}

TEST_CASE("what a sink throws comes out of the call") {
  OneReply server(reply_of(200, "text"));
  auto sink = [](std::string_view) { throw Error("no room"); };
  CHECK(error_of([&] { net::send({.url = server.url, .sink = sink}); }) == "no room");
}

TEST_CASE("a cut reply is no reply, and the error has no password") {
  OneReply server("HTTP/1.1 200 X\r\nContent-Length: 10\r\n\r\nhalf");
  net::Request request{.url = "http://me:secret@" + server.host + "/path?key=secret"};
  std::string message;
  try {
    net::send(request);
  } catch (const net::Unavailable &error) {
    message = error.what();
  }
  CHECK_THAT(message, has_text(server.url) && !has_text("secret"));
}

TEST_CASE("the loopback is reached without the proxy") {
  OneReply proxy(reply_of(200, "proxy"));
  OneReply server(reply_of(200, "server"));
  unsetenv("no_proxy");
  unsetenv("NO_PROXY");
  setenv("http_proxy", ("http://" + proxy.host).c_str(), 1);
  CHECK(net::send({.url = server.url}).body == "server");
  unsetenv("http_proxy");
}

TEST_CASE("a file and a header of two lines are refused") {
  TempDir folder;
  write_file(folder / "file", "text");
  CHECK(contains(error_of([&] { net::send({.url = "file://" + (folder / "file").string()}); }),
                 "only http and https"));
  OneReply server(reply_of(200, ""));
  CHECK(contains(error_of([&] { net::send({.url = server.url, .headers = {"A: 1\r\nB: 2"}}); }),
                 "line break"));
}

TEST_CASE("encodings and digests") {
  CHECK(net::url_encoded("a b/c?&\xc3\xa9~") == "a%20b%2Fc%3F%26%C3%A9~");
  CHECK(net::base64("").empty());
  CHECK(net::base64({"\0\xff\xfe!", 4}) == "AP/+IQ==");
  CHECK(net::hmac_sha256("key", "data") ==
        "5031fe3d989c6d1537a013fa6e739da23463fdaec3b70137d828e36ace221bd0");
  CHECK(net::equal_secrets("token", "token"));
  CHECK_FALSE(net::equal_secrets("token", "token2"));
  CHECK_FALSE(net::equal_secrets("", "token"));
  CHECK(contains(error_of([] { net::signed_jwt("{}", "no key"); }), "RSA"));
}

} // namespace
} // namespace culprit::testing
