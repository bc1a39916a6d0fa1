// Which reports have shown the failure of a case, and whom they blame.
#pragma once

#include "store/database.hpp"
#include "store/records.hpp"

namespace culprit::store {

void add_sighting(Database &database, const Sighting &sighting);
/// The newest first.
std::vector<Sighting> recent_sightings(Database &database, Key case_id, size_t most);
/// The first of each builder, in the order in which they came.
std::vector<Sighting> first_sightings(Database &database, Key case_id);
/// The latest of each builder, by the builders' names.
std::vector<Sighting> latest_sightings(Database &database, Key case_id);
/// One for each pair of good and bad.
std::vector<Sighting> sighted_ranges(Database &database, Key case_id);

/// Those that blame a pull request or a commit.
std::vector<Sighting> blaming_sightings(Database &database, Key case_id);
/// Those of all cases that blame this pull request, or this commit. Either may be unknown.
std::vector<Sighting> sightings_against(Database &database, long pull_request,
                                        const std::string &commit);
/// The cases that may blame a change that this one blames, and were open during its life. Only the
/// forge knows a commit's pull request, so a blamed commit is taken to match any pull request.
std::vector<Key> cases_with_the_same_blame(Database &database, const Case &one);

/// Removes the sightings with this one's range, and queues their reports to be read again.
void detach_range(Database &database, const Sighting &sighting);
/// Clears this good commit from the case's sightings.
void forget_good(Database &database, Key case_id, const std::string &good);

/// Records that a builder has passed one of a case's tests, while another kept it red.
void add_pass(Database &database, Key case_id, const std::string &builder, const std::string &test,
              const std::string &commit);
/// The commit of that pass; empty if there is none.
std::string pass_of(Database &database, Key case_id, const std::string &builder,
                    const std::string &test);

} // namespace culprit::store
