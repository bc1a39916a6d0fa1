#include "culprit/core/text.hpp"

#include <boost/nowide/utf/convert.hpp>
#include <fmt/format.h>

#include <cctype>

namespace culprit {

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n\f\v";
  size_t begin = text.find_first_not_of(blanks);
  if (begin == std::string_view::npos)
    return {};
  return text.substr(begin, text.find_last_not_of(blanks) + 1 - begin);
}

bool consume(std::string_view &text, std::string_view prefix) {
  if (!text.starts_with(prefix))
    return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines = split(text, '\n');
  if (lines.back().empty())
    lines.pop_back();
  for (std::string_view &line : lines)
    if (line.ends_with('\r'))
      line.remove_suffix(1);
  return lines;
}

std::string_view last_lines(std::string_view text, size_t count) {
  text = trim(text);
  size_t begin = text.size();
  for (; count > 0; --count) {
    begin = begin == 0 ? std::string_view::npos : text.rfind('\n', begin - 1);
    if (begin == std::string_view::npos)
      return text;
  }
  return trim(text.substr(begin));
}

std::string join(const Strings &parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t at = 0; !from.empty() && (at = text.find(from)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char &c : result)
    c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

std::string valid_utf8(std::string_view text) {
  auto is_ascii = [](unsigned char c) { return c < 0x80; };
  std::string valid;
  // Convert each run of non-ASCII bytes separately, because Boost.Nowide drops the byte that
  // follows a stray lead byte.
  for (const auto *at = text.begin(); at != text.end();) {
    const auto *begin = std::find_if_not(at, text.end(), is_ascii);
    const auto *end = std::find_if(begin, text.end(), is_ascii);
    valid.append(at, begin).append(boost::nowide::utf::convert_string<char>(begin, end));
    at = end;
  }
  return valid;
}

Strings words_of(std::string_view list) {
  Strings words;
  for (std::string_view word : split(list, ' '))
    if (!word.empty())
      words.emplace_back(word);
  return words;
}

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string shell_line(const Strings &arguments) {
  auto is_plain = [](unsigned char c) {
    return std::isalnum(c) || has(std::string_view("_-+=,./:@%"), c);
  };
  Strings words;
  for (const std::string &argument : arguments)
    if (!argument.empty() && std::ranges::all_of(argument, is_plain))
      words.push_back(argument);
    else
      words.push_back("'" + replace_all(argument, "'", R"('\'')") + "'");
  return join(words, " ");
}

} // namespace culprit
