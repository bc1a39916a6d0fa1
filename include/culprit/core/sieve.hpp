// Tests that keep most lines of a log away from a pattern.
#pragma once

#include <string_view>

namespace culprit {

/// With literals, most texts cost one comparison of a character for each.
template <typename... Starts> bool starts_with_any(std::string_view text, const Starts &...starts) {
  return !text.empty() && ((text[0] == starts[0] && text.starts_with(starts)) || ...);
}

/// Whether `test` holds for what follows any `: ` in `line`.
template <typename Test> bool any_clause(std::string_view line, const Test &test) {
  for (size_t at = 0; (at = line.find(':', at)) != std::string_view::npos; ++at)
    if (line.substr(at + 1).starts_with(' ') && test(line.substr(at + 2)))
      return true;
  return false;
}

} // namespace culprit
