#include "search/reach.hpp"

#include "builds/graph.hpp"
#include "culprit/bisect/suite.hpp"
#include "culprit/core/pattern.hpp"

#include <fmt/core.h>

namespace culprit::bisect {
namespace {

/// For a file of llvm/, and a failure of its compiler.
Reach reach_in_llvm(const std::string &path, const Clues &clues) {
  static const Pattern back_end(R"((?:^|/)lib/Target/(\w+)/(?:(\w+)/)?)");
  static const Pattern selection(
      R"((^|/)(lib/CodeGen/SelectionDAG/|CodeGen/(SelectionDAG|TargetLow)))");
  static const Pattern code_generator(R"((^|/)(lib|include/llvm)/(CodeGen|Target|MC)/)");
  static const Pattern off_by_default(R"(/(GlobalISel|MIRParser|MCParser|MCDisassembler)/)");
  static const Pattern optimizer(R"((^|/)(lib|include/llvm)/(Transforms|Analysis|Passes)/)");
  static const Pattern common(R"((^|/)(lib|include/llvm)/(IR|Support|ADT|AsmParser)/|TableGen/)");
  static const Pattern elsewhere(
      R"((^|/)(lib|include/llvm|unittests|utils|docs|examples|bindings)/|)"
      R"((^|/)tools/(llvm-|[^lo]|ll[^c]|lto))");
  bool is_opt = clues.failure.tool == "opt";
  if (std::string name, part; matches(path, back_end, &name, &part)) {
    if (!clues.back_ends.empty() && !has(clues.back_ends, name))
      return {0.002, "changes only another back end"};
    bool is_assembler = part == "AsmParser" || part == "Disassembler";
    double odds = is_opt || (is_assembler && clues.failure.tool != "llvm-mc") ? 0.1 : 1;
    return {clues.back_ends.empty() ? odds / 4 : odds,
            fmt::format("changes the {} back end", name)};
  }
  if (matches(path, selection))
    return {is_opt ? 0.02 : 0.7, "changes instruction selection"};
  if (matches(path, code_generator))
    return {is_opt || matches(path, off_by_default) ? 0.03 : 0.3, "changes the code generator"};
  if (matches(path, optimizer))
    return {is_opt ? 1 : 0.04, "changes the optimizer"};
  if (matches(path, common))
    return {0.05, "changes a common library"};
  if (matches(path, elsewhere))
    return {0.005, "changes code that the tool hardly uses"};
  return {0.1, "changes " + path};
}

/// The project of the failure, and the folders below it that say what the failure is about.
struct Area {
  const Project *project;
  Strings folders;
  bool is_compilers = false; ///< LLVM's tests of llc and opt, which `reach_in_llvm` knows
};

Area area_of(const Clues &clues, const Layout &layout) {
  const Suite *suite = suite_of(clues.test, layout);
  Area area{suite != nullptr ? &suite->project() : &project_of_output(clues.output)};
  std::string below =
      clues.output.substr(std::min(area.project->build.size(), clues.output.size()));
  if (suite != nullptr) {
    std::optional<UnitTest> unit = UnitTest::of(clues.test);
    below = (unit ? unit->folder + "/" : clues.test).substr(suite->tests_in(layout).size());
    // The sanitizers have a suite each, named like their folder of sources.
    if (area.project->name == "compiler-rt")
      below.insert(0, fs::path(suite->tests).filename());
  }
  for (const fs::path &folder : fs::path(below).parent_path().relative_path())
    if (!has(Strings{"lib", "tools", "include", "CMakeFiles", "TestCases", "std"}, folder))
      area.folders.push_back(folder);
  area.is_compilers =
      clues.output.empty() &&
      (suite == nullptr || (suite == suite_named("LLVM") &&
                            (has(Strings{"llc", "opt"}, clues.failure.tool) ||
                             area.folders.empty() || area.folders.front() == "CodeGen")));
  return area;
}

/// Tests are filed much as the sources are: `SemaCXX` is about `Sema`, and `ELF` about `ELF`.
std::string shared_folder(const std::string &path, const Area &area) {
  constexpr size_t shortest_prefix = 4;
  for (auto folder = area.folders.rbegin(); folder != area.folders.rend(); ++folder)
    for (const fs::path &part : fs::path(path).replace_extension())
      if (std::string name = part; name == *folder || (name.size() >= shortest_prefix &&
                                                       name != "llvm" && folder->starts_with(name)))
        return name;
  return "";
}

bool is_source_of(const std::string &path, const std::string &output) {
  return fs::path(output).stem() == fs::path(path).filename();
}

/// For a test of a runtime that Culprit cannot run, and so has no row for.
Reach reach_by_folders(const std::string &path, const fs::path &test) {
  std::string project = *test.begin();
  if (is_under(path, "llvm/lib") || is_under(path, "clang/lib"))
    return {0.03, "changes the compiler that builds the test"};
  if (!is_under(path, project))
    return {0.001, fmt::format("changes nothing of {}", project)};
  Area area{};
  for (const fs::path &part : test.lexically_relative(project))
    if (!has(Strings{"test", "src", "lib", "tools"}, part))
      area.folders.push_back(part);
  if (std::string folder = shared_folder(path, area); !folder.empty())
    return {1, fmt::format("changes {}'s {}, which the failure is filed under", project, folder)};
  return {0.2, "changes " + project};
}

} // namespace

Reach reach_of(const std::string &path, const Clues &clues, const Layout &layout) {
  static const Pattern not_linked(R"((^|/)(unittests|docs|examples|www|benchmarks)/)");
  if (!clues.test.empty() && !layout.project.empty() && !is_inert(path, layout) &&
      suite_of(clues.test, layout) == nullptr)
    return reach_by_folders(path, clues.test);
  Area area = area_of(clues, layout);
  const Project *project = project_of(path, layout);
  if (is_inert(path, layout) || (project == nullptr && area.is_compilers))
    return {0.001, "changes no code of the compiler"};
  if (project == nullptr)
    return {0.01, "changes " + path};
  bool is_llvm = project->name == "llvm";
  if (project != area.project && !is_llvm &&
      !has(words_of(area.project->depends_on), project->name))
    return {0.001, fmt::format("changes only {}, which takes no part", project->name)};
  if (area.is_compilers)
    return reach_in_llvm(path, clues);

  if (is_source_of(path, clues.output))
    return {8, "changes the file that does not compile"};
  std::optional<UnitTest> unit = UnitTest::of(clues.test);
  if (matches(path, not_linked) && !(unit && is_under(path, unit->folder)))
    return {0.005, "changes code that the tool hardly uses"};
  std::string folder = shared_folder(path, area);
  if (project == area.project && !folder.empty())
    return {
        1, fmt::format("changes {}'s {}, which the failure is filed under", project->name, folder)};
  // Only a header or a build file can keep another file from compiling.
  if (clues.output.ends_with(".o") && path.ends_with(".cpp"))
    return {0.01, "changes another source file"};
  if (project == area.project && !is_llvm)
    return {0.2, fmt::format("changes {}", project->name)};
  if (!is_llvm)
    return {0.05, fmt::format("changes {}, which {} uses", project->name, area.project->name)};
  // Other tools use little of the code generator, unless they fail in one of its passes.
  Reach reach = reach_in_llvm(path, clues);
  if (clues.failure.pass.empty())
    reach.odds = std::clamp(reach.odds, 0.002, folder.empty() ? 0.05 : 0.2);
  return reach;
}

} // namespace culprit::bisect
