#pragma once

#include <re2/re2.h>

#include <string>
#include <string_view>
#include <vector>

namespace culprit {

/// A regular expression over bytes, since logs and tests need not be UTF-8. Matching takes linear
/// time whatever the text.
struct Pattern : RE2 {
  explicit Pattern(const std::string &text) : RE2(text, bytewise()) {}

private:
  static Options bytewise() {
    Options result(RE2::Latin1);
    result.set_log_errors(false);
    return result;
  }
};

inline re2::StringPiece piece(std::string_view text) { return {text.data(), text.size()}; }

/// Whether `pattern` occurs in `text`; if so, its groups are stored in `captures`.
template <typename... Captures>
bool matches(std::string_view text, const Pattern &pattern, Captures *...captures) {
  return RE2::PartialMatch(piece(text), pattern, captures...);
}

/// The pattern's one group in each of its matches.
inline std::vector<std::string> all_matches(std::string_view text, const Pattern &pattern) {
  std::vector<std::string> found;
  re2::StringPiece rest = piece(text);
  for (std::string match; RE2::FindAndConsume(&rest, pattern, &match);)
    found.push_back(match);
  return found;
}

/// `text` with every match rewritten; `\1` in `rewrite` is the first group.
inline std::string rewritten(std::string text, const Pattern &pattern, std::string_view rewrite) {
  RE2::GlobalReplace(&text, pattern, piece(rewrite));
  return text;
}

} // namespace culprit
