// From what a report names to what can be bisected.
#pragma once

#include "culprit/bisect/subject.hpp"
#include "reports/report.hpp"

namespace culprit::triage {

/// A test's path, a build's output, or failing both the kind of failure.
std::string name_of(const reports::ReportedFailure &reported);

/// The same with any suite but `LLVM` before it, which tells one failing test from all others.
std::string identity_of(const reports::ReportedFailure &reported);

/// Why this failure cannot be replayed in any repository; nothing if it may be.
std::optional<std::string> obstacle_to_replay(const reports::ReportedFailure &reported);

/// A reported test as the tree has it. Throws an Error if its path leads out of the suite, as a
/// link may.
bisect::LitTest test_in_tree(const bisect::Repository &repository, const bisect::Id &commit,
                             const reports::ReportedFailure &reported);
/// The same for a test as a person names it: `SUITE :: PATH`, a path from the repository's root, or
/// a path within the suite `LLVM`.
bisect::LitTest test_named(const bisect::Repository &repository, const bisect::Id &commit,
                           const std::string &name);

/// Whether a builder's fault is one that no commit can cause: a full disk, the network or a lost
/// worker. A hang or a lack of memory may well be the compiler's.
bool is_beyond_any_commit(const Failure &fault);

/// The N of a title that ends in `(#N)`, or 0.
long pull_request_in_title(std::string_view subject);
/// The latest commit up to `tip` with that in its title; empty if there is none of late.
bisect::Id commit_of_pull_request(const bisect::Repository &repository, const bisect::Id &tip,
                                  long number);

/// The arguments in the command that came with a crash file; none if it is empty. Throws NoResult
/// unless a RUN line could run it too.
Strings crash_command(const std::string &line, const Strings &allowed_tools);

} // namespace culprit::triage
