#pragma once

#include "culprit/core/text.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace culprit {

enum class Kind : std::uint8_t {
  crash,
  error,
  mismatch,
  timeout,
  xpass,
  unresolved,
  sanitizer,
  build,
  infrastructure,
  unknown
};

std::string_view name_of(Kind kind);

/// The first thing that went wrong in a run. An empty or zero field is one the text did not give.
struct Failure {
  Kind kind = Kind::unknown;
  std::string tool;     ///< without folder or `.exe`
  std::string message;  ///< verbatim, without a lead-in such as `LLVM ERROR: `
  std::string pass;     ///< as the stack dump names it
  std::string function; ///< without `@`
  std::string file;     ///< the source file of an assertion, an unreachable or a compile error
  Strings frames;       ///< innermost first, without the signal handler's
  int signal = 0;
  std::string directive; ///< of a mismatch, such as `CHECK-NEXT`
  size_t check_line = 0; ///< where that directive is, or the line of a compile error
  std::string run_line;  ///< as written in the test; known at least for a mismatch
};

/// `C:\bin\filecheck.exe` is `FileCheck`.
std::string tool_name(std::string_view path);

/// Finds the failure in what tools printed, a line at a time. A crash outranks a diagnostic, and
/// that outranks a FileCheck mismatch, because FileCheck also complains when its input is cut off.
class OutputReader {
public:
  void feed(std::string_view line);
  std::optional<Failure> failure() const;
  /// FileCheck's first complaint, whatever outranks it.
  const std::optional<Failure> &mismatch() const { return mismatch_; }

private:
  bool read_stack(std::string_view line);
  bool read_pass(std::string_view line);
  bool read_crash(std::string_view line, std::string_view lead_in);
  bool read_fatal_error(std::string_view line);
  bool read_diagnostic(std::string_view line, std::string_view lead_in);
  bool read_error(std::string_view line);
  void read_plain(std::string_view line);
  Failure &begin_crash(std::string_view message);

  std::optional<Failure> crash_;
  std::optional<Failure> error_;
  std::optional<Failure> mismatch_;
  std::string previous_line_;
  std::string complaint_;   ///< the first of the latest lines that may be the IR verifier's
  std::string guilty_pass_; ///< the pass after which the machine verifier ran
  int stack_dumps_ = 0;
  bool quotes_source_ = false; ///< the next line is source text under a diagnostic
  bool after_value_ = false;   ///< the last line may be a value under a complaint
  bool began_crash_ = false;   ///< on the last line
  bool in_input_dump_ = false;
};

std::optional<Failure> read_failure(std::string_view output);

/// The message of a compiler's, a linker's or CMake's error line; nothing for any other line.
std::optional<std::string> build_error_in(std::string_view line);
/// The same as a failure, with the error's place if the line has one.
std::optional<Failure> build_failure_in(std::string_view line);
/// Like `build_error_in`, but only for what a tool that reads IR cannot print, such as an error in
/// a C++ file.
std::optional<std::string> build_only_error_in(std::string_view line);
/// The first error's message in a build's log, or else its last line.
std::string first_build_error(std::string_view log);
/// The first error with its place and with the lines that go on with it, joined into one line.
std::string whole_build_error(std::string_view log);

} // namespace culprit
