#include "search/cost.hpp"

#include "culprit/core/text.hpp"

#include <cctype>

namespace culprit::reducer {
namespace {

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

bool starts_instruction(std::string_view line) {
  std::string_view first = line.substr(0, line.find_first_of(" \t"));
  if (first.empty() || first.ends_with(':') || contains(";#]{", first.substr(0, 1)))
    return false;
  bool is_switch_case = first.size() > 1 && first[0] == 'i' &&
                        std::isdigit(static_cast<unsigned char>(first[1])) != 0;
  return !is_switch_case && first != "to" && first != "catch" && first != "filter" &&
         first != "cleanup";
}

size_t placeholders_in(std::string_view line) {
  bool chooses = line.starts_with("br i1 ") || line.starts_with("switch ");
  size_t count = chooses && !contains(line.substr(0, line.find(',')), "%") ? 1 : 0;
  for (std::string_view word : {" undef", " poison", " null"})
    for (size_t at = 0; (at = line.find(word, at)) != std::string_view::npos;) {
      at += word.size();
      count += at == line.size() || !is_word_character(line[at]) ? 1 : 0;
    }
  return count;
}

} // namespace

Cost cost_of(std::string_view text) {
  Cost cost{.bytes = text.size()};
  bool in_body = false;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    line = trim(line);
    if (line.starts_with("define ")) {
      in_body = !line.ends_with('}');
      cost.instructions += in_body ? 0 : 1;
    } else if (line.starts_with('}')) {
      in_body = false;
    } else if (in_body && starts_instruction(line)) {
      ++cost.instructions;
      cost.clutter += placeholders_in(line);
    }
  }
  return cost;
}

} // namespace culprit::reducer
