#include "triage/markdown.hpp"

#include "culprit/core/pattern.hpp"
#include "culprit/core/text.hpp"

#include <fmt/core.h>

#include <cctype>

namespace culprit::triage {
namespace {

constexpr size_t max_inline_bytes = 1000;

std::string one_line(std::string_view text) {
  std::string line(text.substr(0, max_inline_bytes));
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, ' ');
  return text.size() > max_inline_bytes ? line + " ..." : line;
}

/// More backticks than `text` has in a row anywhere.
std::string fence_for(std::string_view text, size_t at_least) {
  size_t run = 0;
  for (char c : text) {
    run = c == '`' ? run + 1 : 0;
    at_least = std::max(at_least, run + 1);
  }
  return std::string(at_least, '`');
}

} // namespace

std::string escaped(std::string_view text) {
  std::string result;
  for (char c : one_line(text)) {
    bool inside_word =
        !result.empty() && std::isalnum(static_cast<unsigned char>(result.back())) != 0;
    if (contains("\\`*[]<>|&~$", {&c, 1}) || (c == '_' && !inside_word))
      result += '\\';
    result += c;
    // GitHub finds mentions after escapes are undone, so only a zero-width space stops one.
    if (c == '@')
      result += "\u200b";
  }
  return result;
}

std::string code_span(std::string_view text) {
  std::string line = one_line(text);
  std::string fence = fence_for(line, 1);
  return fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 || line.empty() ? " " : "", line);
}

std::string hyperlink(std::string_view text, std::string_view url) {
  static const Pattern plain(R"(^https?://[\w.:-]+(/[\w.~%/#?&=+:-]{0,500})?$)");
  return matches(url, plain) ? fmt::format("[{}]({})", escaped(text), url) : "";
}

std::string code_block(std::string_view text, std::string_view language, size_t max_bytes) {
  std::string body(text.substr(0, max_bytes));
  if (text.size() > max_bytes)
    body = body.substr(0, body.rfind('\n')) + "\n[cut]";
  if (!body.ends_with('\n'))
    body += '\n';
  return fmt::format("{0}{1}\n{2}{0}\n", fence_for(body, 3), language, body);
}

} // namespace culprit::triage
