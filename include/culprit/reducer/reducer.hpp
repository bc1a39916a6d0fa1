// Shrinks a failing input to a minimal one that fails in the same way. The input is never changed,
// and the output file always holds the best result so far.
#pragma once

#include "culprit/core/lit.hpp"
#include "culprit/core/progress.hpp"

#include <functional>
#include <optional>
#include <string>

namespace culprit::reducer {

struct Size {
  size_t instructions = 0;
  size_t bytes = 0;
};

struct Request {
  /// IR, bitcode, MIR, assembly, C or C++; a lit test; one of clang's crash files; or Markdown or a
  /// diff that holds one of these.
  fs::path input;
  fs::path output; ///< bitcode if it ends in `.bc`
  /// With `@@`. If empty, it comes from the input's RUN lines or from clang's script.
  Strings command;
  /// An llvm-reduce script and its arguments, in place of a command: exit 0 means "still fails".
  Strings script;
  /// The result has to pass on this tool, or on the failing tool's namesake in `good_tools`.
  fs::path good;
  Toolbox good_tools;
  bool lit = false;  ///< write a lit test
  unsigned jobs = 0; ///< candidates tried at once; 0 for one on each core
  Limits limits = default_tool_limits;
  fs::path fork_server; ///< the library to preload; without it every run is a plain one

  /// For the tools that RUN lines name: first these, then `installed_llvm`, then the PATH.
  Toolbox tools;
  fs::path installed_llvm;
  fs::path source_root; ///< what a lit test may read; by default its own folder
  Strings allowed_tools = lit::default_allowed_tools();
  lit::Features features;
  /// Called each time the output is written.
  std::function<void(Size)> on_best;
  /// The arguments with which clang has crashed on the source file `input`, in place of the script
  /// that it leaves. They are for the driver, unless the first is `-cc1`.
  Strings clang_arguments;
  /// The input has a `main`, which behaves differently once `command` has compiled it.
  bool wrong_code = false;
  /// Gives the output the extension of the result's language, in place of the one that it has.
  bool chooses_extension = false;
  bool adds_test = false; ///< fills `Result::test`
  /// Whether a clang command in the input's text is run. Source can include any file that the
  /// process may read, so this is only for a text that the user has chosen.
  bool compiles_quoted_source = false;
};

struct Result {
  std::string signature;
  Strings command; ///< fails on the output, with `@@`
  /// For a mismatch, the RUN line that `command` runs in a shell.
  std::string run_line;
  size_t tool_runs = 0;
  bool finished = false; ///< false after an interrupt
  Size before;
  Size after;
  bool checked_on_good = false;
  bool flaky = false;
  /// For a mismatch with a good compiler: how the two outputs differ, as a diff.
  std::string difference;
  Strings notes;
  fs::path file;        ///< the output
  std::string language; ///< `IR`, `MIR`, `assembly` or `C`, which stands for C++ too
  std::string pass;     ///< the guilty one, for wrong code; empty if none was found
  std::string test;     ///< the result as a lit test, if that was asked for and can be made

  /// The command as a person would type it, for a file called `output`.
  std::string command_line(const fs::path &output) const;
};

/// Throws NoResult if the input does not fail. It forks and goes on without exec, so no other
/// thread of the process may be using LLVM meanwhile.
Result reduce(const Request &request, Progress &progress);

/// Throws NoResult if the program has undefined behaviour, so that a compiler is free to change
/// what it does. Otherwise returns what the check has left open; empty if nothing.
std::string check_defined(const std::string &program);

/// For a text that reports no failure but holds a lit test, as a review comment may: whether
/// that test parses on the installed LLVM. Nothing if it holds none.
std::optional<std::string> explain_quoted_test(std::string_view text, const Request &settings);

} // namespace culprit::reducer
