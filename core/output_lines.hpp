// What one line of a tool's output says, whatever the lines around it. No line is empty.
#pragma once

#include "culprit/core/failure.hpp"

namespace culprit::output {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// A name from a stack dump, without its `@` and quotation marks.
std::string symbol(std::string_view name);
/// The function of a stack frame, without its parameters; empty if it has no symbol, or only
/// belongs to the machinery of dying.
std::string frame_function(std::string_view frame);
/// The tool in `llc: ` or `C:\bin\llc.exe: `; empty if the word is an input's name or a place.
std::string speaker(std::string_view word);
/// Whether the line is a test's comment, or is from FileCheck's dump or a compiler's listing. These
/// may spell out any message.
bool is_quoted_text(std::string_view line);
/// Whether the line is a value, such as the IR verifier prints under a complaint.
bool is_value(std::string_view line);
/// The first word in the line that leads into a message, as in `error: ` or `LLVM ERROR: `.
std::string_view lead_in_of(std::string_view line);
/// Whether the line is a message, where a line of source might have stood.
bool starts_message(std::string_view line);
/// Whether the message only says that the IR verifier has spoken.
bool blames_verifier(std::string_view message);

std::optional<Failure> assertion_in(std::string_view line);
std::optional<Failure> sanitizer_report_in(std::string_view line);
std::optional<Failure> mismatch_in(std::string_view line);

} // namespace culprit::output
