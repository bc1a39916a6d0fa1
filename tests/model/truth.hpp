// What may be said about a history. This reads the trees themselves, and no probe's result.
#pragma once

#include "culprit/bisect/finding.hpp"
#include "model/history.hpp"

#include <set>

namespace culprit::model {

/// A commit's id is its index.
inline size_t index_of(const bisect::Id &id) { return std::stoul(id); }

/// The commits that brought in what makes a test fail at bad.
std::set<size_t> guilty_commits(const History &history, size_t test);
/// Whether runs can single out a guilty commit: it is the first to fail, or its revert passes.
bool can_be_known(const History &history, size_t test);

/// What is untrue or harmful in a finding about a test; empty if nothing is.
std::string fault_in(const History &history, size_t test, const bisect::Finding &finding);
/// Whether a commit's author may be told that none of the failures at bad is theirs.
bool may_be_cleared(const History &history, size_t commit, bool flaky = false);

} // namespace culprit::model
