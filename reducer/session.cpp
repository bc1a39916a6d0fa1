#include "session.hpp"

#include "culprit/core/error.hpp"
#include "culprit/core/pattern.hpp"
#include "ir/module.hpp"

namespace culprit::reducer {

void Session::save(const std::string &text, const std::string &header) {
  std::optional<std::string> bitcode =
      request.output.extension() == ".bc" ? to_bitcode(text) : std::nullopt;
  std::string data = bitcode.value_or(header + text);
  replace_file(request.output, data);
  result.after = {cost_of(text).instructions, data.size()};
  if (request.on_best)
    request.on_best(result.after);
}

Engine Session::start(const std::string &text, Judge &judge) {
  save(text);
  if (result.before.bytes == 0)
    result.before = {result.after.instructions, text.size()};
  return {text, judge, jobs, [this](const std::string &best) { save(best); }, progress};
}

fs::path Session::find_tool(const std::string &name) const {
  if (auto given = request.tools.find(name); given != request.tools.end())
    return given->second;
  // A command given by the user is looked up on the PATH first, as a shell would.
  std::optional<fs::path> found = find_program(name);
  if ((!found || request.command.empty()) && !contains(name, "/") &&
      is_program(request.installed_llvm / name))
    return fs::absolute(request.installed_llvm / name);
  if (!found)
    throw Error(
        "the tool '{}' is missing: it is neither on the PATH nor in {}; install it, or give "
        "its full path",
        name, request.installed_llvm.string());
  return *found;
}

Toolbox Session::find_tools(const lit::Test &test) const {
  Toolbox tools;
  for (const std::string &name : test.tools())
    tools[name] = find_tool(name);
  return tools;
}

fs::path Session::good_tool(const std::string &name) const {
  auto twin = request.good_tools.find(name);
  return twin != request.good_tools.end() && twin->second != find_tool(name) ? twin->second
                                                                             : request.good;
}

Clues clues_for(const Failure &failure, const Strings &command) {
  static const Pattern names_target(R"((^| )--?m?triple[= ])");
  return {failure, !tool_name(command.front()).starts_with("opt") &&
                       !matches(join(command, " "), names_target)};
}

std::string run_line_for(const Strings &command) {
  // Drop the version suffix: a test calls `llc-22` just `llc`.
  static const Pattern version(R"(-\d+$)");
  Strings words{rewritten(tool_name(command.front()), version, "")};
  for (const std::string &argument : std::span(command).subspan(1))
    words.push_back(replace_all(replace_all(argument, "%", "%%"), input_marker, "%s"));
  if (!has(words, "-o") && !has(words, "-disable-output") && !contains(join(words, " "), " -o="))
    words.insert(words.end(), {"-o", "/dev/null"});
  return "; RUN: " + shell_line(words) + "\n\n";
}

} // namespace culprit::reducer
