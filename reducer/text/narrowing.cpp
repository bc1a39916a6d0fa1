#include "text/narrowing.hpp"

#include "culprit/core/pattern.hpp"
#include "text/syntax.hpp"

#include <fmt/core.h>

namespace culprit::reducer {
namespace {

using text::Tokens;

/// The numbers that the pattern's one group takes in `text`, the largest first.
std::set<size_t, std::greater<>> numbers_in(std::string_view text, const Pattern &pattern) {
  std::set<size_t, std::greater<>> numbers;
  for (const std::string &number : all_matches(text, pattern))
    numbers.insert(std::stoul(number));
  return numbers;
}

/// Narrows the vector type or constant that opens at `open`, if it has `from` lanes.
void narrow_group(text::Document &document, Tokens &line, size_t open, size_t from, size_t to) {
  size_t end = text::skip_group(line, open);
  std::vector<text::TokenRange> lanes = text::list_at(line, open);
  bool is_scalable = line[open + 1] == "vscale";
  size_t count = open + (is_scalable ? 3 : 1);
  if (count + 3 < end && line[count] == std::to_string(from) && line[count + 1] == "x") {
    if (to == 1 && !is_scalable)
      text::replace(line, {open, end}, text::slice(line, {count + 2, end - 1}));
    else
      line[count].text = document.own(std::to_string(to));
  } else if (lanes.size() == from && to == 1) {
    text::replace(line, {open, end}, {line[lanes.front().end - 1]});
  } else if (lanes.size() == from) {
    text::replace(line, {lanes[to - 1].end, end - 1}, {});
  }
}

std::string with_lanes(const std::string &module, size_t from, size_t to) {
  text::Document document(module);
  for (text::Entity &entity : document.entities)
    text::for_each_line(entity, [&](Tokens &line) {
      for (size_t at = line.size(); at-- > 0;)
        if (line[at] == "<" && at + 2 < line.size())
          narrow_group(document, line, at, from, to);
    });
  // The name of an intrinsic spells out its types.
  std::string result = rewritten(document.print(), Pattern(fmt::format(R"(\.v{}([a-z]+\d))", from)),
                                 to == 1 ? R"(.\1)" : fmt::format(R"(.v{}\1)", to));
  result = rewritten(result, Pattern(fmt::format(R"(\.nxv{}([a-z]+\d))", from)),
                     fmt::format(R"(.nxv{}\1)", to));
  static const Pattern scalar_splat(R"((\w) splat \(\w+ ([^()]*)\))");
  return to == 1 ? rewritten(result, scalar_splat, R"(\1 \2)") : result;
}

} // namespace

void narrow_vectors(Engine &engine) {
  static const Pattern vector(R"(<(?:vscale x )?(\d{1,9}) x )");
  for (size_t from : numbers_in(engine.text(), vector))
    for (size_t to = 1; to < from; to *= 2)
      if (engine.try_detour(with_lanes(engine.text(), from, to)))
        break;
}

void narrow_integers(Engine &engine) {
  static const Pattern integer(R"([ (<\[]i(\d{1,9})\b)");
  for (size_t from : numbers_in(engine.text(), integer)) {
    Pattern type(fmt::format(R"(([ (<\[.]|\.(?:nx)?v\d+)i{}\b)", from));
    for (size_t to = 8; to < from; to *= 2)
      if (engine.try_detour(rewritten(engine.text(), type, fmt::format(R"(\1i{})", to))))
        break;
  }
}

} // namespace culprit::reducer
