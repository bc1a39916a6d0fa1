// What lit or a GoogleTest program prints about one test. Reports and Culprit's own runs are read
// by the same code, so that one failure has one signature in both.
#pragma once

#include "culprit/core/commands.hpp"
#include "culprit/core/run.hpp"

namespace culprit::lit {

/// Reads the output of one lit test, in any of lit's dialects.
class Transcript {
public:
  /// `introduced` says that the text is certainly a test's, as it is under a banner.
  explicit Transcript(bool introduced) : introduced_(introduced), is_lit_(introduced) {}

  /// Takes a line without blanks at its ends. One that is not `whole` may have lost its end.
  /// Returns whether lit itself wrote the line.
  bool read(std::string_view text, bool whole);
  /// `complete` says that the end of the output has been read.
  std::optional<Failure> finish(bool complete);

  bool is_lits() const { return is_lit_; }
  bool has_passed() const { return passed_; }
  bool is_from_windows() const { return on_windows_ || section_.commands.on_windows; }
  /// Where the last RUN line that was begun stands in the test; 0 if lit does not say.
  size_t run_line() const { return run_line_; }

private:
  /// One command under the internal shell, or one RUN line under an external shell.
  struct Section {
    Commands commands;
    OutputReader errors;
    OutputReader output;
    std::optional<Failure> ending; ///< by the shell's notice
    std::optional<Failure> build;  ///< a line that only a build prints
    std::string first_error_line;
    bool is_command = false;
    bool in_stdout = false;

    void feed(std::string_view text);
    std::optional<Failure> shown() const;
  };

  bool read_heading(std::string_view text);
  bool read_run_line(std::string_view text);
  bool read_internal_shell(std::string_view text);
  void read_status(std::string_view text);
  void read_output(std::string_view text);
  void begin_section();
  std::string own_tool() const;
  Failure attributed(Failure failure) const;
  std::optional<Failure> failure(bool complete) const;

  bool introduced_;
  bool is_lit_;
  Section section_;
  size_t run_line_ = 0;
  std::optional<Failure> first_; ///< of the first command that failed on this RUN line
  std::optional<Failure> exit_;  ///< by the test's exit code, which is the last failing command's
  std::optional<Failure> unresolved_;
  int rules_ = 0; ///< `--` lines since `Script:`
  bool has_heading_ = false;
  bool from_start_ = false; ///< nothing of this RUN line's output is lost before here
  bool is_excerpt_ = false; ///< Buildbot has marked a cut
  bool in_script_ = false;
  bool echoes_command_ = false; ///< the next line is the RUN line's text
  bool ended_ = false;          ///< the last line was the `--` that ends output
  bool passed_ = false;
  bool timed_out_ = false;
  bool has_slow_tool_ = false;
  bool on_windows_ = false;
};

struct FailedRun {
  Failure failure;
  size_t run_line = 0;
};
/// Reads the whole output of a test that lit has failed.
FailedRun read_transcript(std::string_view output);

/// What a run of a GoogleTest program shows. A run in which no case is selected, or all are
/// skipped, is one that could not run.
RunResult interpret_gtest(std::string_view program, Ending ending, std::string_view output);

} // namespace culprit::lit
