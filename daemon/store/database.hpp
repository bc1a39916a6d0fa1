// SQLite, with one connection that writes and one that reads. Values reach a statement only as
// bound parameters.
#pragma once

#include "culprit/core/error.hpp"
#include "culprit/core/files.hpp"

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <variant>
#include <vector>

namespace culprit::store {

/// The database is currently unusable, for a reason unrelated to the particular request.
class Broken : public Error {
public:
  using Error::Error;
};

using Cell = std::variant<std::int64_t, double, std::string>;
using Cells = std::vector<Cell>;

class Database {
public:
  /// Creates the file if necessary and applies the `migrations` that it lacks. The first migration
  /// produces schema version 1.
  Database(fs::path file, std::span<const std::string_view> migrations);
  ~Database();

  /// Outside a transaction, this sees what has been committed. A NULL is an empty text.
  std::vector<Cells> read(const std::string &sql, const Cells &parameters = {});
  std::vector<Cells> write(const std::string &sql, const Cells &parameters = {});
  /// Runs `work` atomically and durably. A nested transaction joins the outer one. Transactions
  /// that are waiting are committed together with one sync, so `work` may run on another caller's
  /// thread.
  void transaction(const std::function<void()> &work);
  /// Set this before a second thread uses the database.
  void on_commit(std::function<void()> listener) { on_commit_ = std::move(listener); }

private:
  class Connection;
  struct Turn;

  void create();
  void migrate(std::span<const std::string_view> migrations);
  /// Runs the waiting transactions in order and commits them together. One that throws is rolled
  /// back without affecting the others.
  void commit(std::span<Turn *const> turns) noexcept;

  fs::path file_;
  std::unique_ptr<Connection> writer_;
  std::unique_ptr<Connection> reader_;
  std::mutex writing_;
  std::vector<Turn *> waiting_;
  std::condition_variable turns_ended_;
  std::mutex reading_;
  std::atomic<std::thread::id> in_transaction_;
  std::function<void()> on_commit_;
};

/// The migrations of the daemon's state.
std::span<const std::string_view> schema();

} // namespace culprit::store
