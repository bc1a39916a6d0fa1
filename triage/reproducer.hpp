// What a person needs to see a failure for themselves: reduced IR, or else a command.
#pragma once

#include "culprit/bisect/suite.hpp"
#include "triage/triage.hpp"

namespace culprit::triage {

/// Reduces the test on the builds that decided the finding, and writes the result into `folder`.
/// Where that is tried in vain, a note says why.
void add_reproducer(Diagnosis &one, const bisect::LitTest &test,
                    const bisect::Repository &repository, Prober &prober, reducer::Request request,
                    const fs::path &folder, Progress &progress);

std::string command_that_shows(const bisect::Subject &subject, const Failure &failure,
                               const bisect::Layout &layout);

} // namespace culprit::triage
