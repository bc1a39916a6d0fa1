// Where things go in the drawings. Each x is in percent, so a drawing fits any width while its
// marks and words keep their size.
#pragma once

#include "web/api/objects.hpp"

namespace culprit::web {

/// For range.html: the range as a line, with the test's visits above it and its reverts below.
json::object draw_range(const Dossier &dossier, const std::string &test,
                        const std::string &culprit);

/// For sizes.html; null unless the test's reduction has made a step.
json::value draw_sizes(const Dossier &dossier, const std::string &test);

} // namespace culprit::web
