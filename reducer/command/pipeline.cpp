#include "command/pipeline.hpp"

#include "culprit/core/text.hpp"

namespace culprit::reducer {
namespace {

/// Consumes a pass list from the front of `rest`, up to its closing parenthesis, and returns it
/// without the selected passes.
std::string filter_list(std::string_view &rest, Selection &selection) {
  Strings kept;
  do {
    std::string name(rest.substr(0, rest.find_first_of("(),")));
    rest.remove_prefix(name.size());
    if (consume(rest, "(")) {
      if (std::string inner = filter_list(rest, selection); !inner.empty())
        kept.push_back(name.append("(").append(inner).append(")"));
      consume(rest, ")");
    } else if (!name.empty() && !selection.next()) {
      kept.push_back(name);
    }
  } while (consume(rest, ","));
  return join(kept, ",");
}

} // namespace

std::string without_passes(std::string_view pipeline, Selection &selection) {
  return filter_list(pipeline, selection);
}

std::string innermost_pass(std::string_view pipeline) {
  pipeline.remove_prefix(pipeline.rfind('(') + 1);
  return std::string(pipeline.substr(0, pipeline.find(')')));
}

} // namespace culprit::reducer
