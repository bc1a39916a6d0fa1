// Records as rows. Each field has the column of its name, and an enumerator is stored by its name.
#pragma once

#include "culprit/bisect/repository.hpp"
#include "reports/report.hpp"
#include "store/database.hpp"
#include "store/records.hpp"
#include "triage/triage.hpp"

namespace culprit::store {

/// What one case says on one pull request. A comment is put together from these.
struct Section {
  Key case_id = 0;
  long pull_request = 0;
  std::string text;
  bool news = false; ///< worth a new comment, and not only an edit
};

/// `clause` is what follows the table's name, such as `WHERE id = ?`.
template <typename Record>
std::vector<Record> select(Database &database, std::string_view clause,
                           const Cells &parameters = {});

template <typename Record>
std::optional<Record> select_one(Database &database, const std::string &clause,
                                 const Cells &parameters = {}) {
  std::vector<Record> found = select<Record>(database, clause + " LIMIT 1", parameters);
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

/// Adds the record, or changes the one with its key. An `id` of 0 gets a new one, which is
/// returned.
template <typename Record> Key save(Database &database, const Record &record);

/// The first cell of the first row; 0 or empty if there is none.
std::int64_t number(Database &database, const std::string &sql, const Cells &parameters = {});
std::string text(Database &database, const std::string &sql, const Cells &parameters = {});

/// Reads, edits and saves a case in one transaction. Does nothing if it is gone.
void change_case(Database &database, Key id, const std::function<void(Case &)> &edit);
/// Closes the case, ends any queued or running work on it, and marks its comments for updating.
void close(Case &one, std::string why);
/// Puts the case into the queue afresh. That stops a run of it.
void enqueue(Case &one, std::string why);

std::vector<reports::ReportedFailure> failures_of(Database &database, Key case_id);
void add_failure(Database &database, Key case_id, const reports::ReportedFailure &failure);

std::vector<triage::Diagnosis> findings_of(Database &database, Key case_id);
/// Also copies the first one's verdict into `one`, which the caller saves.
void set_findings(Database &database, Case &one, const std::vector<triage::Diagnosis> &findings);

/// A mark is a small named value that persists across restarts, such as how far polling has got.
std::string mark(Database &database, const std::string &name);
void set_mark(Database &database, const std::string &name, const std::string &value);

} // namespace culprit::store
