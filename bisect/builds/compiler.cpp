#include "builds/compiler.hpp"

#include "culprit/bisect/repository.hpp"
#include "culprit/core/process.hpp"

#include <fmt/core.h>

#include <cstdlib>

namespace culprit::bisect {
namespace {

/// Distributions name each release by its number, and their plain name is often an old one.
std::optional<Compiler> newest_installed(std::string_view c, std::string_view cxx) {
  constexpr int newest_release = 40;
  for (int release = newest_release; release >= 0; --release) {
    std::string suffix = release == 0 ? "" : fmt::format("-{}", release);
    std::optional<fs::path> for_cxx = find_program(std::string(cxx) + suffix);
    if (auto for_c = for_cxx ? find_program(std::string(c) + suffix) : std::nullopt)
      return Compiler{.c = *for_c, .cxx = *for_cxx, .is_ours = true};
  }
  return std::nullopt;
}

/// What the user has named, which may have flags after the program.
std::string named(const Strings &cmake_args, std::string_view option, const char *variable) {
  const char *value = std::getenv(variable);
  return cmake_value(cmake_args, option).value_or(value != nullptr ? value : "");
}

fs::path program_in(const std::string &command, const std::string &fallback) {
  if (std::optional<fs::path> whole = command.empty() ? std::nullopt : find_program(command))
    return *whole;
  Strings words = words_of(command);
  std::erase(words, "ccache");
  return find_program(words.empty() ? fallback : words.front()).value_or("");
}

std::string version_of(const fs::path &program) {
  std::string text = run_process({{program, "--version"}}, {.time = Seconds(60)}).out;
  return text.substr(0, text.find('\n'));
}

/// A wrapper script stays the same when the compiler behind it changes, so the version counts too.
std::string identity_of(const fs::path &program, const std::string &version) {
  std::error_code ignored;
  return fmt::format("{} {} {} {}\n", fs::canonical(program, ignored).string(),
                     fs::file_size(program, ignored),
                     fs::last_write_time(program, ignored).time_since_epoch().count(), version);
}

} // namespace

bool Compiler::has_lld() const {
  std::error_code ignored;
  return find_program("ld.lld") ||
         (is_clang() && is_program(fs::canonical(cxx, ignored).parent_path() / "ld.lld"));
}

Compiler choose_compiler(CompilerFamily family, const Strings &cmake_args) {
  std::string c = named(cmake_args, "CMAKE_C_COMPILER", "CC");
  std::string cxx = named(cmake_args, "CMAKE_CXX_COMPILER", "CXX");
  // A toolchain file or a cache script may name a compiler too.
  bool is_given = !c.empty() || !cxx.empty() || cmake_value(cmake_args, "CMAKE_TOOLCHAIN_FILE") ||
                  std::ranges::any_of(cmake_args, [](const std::string &argument) {
                    return argument.starts_with("-C") || argument.starts_with("--toolchain");
                  });
  std::optional<Compiler> found;
  if (!is_given && family != CompilerFamily::system)
    found = family == CompilerFamily::clang ? newest_installed("clang", "clang++")
                                            : newest_installed("gcc", "g++");
  Compiler compiler = found ? *found : Compiler{program_in(c, "cc"), program_in(cxx, "c++")};
  compiler.version = version_of(compiler.cxx);
  compiler.identity =
      identity_of(compiler.c, version_of(compiler.c)) + identity_of(compiler.cxx, compiler.version);
  return compiler;
}

} // namespace culprit::bisect
