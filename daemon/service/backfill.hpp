// Copies a Buildbot's builds into the lab's history.
#pragma once

#include "buildbot/history.hpp"
#include "store/builds.hpp"

namespace culprit::service {

/// A finished build as the history has it before its logs are read.
store::Build row_of(const buildbot::Client &client, const buildbot::Build &build);

void save_outcome(store::Database &database, const buildbot::Client &client,
                  const buildbot::Outcome &outcome);

/// Fills in the builds that came before a red one, such as those from before the daemon's start.
/// Of the red ones it reads a few: those just before, and if `looks_for_flakes` the short streaks.
/// No log is read twice.
void backfill(store::Database &database, const buildbot::Client &client,
              const buildbot::History &history, const buildbot::Build &build,
              bool looks_for_flakes);

} // namespace culprit::service
