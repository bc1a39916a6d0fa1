#include "reports/damage.hpp"

#include "culprit/core/error.hpp"
#include "culprit/core/pattern.hpp"
#include "culprit/core/text.hpp"

#define ZLIB_CONST
#include <zlib.h>

namespace culprit::testing {
namespace {

std::string one_of(const Strings &choices, Random &random) {
  return choices[random() % choices.size()];
}

/// Applies `change` to each line without its line break.
template <typename Change> std::string each_line(const std::string &text, const Change &change) {
  std::string result;
  for (size_t begin = 0; begin < text.size();) {
    size_t end = std::min(text.find_first_of("\r\n", begin), text.size());
    size_t next = text.compare(end, 2, "\r\n") == 0 ? end + 2 : end + 1;
    result += change(text.substr(begin, end - begin)) + text.substr(end, next - end);
    begin = next;
  }
  return result;
}

std::string prefixed(const std::string &text, const std::string &prefix) {
  return each_line(text, [&](const std::string &line) { return prefix + line; });
}

std::string quoted(const std::string &text, Random &random) {
  std::string prefix;
  std::string mark = one_of({"> ", ">"}, random);
  for (size_t depth = 1 + random() % 9; depth > 0; --depth)
    prefix += mark;
  return prefixed(text, std::string(trim(prefix)) + " ");
}

std::string timestamped(const std::string &text, Random &random) {
  return prefixed(text, one_of({"2025-03-04T05:06:07.1234567Z ", "[2025-03-04T05:06:07Z] ",
                                "[05:06:07] ", "2025-03-04 05:06:07,890 ", "05:06:07 "},
                               random));
}

std::string coloured(const std::string &text, Random &random) {
  return each_line(text, [&](std::string line) {
    // Tools colour whole words.
    size_t word = line.empty() ? std::string::npos : line.find(' ', random() % line.size());
    if (word != std::string::npos)
      line.insert(word, "\x1b[0;1;31m");
    return "\x1b[1m" + line + "\x1b[0m\x1b[K";
  });
}

std::string without_blank_lines(const std::string &text, Random & /*random*/) {
  static const Pattern blank_lines(R"((\r?\n)(?:\r?\n)+)");
  return rewritten(text, blank_lines, R"(\1)");
}

std::string without_summary_tags(const std::string &text, Random & /*random*/) {
  static const Pattern tags("</?(?:summary|details)>");
  return rewritten(text, tags, "");
}

std::string archived(const std::string &text, Random &random) {
  static const Pattern address(R"(([-+,.\w])@([-+.\w]))");
  std::string result = rewritten(text, address, R"(\1 at \2)");
  return random() % 2 == 0 ? result : replace_all(result, "'@", "' at ");
}

std::string split_at_4096(const std::string &text, Random & /*random*/) {
  return each_line(text, [](std::string line) {
    for (size_t at = 4096; at < line.size(); at += 4097)
      line.insert(at, "\n");
    return line;
  });
}

std::string with_invalid_utf8(const std::string &text, Random &random) {
  std::string bytes = one_of({"\xff\xfe", "\xe9", "\xc3", "\xed\xa0\x80"}, random);
  return bytes + "\n" + replace_all(text, "backtrace", "back" + bytes + "trace");
}

/// The fixtures are ASCII, so any other byte comes from other damage, and is taken as Latin-1.
std::string utf16(const std::string &text, Random &random) {
  bool little_endian = random() % 2 == 0;
  std::string_view rest = text;
  consume(rest, "\xef\xbb\xbf");
  std::string result = little_endian ? "\xff\xfe" : "\xfe\xff";
  for (char c : rest) {
    result += little_endian ? c : '\0';
    result += little_endian ? '\0' : c;
  }
  return result;
}

auto replacing(const std::string &from, const Strings &to) {
  return [=](const std::string &text, Random &random) {
    return replace_all(text, from, one_of(to, random));
  };
}

auto prefixing(const Strings &prefixes) {
  return [=](const std::string &text, Random &random) {
    return prefixed(text, one_of(prefixes, random));
  };
}

} // namespace

std::string gzipped(std::string_view bytes) {
  z_stream stream{};
  deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  std::string result(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef *>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef *>(result.data());
  stream.avail_out = static_cast<uInt>(result.size());
  int status = deflate(&stream, Z_FINISH);
  result.resize(stream.total_out);
  deflateEnd(&stream);
  if (status != Z_STREAM_END)
    throw Error("zlib could not compress the text");
  return result;
}

const std::vector<Damage> &all_damage() {
  using enum Damage::Level;
  static const std::vector<Damage> damage{
      {"CRLF", text, replacing("\n", {"\r\n"})},
      {"quotation", text, quoted},
      {"line prefix", text, prefixing({"llvm> ", "llvm-22.1.0> "})},
      {"timestamps", text, timestamped},
      {"colour", text, coloured},
      {"tabs to spaces", text, replacing("\t", {" ", "    "})},
      {"lost blank lines", text, without_blank_lines},
      {"lost tags", text, without_summary_tags},
      {"mail archive", text, archived},
      {"split lines", text, split_at_4096},
      {"invalid UTF-8", text, with_invalid_utf8},
      {"NUL bytes", text,
       [](const std::string &bytes, Random &) {
         return replace_all(bytes, "\nLLVM", "\n" + std::string(7, '\0') + "LLVM");
       }},
      {"byte order mark", marking,
       [](const std::string &bytes, Random &) { return "\xef\xbb\xbf" + bytes; }},
      {"UTF-16", encoding, utf16},
      {"gzip", packing, [](const std::string &bytes, Random &) { return gzipped(bytes); }},
  };
  return damage;
}

} // namespace culprit::testing
