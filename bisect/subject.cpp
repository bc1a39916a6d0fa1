#include "culprit/bisect/subject.hpp"

#include "culprit/core/back_end.hpp"
#include "culprit/core/error.hpp"
#include "culprit/core/pattern.hpp"

namespace culprit::bisect {

Layout Layout::of(const Repository &repository, const Id &tree) {
  if (!repository.entry(tree, "llvm/CMakeLists.txt").id.empty())
    return {"llvm", "llvm/test"};
  return {"", "test"};
}

std::string cmake_needed_by(const Repository &repository, const Id &tree) {
  static const Pattern minimum(
      R"((?mi)^\s*cmake_minimum_required\s*\(\s*VERSION\s+(\d+(?:\.\d+)*))");
  fs::path lists = fs::path(Layout::of(repository, tree).project) / "CMakeLists.txt";
  std::string version;
  matches(repository.read(tree, lists).value_or(""), minimum, &version);
  return version;
}

fs::path installed_tool(const std::string &name, const TestSettings &settings) {
  if (!contains(name, "/") && is_program(settings.installed_llvm / name))
    return fs::absolute(settings.installed_llvm / name);
  if (std::optional<fs::path> found = find_program(name))
    return *found;
  throw Error(
      "the tool '{}' is missing: it is not built from the tree, and is neither in {} nor on "
      "the PATH; install it, or set test.llvm_bin",
      name, settings.installed_llvm.string());
}

Strings back_ends_for(std::string_view test_text, const Strings &command) {
  static const Pattern named(
      R"re((?:-(?:m?triple|march|arch)[= ]+["']?|target triple = ")(\w*))re");
  static const Pattern flag(R"(-(m?triple|march|arch)[= ])");
  std::string text = join(command, " ") + "\n" + std::string(test_text);
  // A command that names no target compiles for the module's, or else for this machine.
  bool needs_host = !command.empty() && !matches(join(command, " "), flag);
  for (std::string_view line : lines_of(command.empty() ? test_text : ""))
    needs_host =
        needs_host || (contains(line, "RUN:") && contains(line, "llc") && !matches(line, flag));
  if (needs_host && !contains(text, "target triple"))
    return {};

  Strings back_ends;
  re2::StringPiece rest(text);
  for (std::string architecture; RE2::FindAndConsume(&rest, named, &architecture);) {
    std::string back_end = back_end_of(architecture);
    if (back_end.empty())
      return {};
    if (!has(back_ends, back_end))
      back_ends.push_back(back_end);
  }
  std::ranges::sort(back_ends);
  return back_ends;
}

} // namespace culprit::bisect
