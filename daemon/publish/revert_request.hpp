// Which findings deserve a pull request that reverts their culprit, and what it says. Pure.
#pragma once

#include "publish/forge/forge.hpp"
#include "triage/triage.hpp"

namespace culprit::publish {

/// The green revert of a confirmed regression; null for any other finding.
const bisect::RevertTrial *revert_to_offer(const triage::Diagnosis &one);

/// Whether someone's pull request says that it reverts or fixes the culprit, which came from the
/// pull request `origin`, or from none if that is 0.
bool addresses(const PullRequest &pull, const bisect::Commit &culprit, long origin);

std::string title_of_revert(const bisect::Commit &culprit);
/// The reason, the tests that were run on the revert, and the reproducer.
std::string body_of_revert(const triage::Diagnosis &one, long origin);

} // namespace culprit::publish
