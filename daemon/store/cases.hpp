// The stored cases, with their failures, their findings and what their runs have recorded.
#pragma once

#include "store/case_life.hpp"
#include "store/database.hpp"
#include "triage/triage.hpp"

namespace culprit::store {

using Failures = std::vector<reports::ReportedFailure>;
using Findings = std::vector<triage::Diagnosis>;

std::optional<Case> find_case(Database &database, Key id);
/// Stores a new case in the queue, and returns its key.
Key add_case(Database &database, Case one);
/// Applies the event to the stored case, and returns the result; nothing if the case is gone.
std::optional<Case> record(Database &database, Key id, const Event &event);

/// Oldest first.
std::vector<Case> open_cases(Database &database, Case::Kind kind);
/// The open post-commit cases that the builder has reported.
std::vector<Case> open_cases_of(Database &database, const std::string &builder);
/// The newest cases, open or closed, that have this test.
std::vector<Case> cases_with_test(Database &database, const std::string &test);
std::vector<Case> running_cases(Database &database);
/// The queued cases whose time has come, the most urgent kinds first.
std::vector<Case> ready_cases(Database &database, size_t most);
std::vector<Case> unpublished_cases(Database &database);
/// Those that will not run again, and may have left builds on the fleet.
std::vector<Case> idle_cases_with_orders(Database &database);
std::vector<Case> open_cases_unreported_since(Database &database, Time time);
/// The pull requests of open cases take turns: this gives the next one, or 0 if there is none.
long open_pull_request_after(Database &database, long previous);
/// How many queued cases are ahead of a new one of this kind. Pull requests and crash files do not
/// count against a breakage.
std::int64_t queue_length_for(Database &database, Case::Kind kind);

/// By their identities, in the order in which they were reported.
Strings tests_of(Database &database, Key case_id);
Failures failures_of(Database &database, Key case_id);
void add_failure(Database &database, Key case_id, const reports::ReportedFailure &failure);
/// Stores how one of the case's tests fails now.
void replace_failure(Database &database, Key case_id, const reports::ReportedFailure &failure);

Findings findings_of(Database &database, Key case_id);
/// Stores them with those that are fixed last, and makes the first the case's answer.
void set_findings(Database &database, const Case &one, Findings findings);

/// Corrects what a culprit's subject has suggested by what the forge says. 0 is a direct push.
void set_pull_request_of(Database &database, const std::string &commit, long pull_request);

/// Moves what was reported of one case to another, whose tests it joins.
void move_reports(Database &database, Key from, Key into);

void set_status(Database &database, Key case_id, const std::string &status);
void set_range(Database &database, Key case_id, const std::vector<RangeCommit> &range);
/// A further run of a known probe, or one that a resumed search replays, updates its row.
void save_probe(Database &database, Probe probe, std::string_view log);
void add_size(Database &database, const Size &size);
void clear_sizes(Database &database, Key case_id, const std::string &test);

} // namespace culprit::store
