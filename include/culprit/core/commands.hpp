// Commands and their endings, as logs show them.
#pragma once

#include "culprit/core/failure.hpp"

#include <set>

namespace culprit {

/// As much of a line as facts are read from.
inline std::string_view head_of(std::string_view line) { return line.substr(0, 32768); }

/// Takes the first word, with its quotes, off a command line. Unlike `shell::parse`, this accepts
/// any text, and leaves the backslashes of Windows paths alone.
std::string_view next_word(std::string_view &line);

/// What is known of the command, or the pipeline, that some output comes from.
struct Commands {
  std::set<std::string> tools;
  bool expects_error = false; ///< one is under `not`
  bool expects_crash = false; ///< one is under `not --crash`
  bool on_windows = false;

  /// Takes in a shell line, whose words may be quoted.
  void add(std::string_view line);
  /// The only tool that is not a checker of output; empty if there are none or several.
  std::string only_tool() const;
};

/// The crash or the killing that an exit status such as `-6`, `134` or `0xc0000005` stands for.
std::optional<Failure> failure_of_status(std::string_view status);
/// The same for a shell's notice, such as `Segmentation fault (core dumped)`.
std::optional<Failure> failure_of_notice(std::string_view line);

inline bool is_crash(const Failure &failure) {
  return failure.kind == Kind::crash || failure.kind == Kind::sanitizer;
}

/// Drops a pass that only stands in for the real one, which was on a line that is lost.
Failure without_doubtful_facts(Failure failure);

} // namespace culprit
