#include "store/builds.hpp"

#include "store/tables.hpp"
#include "triage/codec.hpp"
#include "triage/subjects.hpp"

namespace culprit::store {
namespace {

/// One breakage can fail every test on every builder, which would fill the database.
constexpr size_t most_failures_of_a_build = 500;

Key key_of(Database &database, const Build &build) {
  return number(database, "SELECT id FROM builds WHERE origin = ?", {build.origin});
}

} // namespace

void note_build(Database &database, const Build &build) {
  if (key_of(database, build) == 0)
    database.transaction([&] {
      if (key_of(database, build) == 0)
        save(database, build);
    });
}

void save_build(Database &database, Build build, const std::vector<FailureInBuild> &failures) {
  if (failures.size() > most_failures_of_a_build)
    build.complete_steps.clear();
  database.transaction([&] {
    build.id = key_of(database, build);
    build.is_flake = number(database, "SELECT is_flake FROM builds WHERE id = ?", {build.id}) != 0;
    build.id = save(database, build);
    for (const FailureInBuild &one :
         std::span(failures).first(std::min(failures.size(), most_failures_of_a_build)))
      database.write(
          "REPLACE INTO build_failures VALUES (?, ?, ?, ?)",
          {build.id, triage::identity_of(one.reported), one.step, codec::encode(one.reported)});
  });
}

std::vector<Build> builds_of(Database &database, const std::string &builder) {
  std::vector<Build> builds =
      select<Build>(database, "WHERE builder = ? ORDER BY finished DESC, id DESC LIMIT ?",
                    {builder, std::int64_t{builds_remembered}});
  std::ranges::reverse(builds);
  return builds;
}

std::map<Key, FailureInBuild> failures_on(Database &database, const std::string &builder,
                                          const std::string &test) {
  std::map<Key, FailureInBuild> failures;
  for (const Cells &row :
       database.read("SELECT build, step, json FROM builds JOIN build_failures ON build = id "
                     "WHERE builder = ? AND name = ? ORDER BY finished DESC, id DESC LIMIT ?",
                     {builder, test, std::int64_t{builds_remembered}}))
    failures[std::get<Key>(row[0])] = {
        std::get<std::string>(row[1]),
        codec::decode<reports::ReportedFailure>(std::get<std::string>(row[2]))};
  return failures;
}

Strings builders_that_failed(Database &database, const std::string &test, bool windows) {
  return first_column<std::string>(
      database.read("SELECT builder FROM build_failures JOIN builds ON build = id WHERE name = ? "
                    "AND windows = ? GROUP BY builder ORDER BY count(*) DESC, builder LIMIT 20",
                    {test, std::int64_t{windows ? 1 : 0}}));
}

Time red_since(Database &database, const Case &one) {
  std::vector<Cells> rows = database.read(
      "SELECT ifnull(min(finished), ?2) FROM builds WHERE builder = ?1 AND finished <= ?2 AND "
      "result IN ('red', 'unread') AND finished > ifnull((SELECT finished FROM builds WHERE "
      "builder = ?1 AND finished <= ?2 AND (result = 'green' OR (result = 'red' AND NOT EXISTS "
      "(SELECT 1 FROM build_failures CROSS JOIN failures USING (name) WHERE build = id AND "
      "case_id = ?3))) ORDER BY finished DESC LIMIT 1), 0)",
      {one.builder, one.opened, one.id});
  return std::get<Time>(rows.at(0).at(0));
}

void mark_flake(Database &database, const std::string &builder, const std::string &commit) {
  database.write("UPDATE builds SET is_flake = 1 WHERE builder = ? AND hash = ? AND result = 'red'",
                 {builder, commit});
}

std::vector<BuilderHealth> health_of_builders(Database &database) {
  std::vector<BuilderHealth> builders;
  for (const Cells &row : database.read(
           "SELECT builder, count(*), sum(result IN ('red', 'unread')), sum(is_flake), "
           "sum(result = 'lost') FROM (SELECT DISTINCT builder AS name FROM builds WHERE finished "
           "> ?) CROSS JOIN builds ON id IN (SELECT id FROM builds WHERE builder = name ORDER BY "
           "finished DESC LIMIT ?) GROUP BY builder ORDER BY builder",
           {now() - 7 * one_day, std::int64_t{builds_remembered}}))
    builders.push_back({std::get<std::string>(row[0]), std::get<Key>(row[1]), std::get<Key>(row[2]),
                        std::get<Key>(row[3]), std::get<Key>(row[4])});
  return builders;
}

} // namespace culprit::store
