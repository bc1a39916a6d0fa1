// What a person needs to see a failure for themselves: reduced IR, or else a command.
#pragma once

#include "culprit/bisect/suite.hpp"
#include "triage/triage.hpp"

namespace culprit::triage {

/// A test, and the search that was made for it.
struct Investigated {
  const bisect::LitTest &test;
  const bisect::Request &request;
};

/// Reduces the test on the builds that decided the finding, and writes the result into `folder`.
/// Where that is tried in vain, a note says why.
void add_reproducer(Diagnosis &one, const Investigated &investigated,
                    const bisect::Repository &repository, Prober &prober, reducer::Request request,
                    const fs::path &folder, Progress &progress);

std::string command_that_shows(const bisect::Subject &subject, const Failure &failure,
                               const bisect::Layout &layout);

} // namespace culprit::triage
