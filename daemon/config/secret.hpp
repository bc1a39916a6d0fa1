#pragma once

#include "culprit/core/files.hpp"

namespace culprit::config {

/// A token, password or key. The configuration names only the file or environment variable that
/// holds it.
class Secret {
public:
  Secret() = default;
  /// `key` is the configuration key by which error messages refer to the secret.
  static Secret in_file(std::string key, fs::path file);
  /// Takes the variable out of the environment at once, so that no child process gets it.
  static Secret in_environment(std::string key, const std::string &variable);

  /// Whether it is configured.
  explicit operator bool() const { return !key_.empty(); }
  /// Returns the secret, trimmed of white space. A file is read on every call, so that it can be
  /// replaced while the daemon runs. Throws an Error if the secret is missing or empty.
  std::string reveal() const;
  const std::string &key() const { return key_; }
  const fs::path &file() const { return file_; }

private:
  std::string key_;
  fs::path file_;
  std::string variable_;
  std::string value_;
};

} // namespace culprit::config
