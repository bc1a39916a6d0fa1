#include "source/tokens.hpp"

#include "culprit/core/pattern.hpp"
#include "culprit/core/text.hpp"

#include <array>
#include <cctype>

namespace culprit::reducer::source {
namespace {

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$' || c < 0;
}

/// The length of `text` up to the end of the first `closer` from `from` on; a backslash hides one.
size_t length_up_to(std::string_view text, size_t from, char closer) {
  for (size_t at = from; at < text.size(); ++at)
    if (text[at] == '\\')
      ++at;
    else if (text[at] == closer || text[at] == '\n')
      return text[at] == '\n' ? at : at + 1;
  return text.size();
}

size_t token_length(std::string_view text, bool starts_line) {
  static constexpr std::array<std::string_view, 18> pairs{"::", "->", "++", "--", "&&", "||",
                                                          "==", "!=", "<=", ">=", "+=", "-=",
                                                          "*=", "/=", "|=", "&=", "^=", "<<"};
  auto through = [&](std::string_view closer, size_t from) {
    size_t at = text.find(closer, from);
    return at == std::string_view::npos ? text.size() : at + closer.size();
  };
  if (text.starts_with("//") || (starts_line && text.front() == '#'))
    return length_up_to(text, 1, '\n');
  if (text.starts_with("/*"))
    return through("*/", 2);
  if (text.front() == '"' || text.front() == '\'')
    return length_up_to(text, 1, text.front());
  bool is_number = std::isdigit(static_cast<unsigned char>(text.front())) != 0;
  size_t end = 0;
  while (end < text.size() &&
         (is_word_character(text[end]) || (is_number && (text[end] == '.' || text[end] == '\''))))
    ++end;
  if (end > 0 && text[end - 1] == 'R' && text.substr(end).starts_with('"')) {
    std::string_view delimiter = text.substr(end + 1, 16);
    return through(")" + std::string(delimiter.substr(0, delimiter.find('('))) + '"', end);
  }
  if (end > 0)
    return end;
  if (text.starts_with("..."))
    return 3;
  return has(pairs, text.substr(0, 2)) ? 2 : 1;
}

} // namespace

Tokens::Tokens(std::string_view text) : text_(text) {
  std::vector<size_t> open;
  for (bool starts_line = true; !text.empty();) {
    if (std::isspace(static_cast<unsigned char>(text.front())) != 0) {
      starts_line = starts_line || text.front() == '\n';
      text.remove_prefix(1);
      continue;
    }
    std::string_view token = text.substr(0, token_length(text, starts_line));
    text.remove_prefix(token.size());
    starts_line = false;
    tokens_.push_back(token);
    after_.push_back(tokens_.size());
    if (token == "(" || token == "[" || token == "{") {
      open.push_back(tokens_.size() - 1);
    } else if (!open.empty() && (token == ")" || token == "]" || token == "}")) {
      after_[open.back()] = tokens_.size();
      open.pop_back();
    }
  }
}

bool Tokens::is_name(size_t at) const {
  return at < size() && is_word_character(tokens_[at].front()) &&
         std::isdigit(static_cast<unsigned char>(tokens_[at].front())) == 0;
}

std::vector<Range> Tokens::statements(Range range) const {
  static constexpr std::array declares_data{"struct", "class", "union", "enum", "=", "return"};
  static constexpr std::array goes_on{";", ",", "else", "catch", "(", ")", "{"};
  std::vector<Range> result;
  // Braces end a function or a block, but not a type or an initializer.
  bool ends_at_brace = true;
  for (size_t begin = range.begin, at = begin; at < range.end;) {
    std::string_view token = tokens_[at];
    size_t next = std::min(after_[at], range.end);
    if (has(declares_data, token) || token == "do")
      ends_at_brace = false;
    else if (token == "(" && !(*this)[at - 1].starts_with("__") && (*this)[at - 1] != "alignas")
      ends_at_brace = true;
    bool stands_alone = at == begin && (token.starts_with('#') || token.starts_with("//") ||
                                        token.starts_with("/*"));
    if (stands_alone || next == range.end || (token == ";" && (*this)[next] != "else") ||
        (token == "{" && ends_at_brace && !has(goes_on, (*this)[next]))) {
      result.push_back({begin, next});
      begin = next;
      ends_at_brace = true;
    }
    at = next;
  }
  return result;
}

std::string Tokens::edited(std::vector<Edit> edits) const {
  static const Pattern blank_lines(R"(\A\s*\n|(\n)\s*\n)");
  std::ranges::stable_sort(edits, {}, [](const Edit &edit) { return edit.tokens.begin; });
  std::string result;
  const char *copied = text_.data();
  for (const auto &[range, replacement] : edits) {
    if (range.size() == 0 || tokens_[range.begin].data() < copied)
      continue;
    result.append(copied, static_cast<size_t>(tokens_[range.begin].data() - copied));
    copied = tokens_[range.end - 1].data() + tokens_[range.end - 1].size();
    std::string_view rest(copied, text_.data() + text_.size());
    // The space before the edit goes where the text after it brings its own, or needs none.
    if (replacement.empty() && !rest.empty() && contains(" ;,)\n", rest.substr(0, 1)))
      while (result.ends_with(' ') &&
             (rest.front() != ' ' || !trim(result.substr(result.rfind('\n') + 1)).empty()))
        result.pop_back();
    if (!result.empty() && is_word_character(result.back()) && !rest.empty() &&
        is_word_character(replacement.empty() ? rest.front() : replacement.front()))
      result += ' ';
    result += replacement;
  }
  result.append(copied, text_.data() + text_.size());
  return rewritten(result, blank_lines, R"(\1)");
}

} // namespace culprit::reducer::source
