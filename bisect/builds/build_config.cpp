#include "builds/build_config.hpp"

#include "culprit/core/pattern.hpp"
#include "culprit/core/process.hpp"

#include <fmt/core.h>

#include <cstdlib>

namespace culprit::bisect {
namespace {

/// Adds to a list that an option holds. `all` stays as it is.
void add_items(CMakeOptions &options, const std::string &name, const Strings &items) {
  Strings all = words_of(replace_all(options[name], ";", " "));
  if (!has(all, "all"))
    add_new(all, items);
  std::ranges::sort(all);
  if (all.empty())
    options.erase(name);
  else
    options[name] = join(all, ";");
}

void add_what_is_built(CMakeOptions &options, const BuildConfig &config) {
  Strings projects;
  Strings runtimes;
  for (const std::string &name : config.projects)
    (project_named(name)->is_runtime() ? runtimes : projects).push_back(name);
  add_items(options, "LLVM_ENABLE_PROJECTS", projects);
  add_items(options, "LLVM_ENABLE_RUNTIMES", runtimes);
  // The builder's own list replaces ours, as a test may fail for a back end that is missing.
  if (!options.contains("LLVM_TARGETS_TO_BUILD"))
    add_items(options, "LLVM_TARGETS_TO_BUILD", config.back_ends);
  add_items(options, "LLVM_EXPERIMENTAL_TARGETS_TO_BUILD", config.experimental_back_ends);
  options["LLVM_INCLUDE_TESTS"] = config.tests ? "ON" : "OFF";
  if (options.contains("LLVM_BUILD_EXAMPLES"))
    options["LLVM_INCLUDE_EXAMPLES"] = options["LLVM_BUILD_EXAMPLES"];
  if (!config.static_analyzer && has(projects, "clang"))
    options.insert({{"CLANG_ENABLE_STATIC_ANALYZER", "OFF"}, {"CLANG_ENABLE_ARCMT", "OFF"}});
}

void add_probe_flags(CMakeOptions &options, const Strings &cmake_args, const fs::path &scripts) {
  options["LLVM_ENABLE_WARNINGS"] = "OFF";
  // LLVM's own use of its precompiled headers defeats ccache. culprit-compile uses them instead.
  options["CMAKE_DISABLE_PRECOMPILE_HEADERS"] = "ON";
  options["CMAKE_PROJECT_INCLUDE"] = scripts / "probe.cmake";
  if (!has_own_optimization(cmake_args))
    options["CMAKE_C_FLAGS_RELEASE"] = options["CMAKE_CXX_FLAGS_RELEASE"] = "-O0 -DNDEBUG";
}

/// lld accepts archives in an order that GNU ld rejects, so a builder's flags include its linker.
void choose_linker(CMakeOptions &options, const BuildConfig &config, const Compiler &compiler,
                   const Strings &cmake_args) {
  auto named = options.extract("LLVM_USE_LINKER");
  std::string linker = named ? named.mapped() : "";
  if (options.erase("LLVM_ENABLE_LLD") > 0 || config.flags == BuildConfig::Flags::probe)
    linker = "lld";
  bool is_installed =
      linker == "lld" ? compiler.has_lld() : find_program("ld." + linker).has_value();
  if (is_installed && !cmake_value(cmake_args, "LLVM_ENABLE_LLD"))
    options["LLVM_USE_LINKER"] = linker;
}

} // namespace

void BuildConfig::enable(const Project &project) {
  add_new(projects, words_of(fmt::format("{} {}", project.name, project.depends_on)));
  std::erase(projects, "llvm");
  std::ranges::sort(projects);
}

bool BuildConfig::has_runtimes() const {
  return std::ranges::any_of(
      projects, [](const std::string &name) { return project_named(name)->is_runtime(); });
}

bool BuildConfig::covers(const BuildConfig &smaller) const {
  auto has_all = [](const Strings &all, const Strings &some) {
    return std::ranges::all_of(some, [&](const std::string &name) { return has(all, name); });
  };
  // Where an input names no back end, a tool that lacks the right one says so.
  return flags == smaller.flags && compiler == smaller.compiler && options == smaller.options &&
         has_all(projects, smaller.projects) &&
         (back_ends.empty() || has_all(back_ends, smaller.back_ends)) &&
         has_all(experimental_back_ends, smaller.experimental_back_ends) &&
         (tests || !smaller.tests) &&
         (static_analyzer || !smaller.static_analyzer || !has(smaller.projects, "clang"));
}

bool has_own_optimization(const Strings &cmake_args) {
  static const Pattern level(R"((?:^| )-O[0-3sgz]?(?: |$))");
  const char *flags = std::getenv("CXXFLAGS");
  return cmake_value(cmake_args, "CMAKE_BUILD_TYPE") ||
         cmake_value(cmake_args, "CMAKE_CXX_FLAGS_RELEASE") ||
         matches(cmake_value(cmake_args, "CMAKE_CXX_FLAGS").value_or(flags != nullptr ? flags : ""),
                 level);
}

Strings cmake_arguments(const BuildConfig &config, const Compiler &compiler,
                        const Strings &cmake_args, const fs::path &scripts) {
  CMakeOptions options = config.options;
  add_what_is_built(options, config);
  // With LLVM_APPEND_VC_REV every checkout would relink, and no two binaries would be equal.
  options.insert({{"CMAKE_BUILD_TYPE", "Release"},
                  {"LLVM_ENABLE_ASSERTIONS", "ON"},
                  {"LLVM_APPEND_VC_REV", "OFF"},
                  {"LLVM_INCLUDE_EXAMPLES", "OFF"},
                  {"LLVM_INCLUDE_BENCHMARKS", "OFF"},
                  {"LLVM_INCLUDE_DOCS", "OFF"}});
  if (config.flags == BuildConfig::Flags::probe)
    add_probe_flags(options, cmake_args, scripts);
  if (compiler.is_ours)
    options.insert({{"CMAKE_C_COMPILER", compiler.c}, {"CMAKE_CXX_COMPILER", compiler.cxx}});
  if (find_program("ccache"))
    options["CMAKE_C_COMPILER_LAUNCHER"] = options["CMAKE_CXX_COMPILER_LAUNCHER"] = "ccache";
  choose_linker(options, config, compiler, cmake_args);

  Strings arguments;
  for (const auto &[name, value] : options)
    if (!cmake_value(cmake_args, name))
      arguments.push_back(fmt::format("-D{}={}", name, value));
  arguments.insert(arguments.end(), cmake_args.begin(), cmake_args.end());
  return arguments;
}

} // namespace culprit::bisect
