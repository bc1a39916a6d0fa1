#include "builds/builder_options.hpp"

#include "culprit/core/pattern.hpp"

#include <fmt/core.h>

#include <array>

namespace culprit::bisect {
namespace {

struct Allowed {
  std::string_view name;
  std::string_view values; ///< a pattern; empty for a switch
  std::string_view usual;  ///< its value in Culprit's own configuration
  bool is_about_compiling = false;
};

constexpr std::string_view names = R"([A-Za-z0-9][\w-]*(?:;[A-Za-z0-9][\w-]*)*)";

constexpr auto allow_list = std::to_array<Allowed>({
    {"LLVM_ENABLE_ASSERTIONS", "", "ON"},
    {"LLVM_ENABLE_EXPENSIVE_CHECKS", "", "OFF"},
    {"LLVM_REVERSE_ITERATION", "", "OFF"},
    {"LLVM_ENABLE_REVERSE_ITERATION", "", "OFF"},
    {"LLVM_ABI_BREAKING_CHECKS", "WITH_ASSERTS|FORCE_ON|FORCE_OFF", "WITH_ASSERTS"},
    // MemorySanitizer needs a C++ library that is built with it.
    {"LLVM_USE_SANITIZER", "Address|Undefined|Address;Undefined|Undefined;Address|Thread"},
    {"LLVM_ENABLE_THREADS", "", "ON"},
    {"LLVM_ENABLE_BACKTRACES", "", "ON"},
    {"LLVM_ENABLE_RTTI", "", "OFF"},
    {"LLVM_ENABLE_EH", "", "OFF"},
    {"LLVM_ENABLE_PIC", "", "ON"},
    {"LLVM_ENABLE_ZLIB", "", "ON"},
    {"LLVM_ENABLE_ZSTD", "", "ON"},
    {"LLVM_ENABLE_LIBXML2", "", "ON"},
    {"LLVM_BUILD_EXAMPLES", "", "OFF"},
    {"LLVM_ENABLE_PROJECTS", names},
    {"LLVM_TARGETS_TO_BUILD", names},
    {"LLVM_EXPERIMENTAL_TARGETS_TO_BUILD", names},
    {"LLVM_DEFAULT_TARGET_TRIPLE", R"(\w[\w.]{0,29}(?:-[\w.]{1,30}){1,4})"},
    {"CLANG_DEFAULT_LINKER", "lld|bfd|gold|ld"},
    {"CLANG_DEFAULT_CXX_STDLIB", R"(libc\+\+|libstdc\+\+)"},
    {"CLANG_DEFAULT_RTLIB", "compiler-rt|libgcc"},
    {"CLANG_DEFAULT_UNWINDLIB", "libunwind|libgcc|none"},
    {"CLANG_DEFAULT_PIE_ON_LINUX", "", "ON"},
    {"CLANG_ENABLE_CIR", "", "OFF"},
    {"MLIR_INCLUDE_INTEGRATION_TESTS", "", "OFF"},
    {"MLIR_ENABLE_BINDINGS_PYTHON", "", "OFF"},
    {"BUILD_SHARED_LIBS", "", "OFF"},
    {"LLVM_LINK_LLVM_DYLIB", "", "OFF"},
    {"LLVM_BUILD_LLVM_DYLIB", "", "OFF"},
    {"CMAKE_CXX_STANDARD", "1[147]|2[036]", "17"},
    {"CMAKE_BUILD_TYPE", "Release|Debug|RelWithDebInfo|MinSizeRel", "Release", true},
    {"LLVM_ENABLE_WERROR", "", "OFF", true},
    {"LLVM_ENABLE_LLD", "", "OFF", true},
    {"LLVM_USE_LINKER", "lld|bfd|gold|mold", "", true},
    {"LLVM_ENABLE_MODULES", "", "OFF", true},
    {"CMAKE_DISABLE_PRECOMPILE_HEADERS", "", "OFF", true},
});

/// The value in its usual spelling; nothing if it is not allowed.
std::optional<std::string> checked(const Allowed &option, std::string value) {
  static const Pattern on("^(?i:on|true|yes|y|1|force_on)$");
  static const Pattern off("^(?i:off|false|no|n|0|)$");
  if (option.values.empty() && (matches(value, on) || matches(value, off)))
    return matches(value, on) ? "ON" : "OFF";
  while (value.ends_with(';'))
    value.pop_back();
  if (value.empty() ||
      (!option.values.empty() && matches(value, Pattern(fmt::format("^(?:{})$", option.values)))))
    return value;
  return std::nullopt;
}

/// Whether an option only says where and how fast the worker works.
bool belongs_to_the_worker(const std::string &name) {
  static const Pattern harmless(
      "^(?:LLVM_LIT_ARGS|CMAKE_INSTALL_PREFIX|LLVM_CCACHE_.*|.*_LAUNCHER|LLVM_PARALLEL_.*|"
      "CMAKE_C(?:XX)?_COMPILER|CMAKE_MAKE_PROGRAM|LLVM_OPTIMIZED_TABLEGEN|Python3_EXECUTABLE|"
      "LLVM_APPEND_VC_REV|LLVM_(?:INCLUDE|BUILD)_(?:TESTS|DOCS|BENCHMARKS)|LLVM_INSTALL_.*)$");
  return matches(name, harmless);
}

/// With the options that the builder leaves to LLVM's defaults, where those differ from Culprit's.
CMakeOptions with_defaults(CMakeOptions options) {
  if (options.empty() || options.contains("-C"))
    return options;
  auto type = options.find("CMAKE_BUILD_TYPE");
  if (type != options.end())
    options.emplace("LLVM_ENABLE_ASSERTIONS", lower(type->second) == "debug" ? "ON" : "OFF");
  options.emplace("LLVM_TARGETS_TO_BUILD", "all");
  return options;
}

/// Whether Culprit's own configuration already has what a list asks for.
bool is_covered(const std::string &name, const std::string &value, const BuildConfig &own) {
  Strings items = words_of(replace_all(value, ";", " "));
  std::ranges::sort(items);
  std::erase(items, "llvm");
  if (name == "LLVM_TARGETS_TO_BUILD")
    return own.back_ends.empty() ? value == "all" : items == own.back_ends;
  return name == "LLVM_ENABLE_PROJECTS" && std::ranges::includes(own.projects, items);
}

CompilerFamily family_of(const BuilderConfiguration &reported) {
  auto given = reported.options.find("CMAKE_CXX_COMPILER");
  std::string name = reported.compiler;
  if (name.empty() && given != reported.options.end())
    name = fs::path(given->second).filename();
  if (contains(lower(name), "clang"))
    return CompilerFamily::clang;
  return name.starts_with("GNU") || contains(name, "g++") ? CompilerFamily::gcc
                                                          : CompilerFamily::system;
}

} // namespace

BuilderOptions BuilderOptions::of(const BuilderConfiguration &reported, const BuildConfig &own,
                                  const Strings &cmake_args) {
  BuilderOptions result{.compiler = family_of(reported)};
  for (const auto &[name, text] : with_defaults(reported.options)) {
    if (cmake_value(cmake_args, name) || belongs_to_the_worker(name))
      continue;
    const auto *option = std::ranges::find(allow_list, name, &Allowed::name);
    std::optional<std::string> value =
        option != allow_list.end() ? checked(*option, text) : std::nullopt;
    if (!value)
      result.refused.push_back(name == "-C" ? "a cache script" : name);
    else if (!value->empty() && *value != option->usual && !is_covered(name, *value, own))
      (option->is_about_compiling ? result.compiling : result.behaviour)[name] = *value;
  }
  return result;
}

BuildConfig BuilderOptions::as_the_builder(BuildConfig config) const {
  config.flags = BuildConfig::Flags::builder;
  config.compiler = compiler;
  config.options = behaviour;
  config.options.insert(compiling.begin(), compiling.end());
  return config;
}

std::string describe(const CMakeOptions &options) {
  Strings parts;
  for (const auto &[name, value] : options)
    parts.push_back(fmt::format("{}={}", name, value));
  return join(parts, ", ");
}

} // namespace culprit::bisect
