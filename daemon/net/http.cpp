#include "net/http.hpp"

#include "culprit/core/pattern.hpp"

#include <curl/curl.h>
#include <sys/socket.h>

#include <array>
#include <cstdlib>
#include <memory>

namespace culprit::net {
namespace {

constexpr long connect_seconds = 20;
constexpr long stall_seconds = 60;
constexpr long reply_seconds = 120;
constexpr long download_seconds = 3600;
constexpr size_t max_body_bytes = size_t{32} << 20U;
constexpr size_t max_headers = 256;

using Handle = std::unique_ptr<CURL, decltype(&curl_easy_cleanup)>;
using HeaderList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;
using Url = std::unique_ptr<CURLU, decltype(&curl_url_cleanup)>;

std::string part_of(const Url &url, CURLUPart part) {
  char *text = nullptr;
  curl_url_get(url.get(), part, &text, 0);
  std::unique_ptr<char, decltype(&curl_free)> owner(text, curl_free);
  return text ? text : "";
}

struct Address {
  std::string shown; ///< without a password or a query
  bool is_loopback = false;
};

Address address_of(const std::string &text) {
  static const Pattern loopback(R"(^(?i:(?:.+\.)?localhost\.?|127(?:\.\d+){3}|\[::1\])$)");
  Url url(curl_url(), curl_url_cleanup);
  if (CURLUcode code = curl_url_set(url.get(), CURLUPART_URL, text.c_str(), 0); code != CURLUE_OK)
    throw Error("an address is not a URL: {}", curl_url_strerror(code));
  for (CURLUPart part : {CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_QUERY})
    curl_url_set(url.get(), part, nullptr, 0);
  std::string shown = part_of(url, CURLUPART_URL);
  if (!shown.starts_with("http://") && !shown.starts_with("https://"))
    throw Error("{} cannot be fetched: only http and https can", shown);
  return {shown, matches(part_of(url, CURLUPART_HOST), loopback)};
}

HeaderList headers_of(const Request &request, const Address &address) {
  HeaderList list(curl_slist_append(nullptr, "Expect:"), curl_slist_free_all);
  for (const std::string &header : request.headers) {
    if (header.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos)
      throw Error("a header for {} has a line break; a token must be one line", address.shown);
    if (!list || !curl_slist_append(list.get(), header.c_str()))
      throw std::bad_alloc();
  }
  return list;
}

/// The state of a reply that is being received. An exception must not unwind through libcurl, so it
/// is kept in `failure` and rethrown afterwards.
struct Transfer {
  const Request &request;
  const Address &address;
  CURL *handle;
  Reply reply;
  std::exception_ptr failure;

  void take_header(std::string_view line) {
    size_t colon = line.find(':');
    if (line.starts_with("HTTP/")) {
      reply.headers.clear();
    } else if (colon != std::string_view::npos && reply.headers.size() < max_headers) {
      std::string &value = reply.headers[lower(line.substr(0, colon))];
      if (value.size() < CURL_MAX_HTTP_HEADER)
        value.append(value.empty() ? "" : ", ").append(trim(line.substr(colon + 1)));
    }
  }

  void take_body(std::string_view piece) {
    read_status();
    if (request.sink && reply.ok())
      request.sink(piece);
    else if (reply.body.size() + piece.size() <= max_body_bytes)
      reply.body += piece;
    else
      throw Error("the reply of {} is over {} MiB", address.shown, max_body_bytes >> 20U);
  }

  void read_status() {
    long status = 0;
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    reply.status = static_cast<int>(status);
  }
};

template <void (Transfer::*take)(std::string_view)>
size_t receive(const char *data, size_t size, size_t count, void *context) {
  auto &transfer = *static_cast<Transfer *>(context);
  try {
    (transfer.*take)({data, size * count});
    return size * count;
  } catch (...) {
    transfer.failure = std::current_exception();
    return size * count + 1;
  }
}

/// libcurl calls this at least once a second.
int should_stop(void * /*context*/, curl_off_t /*to_get*/, curl_off_t /*got*/,
                curl_off_t /*to_send*/, curl_off_t /*sent*/) {
  return stopping_signal() == 0 ? 0 : 1;
}

/// Opens sockets with close-on-exec, so that a build started by another thread cannot inherit a
/// connection to the forge.
curl_socket_t open_socket(void * /*context*/, curlsocktype /*purpose*/, curl_sockaddr *address) {
  return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

Handle new_handle() {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  Handle handle(started == CURLE_OK ? curl_easy_init() : nullptr, curl_easy_cleanup);
  if (!handle)
    throw Error("libcurl cannot start: {}", curl_easy_strerror(started));
  return handle;
}

void prepare(Transfer &transfer) {
  const Request &request = transfer.request;
  auto set = [&](CURLoption option, auto value) {
    if (CURLcode code = curl_easy_setopt(transfer.handle, option, value); code != CURLE_OK)
      throw Error("libcurl cannot fetch {}: {}", transfer.address.shown, curl_easy_strerror(code));
  };
  set(CURLOPT_URL, request.url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_USERAGENT, "culprit");
  set(CURLOPT_ACCEPT_ENCODING, "");
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, connect_seconds);
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(CURLOPT_LOW_SPEED_TIME, stall_seconds);
  set(CURLOPT_TIMEOUT, request.sink ? download_seconds : reply_seconds);
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFOFUNCTION, &should_stop);
  set(CURLOPT_OPENSOCKETFUNCTION, &open_socket);
  set(CURLOPT_HEADERFUNCTION, &receive<&Transfer::take_header>);
  set(CURLOPT_HEADERDATA, &transfer);
  set(CURLOPT_WRITEFUNCTION, &receive<&Transfer::take_body>);
  set(CURLOPT_WRITEDATA, &transfer);
  // libcurl reads no such variable by itself. Nothing sets one once threads have started.
  if (const char *authorities = std::getenv("SSL_CERT_FILE")) // NOLINT(concurrency-mt-unsafe)
    set(CURLOPT_CAINFO, authorities);
  if (transfer.address.is_loopback)
    set(CURLOPT_PROXY, "");
  if (request.method == "GET")
    return;
  set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  // Use a fresh connection for writes: if a reused one closes without a reply, libcurl resends the
  // request by itself, and it could take effect twice.
  set(CURLOPT_FRESH_CONNECT, 1L);
  if (request.method != "DELETE" || !request.body.empty()) {
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    set(CURLOPT_POSTFIELDS, request.body.c_str());
  }
}

} // namespace

Reply send(const Request &request) {
  // Each thread reuses a handle, which keeps its connections open. The handle is moved out of
  // `idle` while in use, because a sink may call send again.
  thread_local Handle idle(nullptr, curl_easy_cleanup);
  throw_if_interrupted();
  Address address = address_of(request.url);
  HeaderList headers = headers_of(request, address);
  std::array<char, CURL_ERROR_SIZE> cause{};
  Handle handle = idle ? std::move(idle) : new_handle();
  Transfer transfer{request, address, handle.get()};
  prepare(transfer);
  curl_easy_setopt(handle.get(), CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(handle.get(), CURLOPT_ERRORBUFFER, cause.data());
  CURLcode code = curl_easy_perform(handle.get());
  transfer.read_status();
  curl_easy_reset(handle.get());
  idle = std::move(handle);

  if (transfer.failure)
    std::rethrow_exception(transfer.failure);
  if (code == CURLE_OK)
    return std::move(transfer.reply);
  throw_if_interrupted();
  // libcurl's detailed text for a failed connection includes the elapsed time. Use the short one,
  // so that the same problem always has the same message.
  bool is_brief = cause[0] == '\0' || code == CURLE_COULDNT_CONNECT;
  throw Unavailable(fmt::format("no reply from {}: {}", address.shown,
                                is_brief ? curl_easy_strerror(code) : cause.data()));
}

std::string url_encoded(std::string_view text) {
  if (text.empty())
    return "";
  std::unique_ptr<char, decltype(&curl_free)> encoded(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
  if (!encoded)
    throw Error("a text of {} bytes is too long for a URL", text.size());
  return encoded.get();
}

} // namespace culprit::net
