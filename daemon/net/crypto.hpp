#pragma once

#include <string>
#include <string_view>

namespace culprit::net {

/// Returns the HMAC in lower-case hexadecimal.
std::string hmac_sha256(std::string_view key, std::string_view data);
/// Compares in constant time, so that timing does not reveal where the two differ.
bool equal_secrets(std::string_view a, std::string_view b);
std::string base64(std::string_view bytes);
/// A JSON Web Token over `claims`, signed with RS256. Throws an Error if the key is not RSA in PEM.
std::string signed_jwt(std::string_view claims, std::string_view private_key);

} // namespace culprit::net
