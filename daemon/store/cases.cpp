#include "store/cases.hpp"

#include "store/tables.hpp"
#include "triage/codec.hpp"
#include "triage/subjects.hpp"

namespace culprit::store {
namespace {

constexpr size_t max_log_bytes = 131072;

Answer answer_of(const triage::Diagnosis &found, Key case_id, unsigned position) {
  const bisect::Finding &finding = found.finding;
  auto named = found.commits.find(finding.culprit);
  bisect::Commit culprit = named != found.commits.end() ? named->second : bisect::Commit();
  return {.case_id = case_id,
          .position = position,
          .test = found.tests.at(0),
          .message = finding.failure ? finding.failure->message : "",
          .verdict = std::string(name_of(finding.verdict)),
          .advice = std::string(name_of(finding.advice)),
          .culprit = finding.culprit,
          .subject = culprit.subject,
          .author = culprit.author,
          .pull_request = triage::pull_request_in_title(culprit.subject)};
}

} // namespace

std::optional<Case> find_case(Database &database, Key id) {
  return select_one<Case>(database, "WHERE id = ?", {id});
}

Key add_case(Database &database, Case one) {
  one.opened = one.updated = now();
  return save(database, one);
}

std::optional<Case> record(Database &database, Key id, const Event &event) {
  std::optional<Case> after;
  database.transaction([&] {
    if (std::optional<Case> before = find_case(database, id))
      if (after = apply(*before, event, now()); after != before)
        save(database, *after);
  });
  return after;
}

std::vector<Case> open_cases(Database &database, Case::Kind kind) {
  return select<Case>(database, "WHERE closed = 0 AND kind = ? ORDER BY id",
                      {replace_all(name_of(kind), "-", "_")});
}

std::vector<Case> open_cases_of(Database &database, const std::string &builder) {
  return select<Case>(database,
                      "WHERE closed = 0 AND kind = 'post_commit' AND EXISTS (SELECT 1 FROM "
                      "sightings WHERE case_id = id AND sightings.builder = ?)",
                      {builder});
}

std::vector<Case> cases_with_test(Database &database, const std::string &test) {
  return select<Case>(
      database,
      "WHERE id IN (SELECT case_id FROM failures WHERE name = ?) ORDER BY id DESC LIMIT 100",
      {test});
}

std::vector<Case> running_cases(Database &database) {
  return select<Case>(database, "WHERE state = 'running'");
}

std::vector<Case> ready_cases(Database &database, size_t most) {
  return select<Case>(database,
                      "WHERE state = 'queued' AND not_before <= ? "
                      "ORDER BY kind != 'post_commit', verdict != '', kind = 'crash', id LIMIT ?",
                      {now(), static_cast<std::int64_t>(most)});
}

std::vector<Case> unpublished_cases(Database &database) {
  return select<Case>(database, "WHERE published = 0 ORDER BY id");
}

std::vector<Case> idle_cases_with_orders(Database &database) {
  return select<Case>(database, "WHERE orders_for != '' AND state NOT IN ('queued', 'running')");
}

std::vector<Case> open_cases_unreported_since(Database &database, Time time) {
  return select<Case>(database,
                      "WHERE closed = 0 AND opened < ?1 AND NOT EXISTS (SELECT 1 FROM sightings "
                      "WHERE case_id = id AND time >= ?1)",
                      {time});
}

long open_pull_request_after(Database &database, long previous) {
  return number(database,
                "SELECT pull_request FROM cases WHERE closed = 0 AND kind = 'premerge' "
                "ORDER BY pull_request <= ?, pull_request LIMIT 1",
                {previous});
}

std::int64_t queue_length_for(Database &database, Case::Kind kind) {
  return number(database,
                "SELECT count(*) FROM cases WHERE state = 'queued' AND (? OR kind = 'post_commit')",
                {std::int64_t{kind != Case::Kind::post_commit ? 1 : 0}});
}

Strings tests_of(Database &database, Key case_id) {
  return first_column<std::string>(
      database.read("SELECT name FROM failures WHERE case_id = ? ORDER BY rowid", {case_id}));
}

Failures failures_of(Database &database, Key case_id) {
  Failures failures;
  for (const std::string &json : first_column<std::string>(
           database.read("SELECT json FROM failures WHERE case_id = ? ORDER BY rowid", {case_id})))
    failures.push_back(codec::decode<reports::ReportedFailure>(json));
  return failures;
}

void add_failure(Database &database, Key case_id, const reports::ReportedFailure &failure) {
  database.write("INSERT INTO failures VALUES (?, ?, ?)",
                 {case_id, triage::identity_of(failure), codec::encode(failure)});
}

void replace_failure(Database &database, Key case_id, const reports::ReportedFailure &failure) {
  database.write("UPDATE failures SET json = ? WHERE case_id = ? AND name = ?",
                 {codec::encode(failure), case_id, triage::identity_of(failure)});
}

Findings findings_of(Database &database, Key case_id) {
  std::string json = text(database, "SELECT json FROM findings WHERE case_id = ?", {case_id});
  return json.empty() ? Findings() : codec::decode<Findings>(json);
}

void set_findings(Database &database, const Case &one, Findings findings) {
  std::ranges::stable_partition(findings, [](const triage::Diagnosis &found) {
    return found.finding.verdict != bisect::Verdict::fixed;
  });
  database.write("REPLACE INTO findings VALUES (?, ?)", {one.id, codec::encode(findings)});
  if (one.kind == Case::Kind::crash)
    return;
  database.write("DELETE FROM answers WHERE case_id = ?", {one.id});
  for (unsigned i = 0; i < findings.size(); ++i)
    save(database, answer_of(findings[i], one.id, i));
  if (findings.empty())
    return;
  Answer first = answer_of(findings.front(), one.id, 0);
  record(database, one.id,
         event::Answered{first.test, first.verdict, first.advice,
                         std::string(name_of(findings.front().finding.evidence)), first.culprit,
                         first.subject});
}

void set_pull_request_of(Database &database, const std::string &commit, long pull_request) {
  const std::string wrong = "WHERE culprit = ?1 AND pull_request != ?2";
  if (select_one<Answer>(database, wrong, {commit, pull_request}))
    database.write("UPDATE answers SET pull_request = ?2 " + wrong, {commit, pull_request});
}

void move_reports(Database &database, Key from, Key into) {
  database.write("DELETE FROM passes WHERE case_id = ?2 AND name IN (SELECT name FROM failures "
                 "WHERE case_id = ?1)",
                 {from, into});
  database.write("INSERT INTO failures SELECT ?2, name, json FROM failures WHERE case_id = ?1 AND "
                 "name NOT IN (SELECT name FROM failures WHERE case_id = ?2) ORDER BY rowid",
                 {from, into});
  database.write("DELETE FROM failures WHERE case_id = ?", {from});
  database.write("UPDATE OR REPLACE sightings SET case_id = ?2 WHERE case_id = ?1", {from, into});
  database.write("UPDATE reverts SET case_id = ?2 WHERE case_id = ?1", {from, into});
}

// This is no event, and leaves `updated` alone, as it changes every second.
void set_status(Database &database, Key case_id, const std::string &status) {
  database.write("UPDATE cases SET status = ? WHERE id = ? AND state = 'running'",
                 {status, case_id});
}

void set_range(Database &database, Key case_id, const std::vector<RangeCommit> &range) {
  database.transaction([&] {
    database.write("DELETE FROM range_commits WHERE case_id = ?", {case_id});
    for (const RangeCommit &commit : range)
      save(database, commit);
  });
}

void save_probe(Database &database, Probe probe, std::string_view log) {
  database.transaction([&] {
    std::string whole(log);
    if (auto known = select_one<Probe>(
            database, "WHERE case_id = ? AND test = ? AND label = ? AND reverts = ? AND clean = ?",
            {probe.case_id, probe.test, probe.label, probe.reverts,
             std::int64_t{probe.clean ? 1 : 0}})) {
      probe.id = known->id;
      probe.time = known->time;
      std::string earlier =
          text(database, "SELECT text FROM probe_logs WHERE probe = ?", {probe.id});
      whole = contains(earlier, log) ? earlier : (earlier + whole).substr(0, max_log_bytes);
    }
    database.write("REPLACE INTO probe_logs VALUES (?, ?)", {save(database, probe), whole});
  });
}

void add_size(Database &database, const Size &size) { save(database, size); }

void clear_sizes(Database &database, Key case_id, const std::string &test) {
  database.write("DELETE FROM sizes WHERE case_id = ? AND test = ?", {case_id, test});
}

} // namespace culprit::store
