// A released migration never changes. A new schema is a new migration at the end, and a database
// of its version in tests/fixtures/state/.
#include "store/database.hpp"

#include <array>

namespace culprit::store {
namespace {

constexpr std::string_view version_1 = R"(
CREATE TABLE reports (
  id INTEGER PRIMARY KEY AUTOINCREMENT, source TEXT, delivery TEXT, build INTEGER, builder TEXT,
  url TEXT, pull_request INTEGER, good TEXT, bad TEXT, name TEXT, command TEXT, written REAL,
  received REAL, state TEXT, note TEXT, attempts INTEGER, not_before REAL);
CREATE INDEX reports_by_delivery ON reports (delivery);
CREATE INDEX reports_by_state ON reports (state);
CREATE TABLE report_texts (
  report INTEGER PRIMARY KEY REFERENCES reports ON DELETE CASCADE, text TEXT);

CREATE TABLE cases (
  id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT, state TEXT, title TEXT, status TEXT,
  report INTEGER, builder TEXT, url TEXT, windows INTEGER, pull_request INTEGER, good TEXT,
  bad TEXT, verdict TEXT, advice TEXT, evidence TEXT, culprit TEXT, subject TEXT, opened REAL,
  updated REAL, closed REAL, why_closed TEXT, green TEXT, merged_into INTEGER, tip TEXT,
  published INTEGER, approved INTEGER, attempts INTEGER, not_before REAL);
CREATE INDEX cases_by_state ON cases (state);
CREATE INDEX cases_by_closing ON cases (closed);
CREATE INDEX cases_by_publication ON cases (published);
CREATE TABLE failures (
  case_id INTEGER REFERENCES cases ON DELETE CASCADE, name TEXT, json TEXT);
CREATE INDEX failures_by_case ON failures (case_id);
CREATE INDEX failures_by_name ON failures (name);
CREATE TABLE findings (case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE, json TEXT);
CREATE TABLE sightings (
  case_id INTEGER REFERENCES cases ON DELETE CASCADE, report INTEGER, builder TEXT, url TEXT,
  good TEXT, bad TEXT, step TEXT, blamed_pull_request INTEGER, blamed_commit TEXT, time REAL,
  UNIQUE (report, case_id));
CREATE INDEX sightings_by_case ON sightings (case_id, builder);
CREATE TABLE passes (
  case_id INTEGER REFERENCES cases ON DELETE CASCADE, builder TEXT, name TEXT, hash TEXT,
  UNIQUE (case_id, builder, name));
CREATE TABLE range_commits (
  case_id INTEGER REFERENCES cases ON DELETE CASCADE, position INTEGER, hash TEXT, subject TEXT,
  UNIQUE (case_id, position));
CREATE TABLE probes (
  id INTEGER PRIMARY KEY AUTOINCREMENT, case_id INTEGER REFERENCES cases ON DELETE CASCADE,
  test TEXT, label TEXT, hash TEXT, reverts TEXT, clean INTEGER, sign TEXT, outcome TEXT,
  time REAL);
CREATE INDEX probes_by_case ON probes (case_id);
CREATE TABLE probe_logs (probe INTEGER PRIMARY KEY REFERENCES probes ON DELETE CASCADE, text TEXT);
CREATE TABLE sizes (
  case_id INTEGER REFERENCES cases ON DELETE CASCADE, test TEXT, time REAL, instructions INTEGER,
  bytes INTEGER);
CREATE INDEX sizes_by_case ON sizes (case_id);

CREATE TABLE sections (
  case_id INTEGER REFERENCES cases ON DELETE CASCADE, pull_request INTEGER, text TEXT,
  news INTEGER, UNIQUE (case_id, pull_request));
CREATE INDEX sections_by_pull_request ON sections (pull_request);
CREATE TABLE comments (
  pull_request INTEGER PRIMARY KEY, body TEXT, state TEXT, note TEXT, forge_id INTEGER, url TEXT,
  approved INTEGER, first_sent REAL, last_sent REAL, attempts INTEGER, not_before REAL);
CREATE INDEX comments_by_state ON comments (state);

CREATE TABLE marks (name TEXT PRIMARY KEY, value TEXT);
)";

// An approval used to last, and now ends when its comment is posted.
constexpr std::string_view version_2 = R"(
ALTER TABLE reports ADD COLUMN needs TEXT DEFAULT 'nothing';
ALTER TABLE cases DROP COLUMN approved;
ALTER TABLE cases ADD COLUMN orders_for TEXT DEFAULT '';
ALTER TABLE range_commits ADD COLUMN author TEXT DEFAULT '';
ALTER TABLE comments ADD COLUMN unseen_posts INTEGER DEFAULT 0;
ALTER TABLE comments ADD COLUMN next_search REAL DEFAULT 0;
UPDATE comments SET approved = 0 WHERE state = 'posted';
UPDATE comments SET unseen_posts = 1 WHERE last_sent > 0 AND forge_id = 0;

CREATE TABLE builds (
  id INTEGER PRIMARY KEY AUTOINCREMENT, origin TEXT UNIQUE, builder TEXT, hash TEXT, url TEXT,
  result TEXT, complete_steps TEXT, is_flake INTEGER, windows INTEGER, previous TEXT,
  finished REAL);
CREATE INDEX builds_by_builder ON builds (builder, finished);
CREATE INDEX builds_by_time ON builds (finished);
CREATE TABLE build_failures (
  build INTEGER REFERENCES builds ON DELETE CASCADE, name TEXT, step TEXT, json TEXT,
  UNIQUE (build, name));
CREATE INDEX build_failures_by_name ON build_failures (name);

CREATE TABLE reverts (
  culprit TEXT PRIMARY KEY, case_id INTEGER REFERENCES cases ON DELETE CASCADE, state TEXT,
  asked INTEGER, note TEXT, pull_request INTEGER, url TEXT, sent REAL, attempts INTEGER,
  not_before REAL);
CREATE INDEX reverts_by_case ON reverts (case_id);

CREATE TABLE answers (
  case_id INTEGER REFERENCES cases ON DELETE CASCADE, position INTEGER, test TEXT, message TEXT,
  verdict TEXT, advice TEXT, culprit TEXT, subject TEXT, author TEXT, pull_request INTEGER,
  UNIQUE (case_id, position));
CREATE INDEX answers_by_culprit ON answers (culprit);
CREATE INDEX range_commits_by_hash ON range_commits (hash);
WITH found AS (
  SELECT case_id, key, value, json_extract(value, '$.finding.culprit') AS hash
  FROM findings, json_each(findings.json)
  WHERE case_id IN (SELECT id FROM cases WHERE kind != 'crash')),
named AS (SELECT *, json_extract(value, '$.commits."' || hash || '"') AS named FROM found)
INSERT INTO answers SELECT case_id, key, ifnull(json_extract(value, '$.tests[0]'), ''),
  ifnull(json_extract(value, '$.finding.failure.message'), ''),
  replace(json_extract(value, '$.finding.verdict'), '_', '-'),
  replace(json_extract(value, '$.finding.advice'), '_', '-'), hash,
  ifnull(json_extract(named, '$.subject'), ''), ifnull(json_extract(named, '$.author'), ''), 0
  FROM named;
UPDATE answers SET pull_request =
  CAST(substr(subject, length(rtrim(subject, '0123456789)')) + 1) AS INTEGER)
  WHERE subject LIKE '%)' AND rtrim(subject, '0123456789)') LIKE '%(#';
)";

} // namespace

std::span<const std::string_view> schema() {
  static constexpr std::array migrations{version_1, version_2};
  return migrations;
}

} // namespace culprit::store
