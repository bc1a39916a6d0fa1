// The parameters by which the API and the board search for cases.
#pragma once

#include "web/call.hpp"

namespace culprit::web {

inline constexpr auto filter_parameters = std::to_array<const char *>(
    {"q", "test", "commit", "author", "pull_request", "builder", "verdict", "state"});

/// In the order in which the board offers them.
Strings all_verdicts();

/// Throws Rejected. Without `state`, a search covers all cases, and a plain list those of `plain`.
store::CaseFilter filter_of(const Call &call, store::CaseFilter::State plain);

/// Cuts `rows`, which may have one more, to `most`. Returns the `before` of the next page, or 0.
template <typename Row> store::Key cut_to_page(std::vector<Row> &rows, size_t most) {
  if (rows.size() <= most)
    return 0;
  rows.resize(most);
  return rows.back().id;
}

} // namespace culprit::web
