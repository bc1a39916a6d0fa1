#pragma once

#include "culprit/core/files.hpp"

namespace culprit::config {

/// A token, a password or a key, which the configuration only points to.
class Secret {
public:
  Secret() = default;
  /// `key` names it in errors.
  static Secret in_file(std::string key, fs::path file);
  /// Takes the variable out of the environment at once, so that no child process gets it.
  static Secret in_environment(std::string key, const std::string &variable);

  /// Whether it is configured.
  explicit operator bool() const { return !key_.empty(); }
  /// Without the white space around it. A file is read each time, so that it can be replaced while
  /// the daemon runs. Throws an Error if the secret is missing or empty.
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
