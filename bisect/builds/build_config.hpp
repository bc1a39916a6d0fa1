// What is built, and how. Everything here is part of the key of a stored build.
#pragma once

#include "builds/compiler.hpp"
#include "culprit/bisect/suite.hpp"

#include <map>

namespace culprit::bisect {

using CMakeOptions = std::map<std::string, std::string>;

struct BuildConfig {
  enum class Flags : std::uint8_t {
    probe,   ///< the cheapest to compile: Clang, no optimization, and precompiled headers
    builder, ///< as a builder compiles: optimized, and each file by itself
  };

  Flags flags = Flags::probe;
  CompilerFamily compiler = CompilerFamily::clang;
  Strings projects;  ///< beside llvm, with the runtimes
  Strings back_ends; ///< empty for all that are not experimental
  Strings experimental_back_ends;
  bool tests = false;          ///< lit's site configurations and the unit tests
  bool static_analyzer = true; ///< a quarter of Clang's files, which few tests need
  CMakeOptions options;        ///< the builder's, from the allow-list

  bool operator==(const BuildConfig &) const = default;

  /// Enables a project, and those that it depends on.
  void enable(const Project &project);
  bool has_runtimes() const;
  /// Whether this has all that `smaller` has, and is built in the same way.
  bool covers(const BuildConfig &smaller) const;
};

/// Whether the user has said how to optimize, so that Culprit's choice of flags is void.
bool has_own_optimization(const Strings &cmake_args);

/// The user's `cmake_args` come last, so that they win. `scripts` is the folder of probe.cmake.
Strings cmake_arguments(const BuildConfig &config, const Compiler &compiler,
                        const Strings &cmake_args, const fs::path &scripts);

} // namespace culprit::bisect
