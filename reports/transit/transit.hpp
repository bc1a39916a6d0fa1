// Undoes the compression, re-encoding and line decoration that a report picks up in transit. Bytes
// are pushed through a chain of stages, each of which holds at most one line: gzip, then the
// encoding, then line splitting.
#pragma once

#include "culprit/core/error.hpp"

#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace culprit::reports {

/// A line as it was printed, but without blanks at its ends. It is never empty.
struct Line {
  std::string_view text;
  /// False for a line that may have lost its end, such as a last one without a line break.
  bool whole = true;
};
using LineHandler = std::function<void(const Line &)>;
using ErrorHandler = std::function<void(const Error &)>;

class Stage {
public:
  virtual ~Stage() = default;
  virtual void write(std::string_view bytes) = 0;
  virtual void finish() = 0;
};
using StagePtr = std::unique_ptr<Stage>;

/// Expands gzip, and passes anything else on.
StagePtr gunzip(StagePtr next);
/// Turns UTF-16 into UTF-8, and passes anything else on.
StagePtr decode(StagePtr next);
/// Splits text into lines, and repairs each. A line over the limit is shortened, and `on_long_line`
/// is told.
StagePtr split_lines(LineHandler handler, ErrorHandler on_long_line);

/// A stage that waits for the first `count` bytes, and lets `choose` say where the stream goes.
StagePtr sniff(size_t count, std::function<StagePtr(std::string_view head, StagePtr)> choose,
               StagePtr next);

/// `line` without colour codes, quotation marks, timestamps and other prefixes. The result points
/// into `line` or `scratch`.
std::string_view undecorated(std::string_view line, std::string &scratch);
/// Removes the backticks around lines that were pasted as Markdown's inline code.
class InlineCode {
public:
  Line unmarked(Line line);

private:
  bool is_open_ = false; ///< an earlier line began inline code and did not end it
};

/// Puts back each `@` that a mail archive has spelled out, where ` at ` can mean nothing else.
std::string with_at_signs(std::string_view line);

} // namespace culprit::reports
