#include "runners/missing_tools.hpp"

#include "culprit/core/pattern.hpp"

#include <fmt/core.h>

namespace culprit::bisect {

MissingTools::MissingTools(const Build &build)
    : build_(build), own_(programs_among(*build.outputs)) {
  for (const Project &project : all_projects()) {
    bool is_in_tree = fs::exists(build.source / project.name) || has(build.left_out, project.name);
    for (const std::string &name : project.program_names())
      if (build.outputs->contains("bin/" + target_of(name)))
        add_new(own_, {name});
      else if (is_in_tree)
        others_.push_back(name);
  }
  for (const std::string &name : build.programs_of_bad)
    if (!has(own_, name))
      add_new(others_, {name});

  // A program is up to date under all of its names, as llvm-readobj is with llvm-readelf.
  fs::path bin = build.tools.folder / "bin";
  std::set<fs::path> fresh;
  std::error_code absent;
  for (const std::string &target : build.tools.targets)
    fresh.insert(fs::canonical(bin / fs::path(target).filename(), absent));
  fresh.erase(fs::path());
  std::erase_if(own_, [&](const std::string &name) {
    return fresh.contains(fs::canonical(bin / name, absent)) ||
           has(build.tools.targets, "bin/" + name);
  });
}

Strings MissingTools::buildable(Strings programs) const {
  std::erase_if(programs, [&](const std::string &name) { return !has(own_, name); });
  return programs;
}

std::variant<std::monostate, Missing, CouldNotRun>
MissingTools::explain(const Strings &called, std::string_view output, bool has_failed) const {
  Strings targets;
  for (const std::string &name : buildable(called))
    add_new(targets, {"bin/" + target_of(name)});
  // A plug-in or a script is not started, but lit prints its path. A test that passes may only
  // print a path, as `clang -###` does, so then only a library that is there can have mattered.
  Pattern path(RE2::QuoteMeta(build_.tools.folder.native()) + R"(/([\w./+-]+))");
  re2::StringPiece rest = piece(output);
  for (std::string found; RE2::FindAndConsume(&rest, path, &found);) {
    fs::path file = fs::path(found).lexically_normal();
    auto rule = build_.outputs->find(file.native());
    if (rule == build_.outputs->end() || rule->second == "phony" ||
        has(build_.tools.targets, file.native()))
      continue;
    if (file.parent_path() == "bin"
            ? has_failed && has(own_, file.filename().native())
            : file.parent_path() == "lib" && (has_failed || fs::exists(build_.tools.folder / file)))
      add_new(targets, {file});
  }
  if (!targets.empty())
    return Missing{targets};
  for (const std::string &name : called) {
    for (const Project &project : all_projects())
      if (has(project.program_names(), name) && !has(build_.projects, project.name) &&
          !has(build_.left_out, project.name))
        return Missing{.project = &project};
    if (has(others_, name))
      return CouldNotRun{fmt::format("it runs {}, which this build does not make", name)};
  }
  return std::monostate();
}

} // namespace culprit::bisect
