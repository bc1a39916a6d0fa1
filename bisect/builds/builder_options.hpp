// What is taken from a builder's log. A report is untrusted text, so only options on an allow-list
// are taken, with checked values: never a path, a compiler, a launcher or a free-form flag.
#pragma once

#include "builds/build_config.hpp"
#include "culprit/core/builder_configuration.hpp"

namespace culprit::bisect {

struct BuilderOptions {
  /// Those that can change what a test sees, where they differ from Culprit's own.
  CMakeOptions behaviour;
  /// Those that count only with the builder's way of compiling, such as the build type.
  CMakeOptions compiling;
  CompilerFamily compiler = CompilerFamily::system;
  Strings refused; ///< the names of those that may matter, and are not taken

  /// `own` is what Culprit would build without them. An option in `cmake_args` is not taken.
  static BuilderOptions of(const BuilderConfiguration &reported, const BuildConfig &own,
                           const Strings &cmake_args);

  /// `config` with the builder's compiler, flags and options.
  BuildConfig as_the_builder(BuildConfig config) const;
};

/// Such as `A=ON, B=OFF`.
std::string describe(const CMakeOptions &options);

} // namespace culprit::bisect
