#include "web/board/mismatch.hpp"

#include "culprit/core/pattern.hpp"

namespace culprit::web {
namespace {

using Lines = std::span<const std::string>;

constexpr size_t most_lines = 40;

json::object line_of(std::string_view text, bool is_marked) {
  return {{"text", valid_utf8(text.substr(0, 500))}, {"marked", is_marked}};
}

/// The log's lines without the margin that lit's own shell gives to a command's output.
Strings without_margin(std::string_view log) {
  Strings lines;
  for (std::string_view line : lines_of(log)) {
    consume(line, "# | ");
    lines.emplace_back(line);
  }
  return lines;
}

/// The output that FileCheck has dumped, from a little before where it began to look.
json::array dumped_output(Lines lines, size_t first, size_t likeliest) {
  constexpr size_t context = 2;
  static const Pattern numbered(R"(^ *(\d{1,9}): ?(.*?) ?$)");
  json::array output;
  for (auto line = std::ranges::find(lines, "<<<<<<");
       line != lines.end() && *line != ">>>>>>" && output.size() < most_lines; ++line) {
    size_t number = 0;
    if (std::string text; matches(*line, numbered, &number, &text) && number + context >= first)
      output.emplace_back(line_of(fmt::format("{:>3}: {}", number, text), number == likeliest));
  }
  return output;
}

} // namespace

json::value mismatch_in(std::string_view log) {
  static const Pattern complaint(R"(:(\d+):\d+: error: ([\w-]+: .*))");
  static const Pattern note(R"(:(\d{1,9}):\d+: note: (scanning from here|possible intended match|)"
                            R"(found here|'next' match was here|non-matching line after))");
  Strings lines = without_margin(log);
  std::string place;
  std::string message;
  auto start = std::ranges::find_if(
      lines, [&](const std::string &line) { return matches(line, complaint, &place, &message); });
  if (std::distance(start, lines.end()) < 2)
    return nullptr;

  // Each note quotes a line of the output. The last is the closest to what went wrong.
  json::array quoted;
  size_t first = std::numeric_limits<size_t>::max();
  size_t likeliest = 0;
  bool is_guess = false;
  for (auto line = start + 1; line + 1 < lines.end() && !matches(*line, complaint); ++line)
    if (std::string what; matches(*line, note, &likeliest, &what)) {
      first = std::min(first, likeliest);
      is_guess = what == "possible intended match";
      quoted.emplace_back(line_of(fmt::format("{:>3}: {}", likeliest, *(line + 1)), false));
      if (what == "scanning from here")
        likeliest = 0;
    }
  if (quoted.empty())
    return nullptr;
  json::array dumped = dumped_output({start, lines.end()}, first, likeliest);
  json::array expected;
  expected.emplace_back(line_of(*(start + 1), true));
  return json::object{{"complaint", valid_utf8(message)},
                      {"left_title", fmt::format("Expected, by line {} of the test", place)},
                      {"left", std::move(expected)},
                      {"right_title", is_guess && !dumped.empty()
                                          ? "Actual output, with FileCheck's closest match marked"
                                          : "Actual output"},
                      {"right", dumped.empty() ? std::move(quoted) : std::move(dumped)}};
}

json::value sides_of(std::string_view diff) {
  json::array left;
  json::array right;
  for (std::string_view line : lines_of(diff)) {
    if (line.size() < 2 || line == "--- good" || line == "+++ bad")
      continue;
    std::string_view text = line.substr(2);
    if (!line.starts_with('+'))
      left.emplace_back(line_of(text, line.starts_with('-')));
    if (!line.starts_with('-'))
      right.emplace_back(line_of(text, line.starts_with('+')));
  }
  if (left.empty() && right.empty())
    return nullptr;
  return json::object{{"complaint", nullptr},
                      {"left_title", "Expected, as the good compiler prints it"},
                      {"left", std::move(left)},
                      {"right_title", "Actual output"},
                      {"right", std::move(right)}};
}

} // namespace culprit::web
