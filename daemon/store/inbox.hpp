// The reports that wait to be read, and the marks that say how far each source has been read.
#pragma once

#include "store/database.hpp"
#include "store/records.hpp"

namespace culprit::store {

/// The oldest waiting reports that need this service, and whose time has come.
std::vector<Report> waiting_reports(Database &database, Report::Needs needs);
void save_report(Database &database, const Report &report);
/// Empty if the report has none, or has been removed.
std::string text_of_report(Database &database, Key report);
bool has_waiting_report(Database &database, const std::string &builder);
/// Whether a push to the pull request was heard of after this report.
bool has_push_since(Database &database, Key report, long pull_request);

/// A mark is a small named value that persists across restarts, such as how far polling has got.
std::string mark(Database &database, const std::string &name);
void set_mark(Database &database, const std::string &name, const std::string &value);

} // namespace culprit::store
