// IR of any release, split by its structure alone: entities, blocks, instructions and tokens. It
// takes any text, and knows no more of the grammar than brackets, sigils and a few keywords.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace culprit::reducer::text {

struct Token {
  enum class Gap : std::uint8_t { none, space, line };
  std::string_view text;
  Gap gap = Gap::space; ///< before it

  bool operator==(std::string_view other) const { return text == other; }
  bool is_local() const { return text.size() > 1 && text.front() == '%'; }
  bool is_global() const { return text.size() > 1 && text.front() == '@'; }
};
using Tokens = std::vector<Token>;

struct Block {
  std::string_view label; ///< with `%`; empty if it has none
  std::vector<Tokens> instructions;
};

struct Entity {
  Tokens head; ///< all of it, or a definition up to its body
  std::vector<Block> blocks;
  std::string_view source; ///< as it was written, with the comments before it

  bool is_definition() const { return !blocks.empty(); }
  /// Such as `@f`, `%struct.s`, `#0`, `!3` or `$c`; empty if it has none.
  std::string_view name() const;
};

/// Tokens point into the text that was split, which has to outlive the document and its copies.
class Document {
public:
  explicit Document(std::string_view text);

  std::vector<Entity> entities;

  /// Stores `text` for the lifetime of this document, and returns a view of it.
  std::string_view own(std::string text);
  Tokens tokens_of(std::string text);
  /// Prints the document, without comments.
  std::string print() const;

private:
  std::vector<std::shared_ptr<const std::string>> owned_;
};

Tokens tokenize(std::string_view text);
std::string spell(const Tokens &tokens);
/// The index after the bracket that closes the one at `open`, or the end.
size_t skip_group(const Tokens &tokens, size_t open);
bool opens_group(const Token &token);

} // namespace culprit::reducer::text
