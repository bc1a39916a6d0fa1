#include "culprit/core/failure.hpp"

#include <array>

namespace culprit {

std::string_view name_of(Kind kind) {
  constexpr std::array names{"crash",      "error",     "mismatch", "timeout",        "xpass",
                             "unresolved", "sanitizer", "build",    "infrastructure", "unknown"};
  return names.at(static_cast<size_t>(kind));
}

std::string tool_name(std::string_view path) {
  std::string_view name = path.substr(path.find_last_of("/\\") + 1);
  while (name.starts_with('"') || name.starts_with('\''))
    name.remove_prefix(1);
  while (name.ends_with('"') || name.ends_with('\''))
    name.remove_suffix(1);
  if (lower(name).ends_with(".exe"))
    name.remove_suffix(4);
  return lower(name) == "filecheck" ? "FileCheck" : std::string(name);
}

} // namespace culprit
