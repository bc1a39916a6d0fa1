// What a test expects beside what the tool prints, from what FileCheck has said.
#pragma once

#include "web/api/objects.hpp"

namespace culprit::web {

/// For mismatch.html: the log's first complaint of FileCheck's. Null if it has none.
json::value mismatch_in(std::string_view log);

/// For mismatch.html too: the two sides of a diff from the good compiler's output to the bad one's.
json::value sides_of(std::string_view diff);

} // namespace culprit::web
