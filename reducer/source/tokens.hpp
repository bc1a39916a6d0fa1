// C and C++ split into tokens, brackets and statements. It takes any text, and knows no more of the
// grammar than that.
#pragma once

#include "search/sweep.hpp"

#include <string>
#include <string_view>

namespace culprit::reducer::source {

/// Tokens from `begin` up to `end`, and the text to put in their place.
struct Edit {
  Range tokens;
  std::string_view replacement;
};

/// It points into the text, which has to outlive it. A comment or a directive is one token.
class Tokens {
public:
  explicit Tokens(std::string_view text);

  size_t size() const { return tokens_.size(); }
  /// Empty past either end.
  std::string_view operator[](size_t at) const { return at < size() ? tokens_[at] : ""; }
  /// The index after the token at `at`, or after the whole group if that token opens one.
  size_t after(size_t at) const { return after_[at]; }
  bool opens_group(size_t at) const { return after_[at] > at + 1; }
  /// The tokens between the brackets that open at `at`.
  Range inside(size_t at) const { return {at + 1, after_[at] - 1}; }
  bool is_name(size_t at) const;
  /// The declarations or statements in a file or between braces.
  std::vector<Range> statements(Range range) const;
  /// Of two edits that overlap, the one that begins first is made.
  std::string edited(std::vector<Edit> edits) const;

private:
  std::string_view text_;
  std::vector<std::string_view> tokens_;
  std::vector<size_t> after_;
};

} // namespace culprit::reducer::source
