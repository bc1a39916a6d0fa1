#include "judges/difference.hpp"

#include "culprit/core/pattern.hpp"
#include "language.hpp"

#include <iterator>

namespace culprit::reducer {
namespace {

/// Longer outputs are truncated: the diff takes quadratic time, and nobody would read more.
constexpr size_t max_diff_lines = 2000;

/// Returns the output's lines without comments. Unless `directives` is set, only instructions are
/// kept.
Strings significant_lines(std::string_view output, bool directives) {
  static const Pattern comment(R"((^|\s)(#|@|;|//)+(\s.*|$)|^\s*(#|;|//).*)");
  static const Pattern blanks(R"(\s+)");
  static const Pattern incidental(R"(^(\.file|\.ident|source_filename)\b)");
  Strings lines;
  bool is_mir = holds_mir(output);
  bool in_body = false;
  for (std::string_view raw : lines_of(output)) {
    if (!raw.empty() && raw.front() != ' ')
      in_body = raw.starts_with("body:");
    std::string line(trim(rewritten(rewritten(std::string(raw), comment, ""), blanks, " ")));
    bool is_instruction = raw.find_first_of(" \t") == 0 && !line.starts_with('.');
    if (is_mir)
      is_instruction = in_body && raw.starts_with("    ") && !line.starts_with("liveins:") &&
                       !line.starts_with("successors:");
    if (!line.empty() && !matches(line, incidental) && (directives || is_instruction))
      lines.push_back(line);
  }
  return lines;
}

/// Returns the lines to compare. Directives are included only if the instructions are identical.
std::pair<Strings, Strings> comparable(std::string_view good, std::string_view bad) {
  std::pair lines(significant_lines(good, false), significant_lines(bad, false));
  return lines.first != lines.second
             ? lines
             : std::pair(significant_lines(good, true), significant_lines(bad, true));
}

std::string opcode_of(std::string_view line) {
  static const Pattern results(R"(^((?:[a-z-]+ )*[%$][^="]* = ))");
  if (std::string defined; matches(line, results, &defined))
    line.remove_prefix(defined.size());
  return std::string(line.substr(0, line.find(' ')));
}

std::set<std::string> surplus(const Strings &lines, const Strings &others) {
  std::multiset<std::string> ours;
  std::multiset<std::string> theirs;
  std::ranges::transform(lines, std::inserter(ours, ours.end()), opcode_of);
  std::ranges::transform(others, std::inserter(theirs, theirs.end()), opcode_of);
  std::set<std::string> result;
  std::ranges::set_difference(ours, theirs, std::inserter(result, result.end()));
  return result;
}

} // namespace

Difference Difference::between(std::string_view good, std::string_view bad) {
  auto [before, after] = comparable(good, bad);
  Difference result{surplus(before, after), surplus(after, before)};
  // The outputs have the same opcodes, and so the same length.
  if (result.empty())
    for (size_t i = 0; i < before.size(); ++i)
      if (before[i] != after[i])
        result.changed.insert({opcode_of(before[i]), opcode_of(after[i])});
  return result;
}

bool Difference::is_part_of(const Difference &whole) const {
  auto within = [](const std::set<std::string> &part, const std::set<std::string> &all) {
    return part.empty() == all.empty() && std::ranges::includes(all, part);
  };
  return within(lost, whole.lost) && within(gained, whole.gained) && within(changed, whole.changed);
}

std::string diff(std::string_view good, std::string_view bad) {
  auto [before, after] = comparable(good, bad);
  before.resize(std::min(before.size(), max_diff_lines));
  after.resize(std::min(after.size(), max_diff_lines));
  // `common[i][j]` is the length of the longest common subsequence of the suffixes at i and j.
  std::vector common(before.size() + 1, std::vector<unsigned>(after.size() + 1));
  for (size_t i = before.size(); i-- > 0;)
    for (size_t j = after.size(); j-- > 0;)
      common[i][j] = before[i] == after[j] ? common[i + 1][j + 1] + 1
                                           : std::max(common[i + 1][j], common[i][j + 1]);
  std::string text = "--- good\n+++ bad\n";
  for (size_t i = 0, j = 0; i < before.size() || j < after.size(); text += '\n') {
    if (i < before.size() && j < after.size() && before[i] == after[j]) {
      text += "  " + before[i++];
      ++j;
    } else if (j == after.size() || (i < before.size() && common[i + 1][j] >= common[i][j + 1])) {
      text += "- " + before[i++];
    } else {
      text += "+ " + after[j++];
    }
  }
  return text;
}

} // namespace culprit::reducer
