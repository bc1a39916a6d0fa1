// Every line of a log passes through here, so prefixes are matched by hand and not by patterns.
#include "reports/transit/transit.hpp"

#include "culprit/core/pattern.hpp"
#include "culprit/core/text.hpp"

namespace culprit::reports {
namespace {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
constexpr std::string_view annotation = "##[error]"; // GitHub Actions
constexpr std::string_view nul("\0", 1);
constexpr std::string_view no_break_space = "\xc2\xa0";
/// FileCheck ends its input dump with this line, which must not be stripped as mail quoting.
constexpr std::string_view end_of_dump = ">>>>>>";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_blank(char c) { return c == ' ' || c == '\t'; }
bool is_name(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '-' || c == '_' ||
         c == '.' || c == '+';
}

template <typename Predicate> size_t skip(std::string_view &text, const Predicate &predicate) {
  size_t count = 0;
  while (count < text.size() && predicate(text[count]))
    ++count;
  text.remove_prefix(count);
  return count;
}

/// Like `consume`, where `0` stands for any digit.
bool consume_shape(std::string_view &text, std::string_view shape) {
  auto fits = [](char wanted, char c) { return wanted == '0' ? is_digit(c) : wanted == c; };
  if (text.size() < shape.size() || !std::equal(shape.begin(), shape.end(), text.begin(), fits))
    return false;
  text.remove_prefix(shape.size());
  return true;
}

/// Consumes a timestamp such as `2025-01-31T12:00:00.123Z` or `[12:00:00]`.
bool consume_timestamp(std::string_view &line) {
  if (line.empty() || (line.front() != '[' && !is_digit(line.front())))
    return false;
  std::string_view rest = line;
  bool bracketed = consume(rest, "[");
  if (consume_shape(rest, "0000-00-00") && !consume(rest, "T"))
    consume(rest, " ");
  if (!consume_shape(rest, "00:00:00"))
    return false;
  if (consume(rest, ".") || consume(rest, ","))
    skip(rest, is_digit);
  for (std::string_view zone : {"Z", "+00:00", "-00:00", "+0000", "-0000", " UTC"})
    if (consume_shape(rest, zone))
      break;
  if ((bracketed && !consume(rest, "]")) || !(rest.empty() || is_blank(rest.front())))
    return false;
  line = rest;
  return true;
}

/// Consumes a quoting prefix: `>`, or a label such as Nix's `llvm>`.
bool consume_quotation(std::string_view &line) {
  std::string_view rest = line;
  bool labelled = skip(rest, is_name) > 0;
  if (skip(rest, [](char c) { return c == '>'; }) == 0 ||
      (labelled && !rest.empty() && !is_blank(rest.front())))
    return false;
  line = rest;
  return true;
}

/// `gh run view --log` puts the job and the step before the timestamp.
void consume_job_and_step(std::string_view &line) {
  size_t first = line.find('\t');
  size_t second = first == std::string_view::npos ? first : line.find('\t', first + 1);
  if (second == std::string_view::npos)
    return;
  std::string_view rest = line.substr(second + 1);
  consume(rest, byte_order_mark);
  if (std::string_view date = rest; consume_shape(date, "0000-00-00T"))
    line = rest;
}

void remove_escapes(std::string_view line, std::string &result) {
  result.clear();
  for (size_t at = 0; (at = line.find('\x1b')) != std::string_view::npos;) {
    result.append(line.substr(0, at));
    line.remove_prefix(at + 1);
    if (consume(line, "]") || consume(line, "_")) { // a title, a link or Buildkite's timestamp
      skip(line, [](char c) { return c != '\a' && c != '\x1b'; });
      consume(line, "\a");
      continue;
    }
    consume(line, "[");
    skip(line, [](char c) { return c >= ' ' && c < '@'; });
    line.remove_prefix(line.empty() ? 0 : 1);
  }
  result.append(line);
}

} // namespace

std::string_view undecorated(std::string_view line, std::string &scratch) {
  if (contains(line, "\x1b")) {
    remove_escapes(line, scratch);
    line = scratch;
  }
  if (contains(line, no_break_space))
    line = scratch = replace_all(line, no_break_space, " ");
  // A log that was truncated while it was being written contains a run of NUL bytes.
  if (contains(line, nul))
    line = scratch = replace_all(line, nul, "");
  consume_job_and_step(line);
  // This also strips lld's own `>>> ` prefix. That is harmless, because nothing is read from those
  // lines.
  for (std::string_view rest = line;; line = rest) {
    skip(rest, is_blank);
    if (rest.starts_with(byte_order_mark) || rest.starts_with(annotation)) {
      rest.remove_prefix(rest.starts_with(annotation) ? annotation.size() : byte_order_mark.size());
      continue;
    }
    if (!consume_timestamp(rest) && !consume_quotation(rest))
      return line;
    if (rest.empty() && line.ends_with(end_of_dump))
      return end_of_dump;
    consume(rest, " ");
  }
}

std::string with_at_signs(std::string_view line) {
  static const Pattern before_symbol(R"(( '|\(|\S ) at ([\w."$]))");
  static const Pattern before_specifier(
      R"( at ((?:progbits|nobits|PLT|plt|GOT[A-Z]*|[A-Z]*TPOFF|TLS[A-Z]+|rel32|abs32)\b))");
  return rewritten(rewritten(std::string(line), before_symbol, R"(\1@\2)"), before_specifier,
                   R"(@\1)");
}

} // namespace culprit::reports
