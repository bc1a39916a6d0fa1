// Reading what config/buildbot/culprit_worker.py prints.
#pragma once

#include "culprit/bisect/fleet.hpp"

namespace culprit::buildbot {

struct ProbeLogs {
  std::string checkout;
  std::string build;
  std::string test;
};

/// A probe counts as lost if its logs do not say how it ended, or if a fault of the worker's
/// machine broke the build.
bisect::OrderState read_probe(const ProbeLogs &logs);

} // namespace culprit::buildbot
