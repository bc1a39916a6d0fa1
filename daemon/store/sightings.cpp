#include "store/sightings.hpp"

#include "store/tables.hpp"

namespace culprit::store {

void add_sighting(Database &database, const Sighting &sighting) { save(database, sighting); }

std::vector<Sighting> recent_sightings(Database &database, Key case_id, size_t most) {
  return select<Sighting>(database, "WHERE case_id = ? ORDER BY rowid DESC LIMIT ?",
                          {case_id, static_cast<std::int64_t>(most)});
}

std::vector<Sighting> first_sightings(Database &database, Key case_id) {
  return select<Sighting>(database,
                          "WHERE rowid IN (SELECT min(rowid) FROM sightings WHERE case_id = ? "
                          "GROUP BY builder) ORDER BY rowid",
                          {case_id});
}

std::vector<Sighting> latest_sightings(Database &database, Key case_id) {
  return select<Sighting>(database,
                          "WHERE rowid IN (SELECT max(rowid) FROM sightings WHERE case_id = ? "
                          "GROUP BY builder) ORDER BY builder",
                          {case_id});
}

std::vector<Sighting> sighted_ranges(Database &database, Key case_id) {
  return select<Sighting>(database, "WHERE case_id = ? GROUP BY good, bad", {case_id});
}

std::vector<Sighting> blaming_sightings(Database &database, Key case_id) {
  return select<Sighting>(database,
                          "WHERE case_id = ? AND (blamed_pull_request != 0 OR blamed_commit != '') "
                          "GROUP BY blamed_pull_request, blamed_commit ORDER BY blamed_commit",
                          {case_id});
}

std::vector<Sighting> sightings_against(Database &database, long pull_request,
                                        const std::string &commit) {
  return select<Sighting>(database,
                          "WHERE (blamed_pull_request = ?1 AND ?1 != 0) OR "
                          "(blamed_commit = ?2 AND ?2 != '') GROUP BY case_id, builder, bad",
                          {pull_request, commit});
}

std::vector<Key> cases_with_the_same_blame(Database &database, const Case &one) {
  return first_column<Key>(database.read(
      "WITH blame AS (SELECT DISTINCT case_id, blamed_pull_request AS pull, blamed_commit AS hash "
      "  FROM sightings WHERE blamed_pull_request != 0 OR blamed_commit != '') "
      "SELECT id FROM cases WHERE (closed = 0 OR closed > ?2) "
      "AND id IN (SELECT theirs.case_id FROM blame ours, blame theirs WHERE ours.case_id = ?1 AND "
      "  ((ours.hash != '' AND theirs.hash = ours.hash) OR "
      "   (ours.pull != 0 AND theirs.pull IN (0, ours.pull))))",
      {one.id, one.opened}));
}

void detach_range(Database &database, const Sighting &sighting) {
  const std::string theirs = "FROM sightings WHERE case_id = ? AND good = ? AND bad = ?";
  const Cells range{sighting.case_id, sighting.good, sighting.bad};
  database.write("UPDATE reports SET state = 'waiting' WHERE id IN (SELECT report " + theirs + ")",
                 range);
  database.write("DELETE " + theirs, range);
}

void forget_good(Database &database, Key case_id, const std::string &good) {
  database.write("UPDATE sightings SET good = '' WHERE case_id = ? AND good = ?", {case_id, good});
}

void add_pass(Database &database, Key case_id, const std::string &builder, const std::string &test,
              const std::string &commit) {
  database.write("INSERT OR IGNORE INTO passes VALUES (?, ?, ?, ?)",
                 {case_id, builder, test, commit});
}

std::string pass_of(Database &database, Key case_id, const std::string &builder,
                    const std::string &test) {
  return text(database, "SELECT hash FROM passes WHERE case_id = ? AND builder = ? AND name = ?",
              {case_id, builder, test});
}

} // namespace culprit::store
