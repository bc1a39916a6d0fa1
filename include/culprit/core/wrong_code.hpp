// Runs a program of IR before and after opt or llc has compiled it.
#pragma once

#include "culprit/core/run.hpp"

namespace culprit {

/// What a program has done. Standard error is left out, as lli prints a stack dump there.
struct Behaviour {
  Ending ending;
  std::string out;

  bool operator==(const Behaviour &) const = default;
  /// Such as `prints "7" and exits with 0`.
  std::string describe() const;
};

/// Whether the command is llc, whose output is linked, rather than opt, whose output lli runs.
/// Throws an Error if it is neither.
bool makes_object(const Strings &command);
/// The opt or llc command, changed to print bitcode or an object file.
Strings printing_program(const Strings &command);

/// The command that runs IR or bitcode, with `@@`. It optimizes nothing.
Strings lli_command(const fs::path &lli);
/// Reads a run of that command; nothing if lli could not load the program.
std::optional<Behaviour> behaviour_under_lli(ProcessResult run);
/// Links an object file with the system's compiler driver and runs it; nothing if it does not link.
std::optional<Behaviour> behaviour_of_object(std::string_view object, const Limits &limits,
                                             const Stop *stop = nullptr);

/// Compiles `input` with `command`, which has `@@`, and runs both programs. If they behave
/// differently, the result is a mismatch.
RunResult compare_behaviours(const Strings &command, const fs::path &input, const fs::path &lli,
                             const Limits &limits);

} // namespace culprit
