#include "session.hpp"

#include "culprit/core/error.hpp"
#include "culprit/core/pattern.hpp"
#include "ir/module.hpp"

namespace culprit::reducer {

void Session::protect(const fs::path &file, std::string_view what) const {
  if (std::error_code ignored; fs::equivalent(file, request.output, ignored))
    throw Error("the output {} is {}, which is never changed; name another file",
                request.output.string(), what);
}

void Session::choose(const Language &chosen, const std::string &extension) {
  language = &chosen;
  result.language = chosen.name;
  result.file = request.output;
  if (request.chooses_extension)
    result.file.replace_extension(extension);
  if (language != &ir_language && result.file.extension() == ".bc")
    throw Error("the result is {}, and {} would be bitcode; end its name in {}", chosen.name,
                result.file.string(), extension);
}

std::string Session::encoded(const std::string &text) const {
  return result.file.extension() == ".bc" ? to_bitcode(text, has_summary).value_or(text) : text;
}

void Session::write(const std::string &data, const std::string &text) {
  replace_file(result.file, data);
  result.after = {language->cost(text).instructions, data.size()};
  if (request.on_best)
    request.on_best(result.after);
}

Engine Session::start(const std::string &text, Judge &judge) {
  save(text);
  if (result.before.bytes == 0)
    result.before = {result.after.instructions, text.size()};
  return {text,    language->cost, judge, jobs, [this](const std::string &best) { save(best); },
          progress};
}

void Session::take_notes(const Engine &engine) {
  add_new(result.notes, engine.notes());
  if (engine.cost().bytes >= result.before.bytes &&
      engine.cost().instructions >= result.before.instructions)
    result.notes.emplace_back(
        "nothing was cut, as each smaller input that was tried has lost the failure");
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

fs::path Session::find_tool_beside(const fs::path &other, const std::string &name) const {
  if (fs::path twin = tool_beside(other, name); !twin.empty() && !request.tools.contains(name))
    return twin;
  fs::path installed = request.installed_llvm / name;
  return is_program(installed) && !request.tools.contains(name) ? installed : find_tool(name);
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
  static const Pattern names_target(R"((^| )--?(m?triple|target)[= ])");
  return {failure, !tool_name(command.front()).starts_with("opt") &&
                       !matches(join(command, " "), names_target)};
}

} // namespace culprit::reducer
