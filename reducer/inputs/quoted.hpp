// Extracts IR that is quoted in the Markdown of a bug report or in a diff hunk. It does no I/O.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace culprit::reducer {

/// The IR in a fenced block or on the new side of a hunk; nothing if `text` is neither. Where the
/// IR has no RUN line but the text shows an llc or opt command, that becomes its RUN line, and so
/// is held to the same rules as any other.
std::optional<std::string> quoted_ir(std::string_view text);

} // namespace culprit::reducer
