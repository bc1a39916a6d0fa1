// One key's value in the configuration, read as the type that the key wants. Each reader throws an
// Error that names the file, the line and what the value must be.
#pragma once

#include "config/secret.hpp"
#include "culprit/core/interrupt.hpp"
#include "culprit/core/text.hpp"

#include <toml++/toml.h>

namespace culprit::config {

class Value {
public:
  Value(const fs::path &file, std::string key, const toml::node &node)
      : file_(file), key_(std::move(key)), node_(node) {}

  [[noreturn]] void refuse(std::string_view problem) const;
  [[noreturn]] void must_be(std::string_view what) const;

  std::string text() const;
  /// Text, or a whole number as text.
  std::string identifier() const;
  Strings texts() const;
  bool flag() const;
  /// A relative path starts from the configuration's own folder.
  fs::path path() const { return resolve(text()); }
  std::vector<fs::path> paths() const;
  Strings paths_in_tree() const;
  /// Without a final slash.
  std::string url() const;
  Secret secret() const;
  unsigned count(unsigned least = 0) const;
  double amount() const;
  Seconds seconds() const { return Seconds(amount()); }
  std::uint64_t mebibytes() const { return static_cast<std::uint64_t>(amount() * (1U << 20U)); }
  std::uint64_t gibibytes() const { return static_cast<std::uint64_t>(amount() * (1U << 30U)); }

private:
  fs::path resolve(const std::string &path) const;

  const fs::path &file_;
  std::string key_;
  const toml::node &node_;
};

/// The variable's value, or an empty path.
fs::path from_environment(const char *name);

} // namespace culprit::config
