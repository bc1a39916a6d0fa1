// Changes a C or C++ compiler's command so that it does another job with the same settings.
#pragma once

#include "culprit/core/text.hpp"

namespace culprit::reducer {

/// Prints the preprocessed source.
Strings preprocessing(const Strings &command, bool keeps_line_markers);
/// Only looks for errors.
Strings checking_syntax(const Strings &command);
/// Preprocessed source already holds the headers that `-include` names.
Strings without_forced_headers(const Strings &command);

} // namespace culprit::reducer
