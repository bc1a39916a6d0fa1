#include "store/inbox.hpp"

#include "store/tables.hpp"

#include <array>

namespace culprit::store {

std::vector<Report> waiting_reports(Database &database, Report::Needs needs) {
  constexpr std::array names{"nothing", "buildbot", "forge"};
  return select<Report>(
      database, "WHERE state = 'waiting' AND needs = ? AND not_before <= ? ORDER BY id LIMIT 100",
      {names.at(static_cast<size_t>(needs)), now()});
}

void save_report(Database &database, const Report &report) { save(database, report); }

std::string text_of_report(Database &database, Key report) {
  return text(database, "SELECT text FROM report_texts WHERE report = ?", {report});
}

bool has_waiting_report(Database &database, const std::string &builder) {
  return number(database, "SELECT 1 FROM reports WHERE state = 'waiting' AND builder = ? LIMIT 1",
                {builder}) != 0;
}

bool has_push_since(Database &database, Key report, long pull_request) {
  return number(database,
                "SELECT 1 FROM reports WHERE id > ? AND source = 'push' AND pull_request = ?",
                {report, pull_request}) != 0;
}

std::string mark(Database &database, const std::string &name) {
  return text(database, "SELECT value FROM marks WHERE name = ?", {name});
}

void set_mark(Database &database, const std::string &name, const std::string &value) {
  if (mark(database, name) != value)
    database.write("REPLACE INTO marks VALUES (?, ?)", {name, value});
}

} // namespace culprit::store
