// Classifies single lines of a tool's output, without regard to the lines around them. Callers must
// not pass an empty line.
#pragma once

#include "culprit/core/failure.hpp"

namespace culprit::output {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// A name from a stack dump, without its `@` and quotation marks.
std::string symbol(std::string_view name);
/// Returns the function of a stack frame, without its parameters. It is empty if the frame has no
/// symbol or belongs to crash handling, such as `abort` or a signal handler.
std::string frame_function(std::string_view frame);
/// Returns the tool's name from a message prefix such as `llc: ` or `C:\bin\llc.exe: `. It is empty
/// if the word is an input file or a source location.
std::string speaker(std::string_view word);
/// Whether the line is a comment of a test, part of FileCheck's input dump, or source quoted by a
/// compiler. Such lines can contain any message without it having occurred.
bool is_quoted_text(std::string_view line);
/// Whether the line is an IR value, as the verifier prints below an error message.
bool is_value(std::string_view line);
/// The first word in the line that leads into a message, as in `error: ` or `LLVM ERROR: `.
std::string_view lead_in_of(std::string_view line);
/// Whether the line starts a new diagnostic. This is asked where a quoted source line could also
/// appear.
bool starts_message(std::string_view line);
/// Whether the message says only that IR verification failed, and not why.
bool blames_verifier(std::string_view message);

std::optional<Failure> assertion_in(std::string_view line);
std::optional<Failure> sanitizer_report_in(std::string_view line);
/// The error of a shell or a dynamic loader that could not start a tool.
std::optional<Failure> start_failure_in(std::string_view line);
std::optional<Failure> mismatch_in(std::string_view line);

} // namespace culprit::output
