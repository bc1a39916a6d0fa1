#include "store/store.hpp"

#include "store/builds.hpp"
#include "store/cases.hpp"
#include "store/inbox.hpp"
#include "store/outbox.hpp"
#include "store/sightings.hpp"
#include "store/tables.hpp"

namespace culprit::store {
namespace {

/// The most rows that one transaction removes, so that no other write waits for long.
constexpr int batch = 50;

constexpr const char *barred = "barred ";

} // namespace

Key Store::add_report(Report report, std::string_view body) {
  auto known = [&] {
    return report.delivery.empty()
               ? 0
               : number(database_, "SELECT id FROM reports WHERE delivery = ?", {report.delivery});
  };
  if (Key id = known(); id != 0 || !mark(database_, barred + report.delivery).empty())
    return id;
  database_.transaction([&] {
    if (report.id = known(); report.id != 0)
      return;
    if (number(database_, "SELECT count(*) FROM reports WHERE state = 'waiting'") >=
        limits_.max_queue)
      throw QueueFull("{} wait to be read, which is daemon.max_queue; send it again later",
                      counted(limits_.max_queue, "report"));
    if (static_cast<std::uint64_t>(bytes()) + body.size() > limits_.max_bytes)
      throw QueueFull("the database has reached daemon.keep_gib; send it again later");
    report.received = now();
    if (report.source == Report::Source::build)
      report.needs = Report::Needs::buildbot;
    report.id = save(database_, report);
    if (!body.empty())
      database_.write("INSERT INTO report_texts VALUES (?, ?)", {report.id, std::string(body)});
  });
  return report.id;
}

void Store::bar_delivery(const std::string &delivery) {
  set_mark(database_, barred + delivery, "yes");
}

std::optional<Report> Store::report(Key id) const {
  return select_one<Report>(database_, "WHERE id = ?", {id});
}

std::vector<Report> Store::dropped_reports(size_t most, Key before) const {
  return select<Report>(database_,
                        "WHERE state = 'dropped' AND (?1 = 0 OR id < ?1) ORDER BY id DESC LIMIT ?2",
                        {before, static_cast<Key>(most)});
}

std::vector<Key> Store::cases_of_report(Key id) const {
  return first_column<Key>(
      database_.read("SELECT case_id FROM sightings WHERE report = ? ORDER BY case_id", {id}));
}

std::optional<Case> Store::find_case(Key id) const { return store::find_case(database_, id); }

std::vector<Case> Store::cases(const CaseFilter &filter, size_t most) const {
  return search_cases(database_, filter, most);
}

std::vector<Case> Store::recently_closed(size_t most) const {
  return select<Case>(database_, "WHERE closed > 0 ORDER BY closed DESC LIMIT ?",
                      {static_cast<Key>(most)});
}

std::vector<Answer> Store::answers(Key case_id) const {
  return select<Answer>(database_, "WHERE case_id = ? ORDER BY position", {case_id});
}

std::vector<FlakyTest> Store::flaky_tests(size_t most) const {
  return store::flaky_tests(database_, most);
}

Failures Store::failures(Key case_id) const { return failures_of(database_, case_id); }

Time Store::red_since(const Case &one) const { return store::red_since(database_, one); }

Strings Store::builders(Key case_id) const {
  return first_column<std::string>(
      database_.read("SELECT builder FROM sightings WHERE case_id = ? AND builder != '' "
                     "GROUP BY builder ORDER BY min(rowid)",
                     {case_id}));
}

Strings Store::tests(Key case_id) const { return tests_of(database_, case_id); }

std::vector<Sighting> Store::sightings(Key case_id) const {
  return latest_sightings(database_, case_id);
}

std::vector<triage::Diagnosis> Store::findings(Key case_id) const {
  return findings_of(database_, case_id);
}

std::vector<RangeCommit> Store::range(Key case_id) const {
  return select<RangeCommit>(database_, "WHERE case_id = ? ORDER BY position", {case_id});
}

std::vector<Probe> Store::probes(Key case_id) const {
  return select<Probe>(database_, "WHERE case_id = ? ORDER BY id", {case_id});
}

std::optional<std::string> Store::probe_log(Key case_id, Key probe) const {
  if (!select_one<Probe>(database_, "WHERE id = ? AND case_id = ?", {probe, case_id}))
    return std::nullopt;
  return text(database_, "SELECT text FROM probe_logs WHERE probe = ?", {probe});
}

std::vector<Size> Store::sizes(Key case_id) const {
  return select<Size>(database_, "WHERE case_id = ? ORDER BY rowid", {case_id});
}

std::vector<Comment> Store::comments(Key case_id) const {
  return select<Comment>(
      database_, "WHERE pull_request IN (SELECT pull_request FROM sections WHERE case_id = ?)",
      {case_id});
}

std::vector<Revert> Store::reverts(Key case_id) const { return reverts_of(database_, case_id); }

std::vector<BuilderHealth> Store::builder_health() const { return health_of_builders(database_); }

Case Store::own_case(Key case_id) const {
  std::optional<Case> one = find_case(case_id);
  if (!one)
    throw Refused("there is no case {}", case_id);
  if (one->merged_into != 0)
    throw Refused("case {} is a part of case {} now; use that one", one->id, one->merged_into);
  return *one;
}

void Store::retry(Key case_id) { record(database_, own_case(case_id).id, event::Retried{}); }

void Store::cancel(Key case_id) { record(database_, own_case(case_id).id, event::Cancelled{}); }

void Store::approve(Key case_id) {
  database_.transaction([&] {
    Case one = own_case(case_id);
    if (comments(one.id).empty())
      throw Refused("case {} has no comment to post: {}", one.id,
                    one.verdict.empty() || !one.published
                        ? "it has no answer yet"
                        : "its verdict is unsure, or concerns no pull request");
    for (Comment comment : comments(one.id)) {
      if (comment.state == Comment::State::posted)
        continue;
      comment.approved = true;
      comment.state = Comment::State::pending;
      // The comment may have been deleted. If it still exists, the publisher finds it again.
      comment.forge_id = 0;
      comment.not_before = 0;
      save(database_, comment);
    }
  });
}

void Store::ask_for_revert(Key case_id, const std::string &culprit) {
  database_.transaction([&] {
    if (own_case(case_id).closed != 0)
      throw Refused("case {} is closed, so there is nothing to revert", case_id);
    offer_revert(database_, case_id, culprit);
    change_revert(database_, culprit, [](Revert &revert) {
      if (revert.state != Revert::State::offered)
        throw Refused("its revert is pull request {}, which is {}", revert.pull_request,
                      name_of(revert.state));
      revert.asked = true;
      revert.note.clear();
      revert.not_before = 0;
    });
  });
}

std::vector<Count> Store::counts() const {
  std::vector<Count> counts;
  for (Cells &row : database_.read(
           "SELECT 'reports', state, count(*) FROM reports GROUP BY state UNION ALL "
           "SELECT 'cases', state, count(*) FROM cases GROUP BY state UNION ALL "
           "SELECT 'verdicts', verdict, count(*) FROM cases WHERE verdict != '' GROUP BY verdict "
           "UNION ALL SELECT 'comments', state, count(*) FROM comments GROUP BY state"))
    counts.push_back(
        {std::get<std::string>(row[0]), std::get<std::string>(row[1]), std::get<Key>(row[2])});
  return counts;
}

std::int64_t Store::open_cases() const {
  return number(database_, "SELECT count(*) FROM cases WHERE closed = 0");
}

std::int64_t Store::bytes() const {
  return number(database_,
                "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size");
}

void Store::prune(unsigned keep_days) {
  // Check for rows before deleting, because every write wakes the daemon's loops.
  auto remove = [&](std::string_view table, const std::string &rows, const Cells &parameters) {
    std::string chosen = fmt::format("SELECT rowid FROM {} WHERE {} LIMIT {}", table, rows, batch);
    if (database_.read(chosen, parameters).empty())
      return false;
    database_.write(fmt::format("DELETE FROM {} WHERE rowid IN ({})", table, chosen), parameters);
    return true;
  };
  const std::string old_cases = "closed > 0 AND closed < ? AND published AND state NOT IN "
                                "('queued', 'running') AND id NOT IN (SELECT case_id FROM reverts "
                                "WHERE state = 'open') ORDER BY closed";
  const std::string old_builds = "finished < ? ORDER BY finished";
  // Keep crash files, which are the input of their cases, and the reports of queued or running
  // cases, which may be read again.
  const std::string old_reports =
      "state != 'waiting' AND received < ? AND id NOT IN (SELECT report FROM cases WHERE "
      "kind = 'crash' UNION SELECT sightings.report FROM sightings JOIN cases ON id = case_id "
      "WHERE state IN ('queued', 'running')) ORDER BY id";
  Time oldest = now() - keep_days * one_day;
  auto is_tight = [&] { return static_cast<std::uint64_t>(bytes()) > limits_.max_bytes / 4 * 3; };
  while (remove("cases", old_cases, {oldest}) || remove("reports", old_reports, {oldest}) ||
         remove("builds", old_builds, {oldest}) ||
         remove("comments",
                "state != 'pending' AND first_sent < ? AND pull_request NOT IN "
                "(SELECT pull_request FROM sections)",
                {now() - one_day}) ||
         (is_tight() &&
          (remove("reports", old_reports, {now()}) || remove("builds", old_builds, {now()}) ||
           remove("cases", old_cases, {now()}))))
    throw_if_interrupted();
}

std::vector<Problem> Store::problems() const {
  std::scoped_lock lock(problems_mutex_);
  return problems_;
}

bool Store::set_problem(const std::string &part, const std::string &what) {
  std::scoped_lock lock(problems_mutex_);
  auto known = std::ranges::find(problems_, part, &Problem::part);
  if (known == problems_.end()) {
    if (!what.empty())
      problems_.push_back({part, what, now()});
    return !what.empty();
  }
  if (!what.empty())
    return std::exchange(known->text, what) != what;
  problems_.erase(known);
  return true;
}

} // namespace culprit::store
