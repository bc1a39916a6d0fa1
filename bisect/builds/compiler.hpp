// The host's compilers, and what tells one from another.
#pragma once

#include "builds/user_options.hpp"
#include "culprit/core/files.hpp"
#include "culprit/core/text.hpp"

namespace culprit::bisect {

enum class CompilerFamily : std::uint8_t { system, clang, gcc };

struct Compiler {
  fs::path c;
  fs::path cxx;
  std::string version;  ///< the first line that the C++ compiler prints for `--version`
  std::string identity; ///< changes when either program is replaced
  bool is_ours = false; ///< Culprit has chosen it, so CMake has to be told

  bool is_clang() const { return contains(version, "clang"); }
  /// Whether it can link with `-fuse-ld=lld`.
  bool has_lld() const;
};

/// The compiler that `cmake_args`, `$CC` or `$CXX` name. If they name none, the newest of the
/// family that is installed, or else the system's.
Compiler choose_compiler(CompilerFamily family, const Strings &cmake_args);

} // namespace culprit::bisect
