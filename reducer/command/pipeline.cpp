#include "command/pipeline.hpp"

#include "culprit/core/outputs.hpp"
#include "culprit/core/pattern.hpp"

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

bool is_pipeline_flag(const std::string &argument) {
  static const Pattern pipeline(R"(^--?(passes=|p=|O[0-3sz]$))");
  return matches(argument, pipeline);
}

} // namespace

std::string without_passes(std::string_view pipeline, Selection &selection) {
  return filter_list(pipeline, selection);
}

std::string innermost_pass(std::string_view pipeline) {
  pipeline.remove_prefix(pipeline.rfind('(') + 1);
  return std::string(pipeline.substr(0, pipeline.find(')')));
}

Strings with_spelled_out_pipeline(
    Strings command, const std::function<std::optional<std::string>(const Strings &)> &output_of) {
  auto is_separate = [](const std::string &word) {
    return word == "-passes" || word == "--passes" || word == "-p";
  };
  if (auto flag = std::ranges::find_if(command, is_separate);
      flag != command.end() && flag + 1 != command.end()) {
    flag[1] = "-passes=" + flag[1];
    command.erase(flag);
  }
  if (std::ranges::count_if(command, is_pipeline_flag) != 1)
    return {};
  if (!contains(pipeline_of(command), "<O") && !pipeline_of(command).starts_with('-'))
    return command;
  Strings describing = without_output_flags(command);
  describing.insert(describing.end(), {"-print-pipeline-passes", "-disable-output"});
  std::optional<std::string> spelled_out = output_of(describing);
  return spelled_out ? with_pipeline(command, std::string(trim(*spelled_out))) : Strings();
}

std::string pipeline_of(const Strings &command) {
  const std::string &flag = *std::ranges::find_if(command, is_pipeline_flag);
  return flag.substr(flag.find('=') + 1);
}

Strings with_pipeline(Strings command, const std::string &pipeline) {
  *std::ranges::find_if(command, is_pipeline_flag) = "-passes=" + pipeline;
  return command;
}

Strings printing_ir(const Strings &command) {
  Strings result = without_output_flags(command);
  result.emplace_back("-S");
  return result;
}

} // namespace culprit::reducer
