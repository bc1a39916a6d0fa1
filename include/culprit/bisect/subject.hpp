// What is being bisected, and how it is built and run.
#pragma once

#include "culprit/bisect/repository.hpp"
#include "culprit/core/lit.hpp"

#include <cstdint>
#include <variant>

namespace culprit::bisect {

/// A file of the user's, the same at every commit.
struct PinnedInput {
  std::string name; ///< its file name
  std::string text;
  Strings command; ///< with `@@`; if empty, the file's own RUN lines are replayed
  /// The file has a `main`, and fails if that behaves differently once `command` has compiled it.
  bool wrong_code = false;
};
/// A lit test, as each commit has it.
struct LitTest {
  /// From the repository's root. A unit test's is as lit's summary has it, such as
  /// `llvm/unittests/Support/./SupportTests/MathExtras/AlignTo`.
  std::string path;
  /// lit's name for the suite. It matters only where one folder is run in several ways, as the
  /// sanitizers' tests are.
  std::string suite;
};
/// An output of Ninja's that fails to compile or link.
struct BuildOutput {
  std::string target;
};
using Subject = std::variant<PinnedInput, LitTest, BuildOutput>;

struct TestSettings {
  Strings allowed_tools = lit::default_allowed_tools();
  lit::Features features;
  Limits limits = default_tool_limits;
  fs::path installed_llvm; ///< the folder of the tools that a tree does not build
};

struct BuildSettings {
  Strings cmake_args; ///< after Culprit's own, so they win
  Strings exclude;    ///< paths left out of the checkout
  unsigned jobs = 0;  ///< 0 for Ninja's default
  fs::path state_dir;
  fs::path ccache_dir;      ///< empty for $CCACHE_DIR, or else one under `state_dir`
  std::string remote_cache; ///< the URL of ccache's remote storage; empty for none
  /// For the stored commits, and the build folders that are not in use.
  std::uint64_t keep_bytes = std::uint64_t{20} << 30U;
  unsigned slots = 1; ///< how many processes may build one repository at once
};

/// Which tools of a commit are stored.
struct ToolChoice {
  Strings tools{"llc"};
  Strings back_ends;         ///< empty for all
  bool skips_absent = false; ///< otherwise a tool that the tree lacks is an error

  /// What most failures need.
  static ToolChoice common() { return {.tools = {"llc", "opt"}, .skips_absent = true}; }
};

/// Where things are in a tree.
struct Layout {
  std::string project; ///< the folder of the CMake project: `llvm`, or empty for the root
  std::string tests;   ///< the root of the suite `LLVM`

  static Layout of(const Repository &repository, const Id &tree);
};

/// The version of CMake that a tree asks for, such as `3.20.0`; empty if it does not say.
std::string cmake_needed_by(const Repository &repository, const Id &tree);

/// A tool that the tree does not build: from the installed LLVM, or else from the PATH.
fs::path installed_tool(const std::string &name, const TestSettings &settings);

/// The LLVM back ends that a test or command needs, such as `X86`; none if that is not clear.
Strings back_ends_for(std::string_view test_text, const Strings &command);

} // namespace culprit::bisect
