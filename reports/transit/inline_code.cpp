// People paste a line of a log, or several, between single backticks.
#include "reports/transit/transit.hpp"

#include "culprit/core/text.hpp"

namespace culprit::reports {

Line InlineCode::unmarked(Line line) {
  std::string_view text = line.text;
  if (!is_open_ && !text.starts_with('`'))
    return line;
  size_t opening = text.find_first_not_of('`');
  if (opening == std::string_view::npos ||
      text.starts_with("`-")) // A branch of Clang's dump of a syntax tree begins so.
    return line;
  std::string_view rest = text.substr(opening);
  if (rest.ends_with("`.") || rest.ends_with("`,"))
    rest.remove_suffix(1);
  bool closes = rest.ends_with('`');
  // This leaves a code block's fence, and prose that only begins with a quoted word.
  if (!closes && opening > 0 && (opening > 1 || contains(rest, "`")))
    return line;
  if (opening == 0 && (!closes || std::ranges::count(rest, '`') % 2 == 0))
    return line;
  is_open_ = !closes;
  rest = trim(rest.substr(0, rest.find_last_not_of('`') + 1));
  return rest.empty() ? line : Line{rest, line.whole || closes};
}

} // namespace culprit::reports
