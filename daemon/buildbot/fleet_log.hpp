// Reading what config/buildbot/culprit_worker.py prints.
#pragma once

#include "culprit/bisect/fleet.hpp"

namespace culprit::buildbot {

struct ProbeLogs {
  std::string checkout;
  std::string build;
  std::string test;
};

/// A probe that has not said how it ended is lost, and so is one whose machine broke the build.
bisect::OrderState read_probe(const ProbeLogs &logs);

} // namespace culprit::buildbot
