#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace culprit {

using Strings = std::vector<std::string>;

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

template <typename Range, typename Value> bool has(const Range &range, const Value &value) {
  return std::find(range.begin(), range.end(), value) != range.end();
}

/// Adds those of `more` that `all` lacks, and returns whether there were any.
inline bool add_new(Strings &all, const Strings &more) {
  size_t before = all.size();
  for (const std::string &item : more)
    if (!has(all, item))
      all.push_back(item);
  return all.size() > before;
}

std::string_view trim(std::string_view text);
/// Removes `prefix` from `text`, if it is there.
bool consume(std::string_view &text, std::string_view prefix);
std::vector<std::string_view> split(std::string_view text, char separator);
/// The words of a list that has spaces between them.
Strings words_of(std::string_view list);
/// The lines of `text`, without their LF or CRLF.
std::vector<std::string_view> lines_of(std::string_view text);
/// The last `count` lines of `text`.
std::string_view last_lines(std::string_view text, size_t count);
std::string join(const Strings &parts, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
std::string lower(std::string_view text);
/// `text` with U+FFFD in place of whatever is not UTF-8.
std::string valid_utf8(std::string_view text);
/// "1 build", "2 builds".
std::string counted(size_t count, std::string_view noun);
/// An argument list as a person would type it into a POSIX shell.
std::string shell_line(const Strings &arguments);

/// Builds a visitor for `std::visit` from lambdas.
template <typename... Cases> struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <typename... Cases> Overloaded(Cases...) -> Overloaded<Cases...>;

} // namespace culprit
