#include "store/database.hpp"

#include "culprit/core/text.hpp"

#include <fcntl.h>
#include <sqlite3.h>

#include <map>
#include <system_error>

namespace culprit::store {
namespace {

/// The ASCII bytes "Culp", stored in the SQLite header to identify the file as Culprit's.
constexpr std::int64_t application_id = 0x43756c70;

Cell cell_at(sqlite3_stmt *statement, int column) {
  switch (sqlite3_column_type(statement, column)) {
  case SQLITE_INTEGER:
    return std::int64_t{sqlite3_column_int64(statement, column)};
  case SQLITE_FLOAT:
    return sqlite3_column_double(statement, column);
  default:
    const auto *bytes = static_cast<const char *>(sqlite3_column_blob(statement, column));
    return bytes == nullptr
               ? std::string()
               : std::string(bytes, static_cast<size_t>(sqlite3_column_bytes(statement, column)));
  }
}

int bind_cell(sqlite3_stmt *statement, int index, const Cell &cell) {
  return std::visit(
      Overloaded{[&](std::int64_t value) { return sqlite3_bind_int64(statement, index, value); },
                 [&](double value) { return sqlite3_bind_double(statement, index, value); },
                 [&](const std::string &text) {
                   return sqlite3_bind_text64(statement, index, text.data(), text.size(),
                                              SQLITE_STATIC, SQLITE_UTF8);
                 }},
      cell);
}

} // namespace

class Database::Connection {
public:
  explicit Connection(const fs::path &file) : file_(file) {
    sqlite3 *handle = nullptr;
    int code = sqlite3_open_v2(file.c_str(), &handle, SQLITE_OPEN_READWRITE, nullptr);
    handle_.reset(handle);
    check(code);
    // Wait for locks, because someone may be making a backup.
    sqlite3_busy_timeout(handle, 5000);
  }

  void script(std::string_view sql) {
    check(sqlite3_exec(handle_.get(), std::string(sql).c_str(), nullptr, nullptr, nullptr));
  }

  void roll_back() { sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr); }

  std::vector<Cells> run(const std::string &sql, const Cells &parameters) {
    sqlite3_stmt *statement = prepared(sql);
    Statement in_use(statement, [](sqlite3_stmt *used) {
      sqlite3_reset(used);
      return sqlite3_clear_bindings(used);
    });
    for (int index = 0; const Cell &parameter : parameters)
      check(bind_cell(statement, ++index, parameter));
    std::vector<Cells> rows;
    int code = 0;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
      Cells &row = rows.emplace_back();
      for (int column = 0; column < sqlite3_column_count(statement); ++column)
        row.push_back(cell_at(statement, column));
    }
    check(code == SQLITE_DONE ? SQLITE_OK : code);
    return rows;
  }

  std::int64_t number(const std::string &sql) { return std::get<0>(run(sql, {}).at(0).at(0)); }

  /// SQLite ends a transaction by itself on some errors, such as a full disk.
  bool is_in_transaction() const { return sqlite3_get_autocommit(handle_.get()) == 0; }

private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt *)>;

  /// Caches prepared statements by their SQL. Values are always bound as parameters, so the number
  /// of distinct statements is bounded.
  sqlite3_stmt *prepared(const std::string &sql) {
    if (auto known = statements_.find(sql); known != statements_.end())
      return known->second.get();
    sqlite3_stmt *statement = nullptr;
    check(sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &statement, nullptr));
    return statements_.emplace(sql, Statement(statement, sqlite3_finalize)).first->second.get();
  }

  void check(int code) const {
    if (code == SQLITE_OK)
      return;
    std::string remedy;
    if (code == SQLITE_FULL)
      remedy = "; free some space on its disk";
    else if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
      remedy = "; restore it from a backup, or move it away to start afresh";
    else if (int reason = sqlite3_system_errno(handle_.get()); code == SQLITE_IOERR && reason != 0)
      remedy = fmt::format(" ({}); see whether its disk is full",
                           std::generic_category().message(reason));
    throw Broken("cannot use the database {}: {}{}", file_.string(), sqlite3_errmsg(handle_.get()),
                 remedy);
  }

  const fs::path &file_;
  std::unique_ptr<sqlite3, int (*)(sqlite3 *)> handle_{nullptr, sqlite3_close};
  std::map<std::string, Statement> statements_;
};

struct Database::Turn {
  const std::function<void()> &work;
  std::exception_ptr error;
  bool ended = false;
};

Database::Database(fs::path file, std::span<const std::string_view> migrations)
    : file_(std::move(file)) {
  if (std::error_code absent; !fs::exists(file_, absent))
    create();
  // Open the file ourselves first, for a clearer error than SQLite gives about a bad path.
  open_file(file_, O_RDWR);
  if (fs::is_empty(file_))
    throw Error("the database {} is empty, so its cases are lost; restore it from a backup, or "
                "remove it to start afresh",
                file_.string());
  writer_ = std::make_unique<Connection>(file_);
  migrate(migrations);
  reader_ = std::make_unique<Connection>(file_);
}

Database::~Database() = default;

/// The file gets its name only once it has a header, so an empty one is never Culprit's own work.
void Database::create() {
  fs::path draft = file_.string() + ".new";
  for (const char *leftover : {"-wal", "-shm", ".new-journal"})
    fs::remove(file_.string() + leftover);
  open_file(draft, O_RDWR | O_CREAT | O_TRUNC);
  Connection(draft).script(
      fmt::format("PRAGMA auto_vacuum = FULL; PRAGMA application_id = {}", application_id));
  fs::rename(draft, file_);
}

void Database::migrate(std::span<const std::string_view> migrations) {
  if (writer_->number("SELECT count(*) FROM sqlite_schema") > 0 &&
      writer_->number("PRAGMA application_id") != application_id)
    throw Error("{} is a database of some other program; choose another state folder",
                file_.string());
  auto version = static_cast<size_t>(writer_->number("PRAGMA user_version"));
  if (version > migrations.size())
    throw Error("{} has version {} of the schema, and this Culprit knows only up to {}; run the "
                "newer Culprit that wrote it",
                file_.string(), version, migrations.size());
  writer_->script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                  "PRAGMA journal_size_limit = 33554432; PRAGMA foreign_keys = ON");
  for (; version < migrations.size(); ++version)
    transaction([&] {
      writer_->script(migrations[version]);
      writer_->script(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                                  application_id, version + 1));
    });
}

std::vector<Cells> Database::read(const std::string &sql, const Cells &parameters) {
  if (in_transaction_ == std::this_thread::get_id())
    return writer_->run(sql, parameters);
  std::scoped_lock lock(reading_);
  return reader_->run(sql, parameters);
}

std::vector<Cells> Database::write(const std::string &sql, const Cells &parameters) {
  std::vector<Cells> rows;
  transaction([&] { rows = writer_->run(sql, parameters); });
  return rows;
}

void Database::transaction(const std::function<void()> &work) {
  if (in_transaction_ == std::this_thread::get_id()) {
    work();
    return;
  }
  Turn turn{work};
  std::unique_lock lock(writing_);
  waiting_.push_back(&turn);
  turns_ended_.wait(lock, [&] { return turn.ended || in_transaction_ == std::thread::id(); });
  if (!turn.ended) {
    std::vector<Turn *> turns = std::exchange(waiting_, {});
    in_transaction_ = std::this_thread::get_id();
    lock.unlock();
    commit(turns);
    lock.lock();
    in_transaction_ = std::thread::id();
    for (Turn *one : turns)
      one->ended = true;
    turns_ended_.notify_all();
  }
  lock.unlock();
  if (turn.error)
    std::rethrow_exception(turn.error);
  if (on_commit_)
    on_commit_();
}

void Database::commit(std::span<Turn *const> turns) noexcept {
  bool shared = turns.size() > 1;
  try {
    writer_->script("BEGIN IMMEDIATE");
    for (Turn *turn : turns) {
      if (shared)
        writer_->script("SAVEPOINT turn");
      try {
        turn->work();
      } catch (...) {
        if (!shared || !writer_->is_in_transaction())
          throw;
        turn->error = std::current_exception();
        writer_->script("ROLLBACK TO turn");
      }
      if (shared)
        writer_->script("RELEASE turn");
    }
    writer_->script("COMMIT");
  } catch (...) {
    writer_->roll_back();
    for (Turn *turn : turns)
      turn->error = std::current_exception();
  }
}

} // namespace culprit::store
