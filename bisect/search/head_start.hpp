// Looking for the culprit before bad is built, from a build that is at hand. Building bad is most
// of a search's cost, and the report already says what it would show.
#pragma once

#include "search/cause.hpp"
#include "search/investigation.hpp"

namespace culprit::bisect {

/// Whether the report is exact enough to stand for bad, and another build saves building that.
bool has_head_start(const Request &request, History &history, Lab &lab);

struct HeadStart {
  /// The early answer, or the commit that fails while its parent passes.
  std::optional<size_t> suspect;
  /// The proof of an early answer.
  std::optional<Origin> early;
};

/// Applies suspects to a passing build, or reverts them on a failing tip. It does not show that the
/// failure lasts until bad, so a confirmed answer has to go on from here.
HeadStart head_start(const Investigation &inv);

} // namespace culprit::bisect
