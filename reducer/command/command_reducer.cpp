#include "command/command_reducer.hpp"

#include "command/pipeline.hpp"
#include "culprit/core/outputs.hpp"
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

Strings cut_passes(const Strings &command, Selection &selection) {
  return with_pipeline(command, without_passes(pipeline_of(command), selection));
}

/// Drops the selected flags and target features. The target is kept, so that the result does not
/// depend on the host, and so are the output flags and those that choose a stage of llc.
Strings cut_flags(const Strings &command, Selection &selection) {
  static const Pattern stays(
      R"(^--?(o(=|$)|m?triple\b|march\b|target(=|$)|disable-output|filetype=null|passes\b|p=|x(=|$)|)"
      R"(run-pass|start-|stop-|[cS]$|cc1$|emit-|fsyntax-only|fno-crash-diagnostics)|^-$|@@)");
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
    } else if ((flag == "-mllvm" || flag == "-Xclang") && i + 1 < command.size()) {
      if (!selection.next())
        result.insert(result.end(), {flag, command[i + 1]});
      ++i;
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
  if (!tool_name(judge.command().front()).starts_with("opt"))
    return std::nullopt;
  Strings original = with_spelled_out_pipeline(
      judge.command(), [&](const Strings &command) { return judge.output_of(command, text); });
  if (original.empty())
    return std::nullopt;
  if (original != judge.command() && !judge.try_command(original, text))
    return std::nullopt;
  sweep(judge, text, cut_passes);

  std::optional<std::string> prepared;
  if (size_t count = count_items(judge.command(), cut_passes); count > 1) {
    Selection last({count - 1, count});
    Selection all_but_last({0, count - 1});
    prepared = judge.output_of(printing_ir(cut_passes(judge.command(), last)), text);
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
  if (matches(tool_name(judge.command().front()), llvm_tool) || is_c_compiler(judge.command()))
    sweep(judge, text, cut_flags);
}

} // namespace culprit::reducer
