#include "command/command_reducer.hpp"

#include "command/pipeline.hpp"
#include "culprit/core/pattern.hpp"

namespace culprit::reducer {
namespace {

using Cut = std::function<Strings(const Strings &, Selection &)>;

size_t count_items(const Strings &command, const Cut &cut) {
  Selection none({});
  cut(command, none);
  return none.count();
}

void sweep(FailureJudge &judge, const std::string &text, const Cut &cut) {
  Sweep order(count_items(judge.command(), cut), false);
  while (std::optional<Range> range = order.next())
    if (Selection selection(*range); judge.try_command(cut(judge.command(), selection), text))
      order.accepted(count_items(judge.command(), cut));
}

bool is_pipeline_flag(const std::string &argument) {
  static const Pattern pipeline(R"(^--?(passes=|p=|O[0-3sz]$))");
  return matches(argument, pipeline);
}

Strings with_pipeline(Strings command, const std::string &pipeline) {
  *std::ranges::find_if(command, is_pipeline_flag) = "-passes=" + pipeline;
  return command;
}

std::string pipeline_of(const Strings &command) {
  const std::string &flag = *std::ranges::find_if(command, is_pipeline_flag);
  return flag.substr(flag.find('=') + 1);
}

Strings cut_passes(const Strings &command, Selection &selection) {
  return with_pipeline(command, without_passes(pipeline_of(command), selection));
}

/// Returns the command with its output flags replaced by `flag`, so that it prints to standard
/// output.
Strings printing(const Strings &command, const std::string &flag) {
  Strings result;
  for (size_t i = 0; i < command.size(); ++i)
    if (command[i] == "-o")
      ++i;
    else if (!command[i].starts_with("-o=") && !command[i].ends_with("-disable-output") &&
             command[i] != "-S")
      result.push_back(command[i]);
  result.push_back(flag);
  return result;
}

/// Drops the selected flags and target features. The target is kept, so that the result does not
/// depend on the host, and so are the output flags.
Strings cut_flags(const Strings &command, Selection &selection) {
  static const Pattern stays(
      R"(^--?(o(=|$)|m?triple\b|march\b|disable-output|filetype=null|passes\b|p=)|^-$|@@)");
  static const Pattern features(R"(^(--?mattr=)(.*))");
  Strings result{command.front()};
  for (size_t i = 1; i < command.size(); ++i) {
    const std::string &flag = command[i];
    std::string prefix;
    std::string list;
    if (matches(flag, features, &prefix, &list)) {
      Strings kept;
      for (std::string_view feature : split(list, ','))
        if (!selection.next())
          kept.emplace_back(feature);
      if (!kept.empty())
        result.push_back(prefix + join(kept, ","));
    } else if (!flag.starts_with('-') || matches(flag, stays) || !selection.next()) {
      result.push_back(flag);
    } else if (i + 1 < command.size() && !contains(flag, "=") && !command[i + 1].starts_with('-') &&
               !contains(command[i + 1], input_marker)) {
      ++i; // skip the flag's value too
    }
  }
  return result;
}

} // namespace

std::optional<std::string> reduce_pipeline(FailureJudge &judge, const std::string &text) {
  Strings original = judge.command();
  if (auto flag = std::ranges::find_if(
          original,
          [](const std::string &word) { return word == "-passes" || word == "--passes"; });
      flag != original.end() && flag + 1 != original.end()) {
    flag[1] = "-passes=" + flag[1];
    original.erase(flag);
  }
  if (!tool_name(original.front()).starts_with("opt") ||
      std::ranges::count_if(original, is_pipeline_flag) != 1)
    return std::nullopt;
  if (contains(pipeline_of(original), "<O") || pipeline_of(original).starts_with('-')) {
    Strings describing = printing(original, "-print-pipeline-passes");
    describing.emplace_back("-disable-output");
    std::optional<std::string> spelled_out = judge.output_of(describing, text);
    if (!spelled_out)
      return std::nullopt;
    original = with_pipeline(original, std::string(trim(*spelled_out)));
  }
  if (original != judge.command() && !judge.try_command(original, text))
    return std::nullopt;
  sweep(judge, text, cut_passes);

  std::optional<std::string> prepared;
  if (size_t count = count_items(judge.command(), cut_passes); count > 1) {
    Selection last({count - 1, count});
    Selection all_but_last({0, count - 1});
    prepared = judge.output_of(printing(cut_passes(judge.command(), last), "-S"), text);
    if (!prepared || !judge.try_command(cut_passes(judge.command(), all_but_last), *prepared))
      return std::nullopt;
  }
  std::string pass = innermost_pass(pipeline_of(judge.command()));
  for (const std::string &shorter : {pass.substr(0, pass.find('<')), pass})
    if (shorter == pipeline_of(judge.command()) ||
        judge.try_command(with_pipeline(judge.command(), shorter), prepared.value_or(text)))
      break;
  return prepared;
}

void reduce_flags(FailureJudge &judge, const std::string &text) {
  // Reduce only the flags of LLVM's own tools, because a wrapper's arguments may mean anything.
  static const Pattern llvm_tool(R"(^(llc|opt|llvm-))");
  if (matches(tool_name(judge.command().front()), llvm_tool))
    sweep(judge, text, cut_flags);
}

} // namespace culprit::reducer
