// Records as rows. Each field has the column of its name, and an enumerator is stored by its name.
// Only this folder uses it.
#pragma once

#include "store/database.hpp"
#include "store/records.hpp"

#include <optional>

namespace culprit::store {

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

template <typename T> std::vector<T> first_column(std::vector<Cells> rows) {
  std::vector<T> values;
  values.reserve(rows.size());
  for (Cells &row : rows)
    values.push_back(std::get<T>(std::move(row.front())));
  return values;
}

} // namespace culprit::store
