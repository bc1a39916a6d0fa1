#include "store/cases.hpp"
#include "store/store.hpp"
#include "store/tables.hpp"
#include "support/catch.hpp"
#include "support/tools.hpp"

#include <array>

using namespace culprit;
using namespace culprit::store;
using culprit::testing::error_of;

TEST_CASE("a migration is applied once, whole or not at all, and a newer schema is left alone") {
  TempDir folder;
  constexpr std::array<std::string_view, 3> steps{"CREATE TABLE t (a); INSERT INTO t VALUES (1)",
                                                  "UPDATE t SET a = a + 1",
                                                  "UPDATE t SET a = 0; SELECT * FROM absent"};
  auto value_after = [&](size_t count) {
    Database database(folder / "db", std::span(steps).first(count));
    return number(database, "SELECT a FROM t");
  };
  CHECK(value_after(1) == 1);
  CHECK(value_after(2) == 2);
  CHECK_THAT(error_of([&] { value_after(3); }), has_text("absent"));
  CHECK_THAT(error_of([&] { value_after(1); }), has_text("run the newer Culprit"));
  CHECK(value_after(2) == 2);
}

TEST_CASE("a file that is not Culprit's is refused, and kept") {
  TempDir folder;
  std::string text(5000, 'x');
  write_file(folder / "db", text);
  CHECK_THAT(error_of([&] { Database(folder / "db", schema()); }), has_text("move it away"));
  CHECK(read_file(folder / "db") == text);
}

TEST_CASE("any bytes are stored as they are, and a transaction that throws leaves nothing") {
  TempDir folder;
  Database database(folder / "db", schema());
  Store store(database, {10, 1U << 20U});
  const std::string odd("'); DROP TABLE reports; --\0\xFF", 28);
  Key id = store.add_report({.builder = odd}, odd);
  CHECK(store.report(id)->builder == odd);
  CHECK(text(database, "SELECT text FROM report_texts") == odd);

  Case one{.id = save(database, Case())};
  set_findings(database, one, {{.tests = {odd}, .reproducer = triage::Reproducer{.text = odd}}});
  CHECK(store.findings(one.id).at(0).reproducer->text == odd);

  CHECK(error_of([&] {
          database.transaction([&] {
            store.add_report({}, "");
            throw Error("stop");
          });
        }) == "stop");
  CHECK_FALSE(store.report(id + 1));
}

TEST_CASE("of transactions that wait together, only those that throw are undone") {
  TempDir folder;
  constexpr std::array<std::string_view, 1> steps{"CREATE TABLE t (a)"};
  Database database(folder / "db", steps);
  std::atomic<int> right_errors = 0;
  auto write_many = [&](std::int64_t writer) {
    for (int i = 0; i < 25; ++i)
      try {
        database.transaction([&] {
          database.write("INSERT INTO t VALUES (?)", {writer});
          if (writer % 2 != 0)
            throw Error("{}", writer);
        });
      } catch (const Error &error) {
        right_errors += error.what() == std::to_string(writer) ? 1 : 0;
      }
  };
  {
    std::array<std::jthread, 8> writers;
    for (std::int64_t next = 0; std::jthread &writer : writers)
      writer = std::jthread(write_many, next++);
  }
  CHECK(right_errors == 100);
  CHECK(number(database, "SELECT count(*) FROM t WHERE a % 2 = 0") == 100);
  CHECK(number(database, "SELECT count(*) FROM t") == 100);
}

TEST_CASE("the database stays under its cap, by forgetting what is over and nothing else") {
  TempDir folder;
  Database database(folder / "db", schema());
  constexpr std::int64_t cap = 1 << 20;
  Store store(database, {1000, cap});
  Key open = save(database, Case{.state = Case::State::done});
  Key old = save(database, Case{.state = Case::State::done, .closed = now() - 3 * 86400});
  Key recent = save(database, Case{.state = Case::State::done, .closed = now()});
  store.prune(2);
  CHECK_FALSE(store.find_case(old));
  CHECK(store.find_case(recent));

  Key last = 0;
  CHECK_THAT(error_of([&] {
               for (;;)
                 last = store.add_report({}, std::string(50'000, 'x'));
             }),
             has_text("daemon.keep_gib"));
  database.write("UPDATE reports SET state = 'read' WHERE id < ?", {last});
  store.prune(2);
  CHECK(store.bytes() < cap / 2);
  CHECK(store.report(last));
  CHECK(store.find_case(open));
}
