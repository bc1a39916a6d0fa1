#include "net/crypto.hpp"

#include "culprit/core/error.hpp"

#include <openssl/err.h>
#include <openssl/hmac.h>
#include <openssl/pem.h>

#include <algorithm>
#include <array>
#include <memory>

namespace culprit::net {
namespace {

using Digest = std::array<unsigned char, 32>;

const unsigned char *bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char *>(text.empty() ? "" : text.data());
}

unsigned char *room_in(std::string &text) { return reinterpret_cast<unsigned char *>(text.data()); }

Digest sha256(std::string_view data) {
  Digest digest{};
  if (EVP_Digest(data.data(), data.size(), digest.data(), nullptr, EVP_sha256(), nullptr) != 1)
    throw Error("OpenSSL cannot compute SHA-256; check its configuration");
  return digest;
}

std::string base64_url(std::string_view bytes) {
  std::string text = base64(bytes);
  std::erase(text, '=');
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return text;
}

/// Without this, OpenSSL asks the terminal for the pass phrase of an encrypted key.
int no_pass_phrase(char * /*buffer*/, int /*size*/, int /*writing*/, void * /*data*/) { return -1; }

std::string rsa_signature(std::string_view data, std::string_view pem) {
  std::unique_ptr<BIO, decltype(&BIO_free)> source(
      BIO_new_mem_buf(bytes_of(pem), static_cast<int>(pem.size())), BIO_free);
  std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(source.get(), nullptr, no_pass_phrase, nullptr), EVP_PKEY_free);
  // libcurl reads the same OpenSSL error queue, and would mistake these errors for its own.
  ERR_clear_error();
  if (!key || EVP_PKEY_get_base_id(key.get()) != EVP_PKEY_RSA)
    throw Error("the key is not a private RSA key in PEM, without a pass phrase");

  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(),
                                                                  EVP_MD_CTX_free);
  std::string signature(static_cast<size_t>(EVP_PKEY_get_size(key.get())), '\0');
  size_t size = signature.size();
  if (EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key.get()) != 1 ||
      EVP_DigestSign(context.get(), room_in(signature), &size, bytes_of(data), data.size()) != 1) {
    ERR_clear_error();
    throw Error("OpenSSL cannot sign with the key; it may be too short");
  }
  signature.resize(size);
  return signature;
}

} // namespace

std::string hmac_sha256(std::string_view key, std::string_view data) {
  Digest digest{};
  if (!HMAC(EVP_sha256(), bytes_of(key), static_cast<int>(key.size()), bytes_of(data), data.size(),
            digest.data(), nullptr))
    throw Error("OpenSSL cannot compute an HMAC; check its configuration");
  std::string hex;
  for (unsigned char byte : digest)
    hex += fmt::format("{:02x}", byte);
  return hex;
}

bool equal_secrets(std::string_view a, std::string_view b) {
  // Compare digests, which have a fixed size, so that the time taken does not reveal whether the
  // lengths differ.
  Digest first = sha256(a);
  Digest second = sha256(b);
  return CRYPTO_memcmp(first.data(), second.data(), first.size()) == 0;
}

std::string base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  int size = EVP_EncodeBlock(room_in(text), bytes_of(bytes), static_cast<int>(bytes.size()));
  text.resize(static_cast<size_t>(size));
  return text;
}

std::string signed_jwt(std::string_view claims, std::string_view private_key) {
  std::string text = base64_url(R"({"alg":"RS256","typ":"JWT"})") + "." + base64_url(claims);
  return text + "." + base64_url(rsa_signature(text, private_key));
}

} // namespace culprit::net
