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

/// The database cannot be used for now, whatever it was asked.
class Broken : public Error {
public:
  using Error::Error;
};

using Cell = std::variant<std::int64_t, double, std::string>;
using Cells = std::vector<Cell>;

class Database {
public:
  /// Creates the file, and brings it to the latest of `migrations`, where the first makes
  /// version 1.
  Database(fs::path file, std::span<const std::string_view> migrations);
  ~Database();

  /// Outside a transaction, this sees what has been committed. A NULL is an empty text.
  std::vector<Cells> read(const std::string &sql, const Cells &parameters = {});
  std::vector<Cells> write(const std::string &sql, const Cells &parameters = {});
  /// All of `work` reaches the disk, or none of it. One transaction inside another joins it.
  /// Those that wait share the next sync, so `work` may run on the thread of another of them.
  void transaction(const std::function<void()> &work);
  /// Set this before a second thread uses the database.
  void on_commit(std::function<void()> listener) { on_commit_ = std::move(listener); }

private:
  class Connection;
  struct Turn;

  void migrate(std::span<const std::string_view> migrations);
  /// Runs the turns in order. One that throws leaves the others as they are.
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
