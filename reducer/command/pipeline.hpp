// Edits the text of opt's `-passes`, such as `function(sroa,loop(licm)),globaldce`. It does no I/O.
#pragma once

#include "search/sweep.hpp"

#include <string>
#include <string_view>

namespace culprit::reducer {

/// The pipeline without the selected passes, and without the adaptors that are left empty.
std::string without_passes(std::string_view pipeline, Selection &selection);
/// For a pipeline of one pass, that pass without the adaptors around it.
std::string innermost_pass(std::string_view pipeline);

} // namespace culprit::reducer
