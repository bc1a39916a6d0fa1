#include "store/tables.hpp"

#include "triage/codec.hpp"

namespace culprit::store {

BOOST_DESCRIBE_ENUM(Report::Source, build, comment, push, api, crash)
BOOST_DESCRIBE_ENUM(Report::State, waiting, read, dropped)
BOOST_DESCRIBE_ENUM(Report::Needs, nothing, buildbot, forge)
BOOST_DESCRIBE_ENUM(Build::Result, green, unread, red, lost)
BOOST_DESCRIBE_ENUM(Revert::State, offered, open, closed)
BOOST_DESCRIBE_ENUM(Case::Kind, post_commit, premerge, crash)
BOOST_DESCRIBE_ENUM(Case::State, queued, running, done, failed, cancelled)
BOOST_DESCRIBE_ENUM(Probe::Result, passes, fails, unsteady, unknown)
BOOST_DESCRIBE_ENUM(Comment::State, held, pending, posted)
BOOST_DESCRIBE_STRUCT(Report, (),
                      (id, source, delivery, build, builder, url, pull_request, good, bad, name,
                       command, written, received, state, note, attempts, not_before, needs))
BOOST_DESCRIBE_STRUCT(Case, (),
                      (id, kind, state, title, status, report, builder, url, windows, pull_request,
                       good, bad, verdict, advice, evidence, culprit, subject, opened, updated,
                       closed, why_closed, green, merged_into, tip, published, attempts, not_before,
                       orders_for))
BOOST_DESCRIBE_STRUCT(Answer, (),
                      (case_id, position, test, message, verdict, advice, culprit, subject, author,
                       pull_request))
BOOST_DESCRIBE_STRUCT(Sighting, (),
                      (case_id, report, builder, url, good, bad, step, blamed_pull_request,
                       blamed_commit, time))
BOOST_DESCRIBE_STRUCT(RangeCommit, (), (case_id, position, hash, subject, author))
BOOST_DESCRIBE_STRUCT(Probe, (),
                      (id, case_id, test, label, hash, reverts, clean, sign, outcome, time))
BOOST_DESCRIBE_STRUCT(Size, (), (case_id, test, time, instructions, bytes))
BOOST_DESCRIBE_STRUCT(Section, (), (case_id, pull_request, text, news))
BOOST_DESCRIBE_STRUCT(Comment, (),
                      (pull_request, body, state, note, forge_id, url, approved, first_sent,
                       last_sent, attempts, not_before, unseen_posts, next_search))
BOOST_DESCRIBE_STRUCT(Build, (),
                      (id, origin, builder, hash, url, result, complete_steps, is_flake, windows,
                       previous, finished))
BOOST_DESCRIBE_STRUCT(Revert, (),
                      (culprit, case_id, state, asked, note, pull_request, url, sent, attempts,
                       not_before))

namespace {

template <typename Record> constexpr std::string_view table{};
template <> constexpr std::string_view table<Report> = "reports";
template <> constexpr std::string_view table<Case> = "cases";
template <> constexpr std::string_view table<Answer> = "answers";
template <> constexpr std::string_view table<Sighting> = "sightings";
template <> constexpr std::string_view table<RangeCommit> = "range_commits";
template <> constexpr std::string_view table<Probe> = "probes";
template <> constexpr std::string_view table<Size> = "sizes";
template <> constexpr std::string_view table<Section> = "sections";
template <> constexpr std::string_view table<Comment> = "comments";
template <> constexpr std::string_view table<Build> = "builds";
template <> constexpr std::string_view table<Revert> = "reverts";

template <typename T> Cell cell_of(const T &field) {
  if constexpr (std::is_enum_v<T>)
    return boost::describe::enum_to_string(field, "");
  else if constexpr (std::is_integral_v<T>)
    return static_cast<std::int64_t>(field);
  else
    return field;
}

template <typename T> void fill(T &field, Cell &cell) {
  if constexpr (std::is_enum_v<T>)
    field = codec::enum_named<T>(std::get<std::string>(cell));
  else if constexpr (std::is_integral_v<T>)
    field = static_cast<T>(std::get<std::int64_t>(cell));
  else
    field = std::move(std::get<T>(cell));
}

Key upsert(Database &database, std::string_view into, Strings columns, Cells cells) {
  if (columns.front() == "id" && cells.front() == Cell(0)) {
    columns.erase(columns.begin());
    cells.erase(cells.begin());
  }
  Strings updates;
  for (const std::string &column : columns)
    if (column != "id")
      updates.push_back(fmt::format("{0} = excluded.{0}", column));
  std::string sql = fmt::format(
      "INSERT INTO {} ({}) VALUES ({}) ON CONFLICT DO UPDATE SET {} RETURNING rowid", into,
      join(columns, ", "), join(Strings(columns.size(), "?"), ", "), join(updates, ", "));
  return std::get<Key>(database.write(sql, cells).at(0).at(0));
}

template <typename Record> Strings columns_of() {
  Strings columns;
  codec::for_each_member<Record>([&](auto member) { columns.emplace_back(member.name); });
  return columns;
}

} // namespace

template <typename Record>
std::vector<Record> select(Database &database, std::string_view clause, const Cells &parameters) {
  std::vector<Record> records;
  for (Cells &row :
       database.read(fmt::format("SELECT {} FROM {} {}", join(columns_of<Record>(), ", "),
                                 table<Record>, clause),
                     parameters)) {
    Record &record = records.emplace_back();
    auto cell = row.begin();
    codec::for_each_member<Record>([&](auto member) { fill(record.*member.pointer, *cell++); });
  }
  return records;
}

template <typename Record> Key save(Database &database, const Record &record) {
  Cells cells;
  codec::for_each_member<Record>(
      [&](auto member) { cells.push_back(cell_of(record.*member.pointer)); });
  return upsert(database, table<Record>, columns_of<Record>(), std::move(cells));
}

// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in them
#define CULPRIT_TABLE(Record)                                                                      \
  template std::vector<Record> select(Database &, std::string_view, const Cells &);                \
  template Key save(Database &, const Record &);
// NOLINTEND(bugprone-macro-parentheses)
CULPRIT_TABLE(Report)
CULPRIT_TABLE(Case)
CULPRIT_TABLE(Answer)
CULPRIT_TABLE(Sighting)
CULPRIT_TABLE(RangeCommit)
CULPRIT_TABLE(Probe)
CULPRIT_TABLE(Size)
CULPRIT_TABLE(Section)
CULPRIT_TABLE(Comment)
CULPRIT_TABLE(Build)
CULPRIT_TABLE(Revert)

Time now() { return Seconds(std::chrono::system_clock::now().time_since_epoch()).count(); }

std::string_view name_of(Report::Source source) {
  return boost::describe::enum_to_string(source, "");
}
std::string_view name_of(Report::State state) { return boost::describe::enum_to_string(state, ""); }
std::string_view name_of(Case::Kind kind) {
  return kind == Case::Kind::post_commit ? "post-commit"
                                         : boost::describe::enum_to_string(kind, "");
}
std::string_view name_of(Case::State state) { return boost::describe::enum_to_string(state, ""); }
std::string_view name_of(Probe::Result sign) { return boost::describe::enum_to_string(sign, ""); }
std::string_view name_of(Comment::State state) {
  return boost::describe::enum_to_string(state, "");
}

std::string_view name_of(Revert::State state) { return boost::describe::enum_to_string(state, ""); }

std::int64_t number(Database &database, const std::string &sql, const Cells &parameters) {
  std::vector<Cells> rows = database.read(sql, parameters);
  const auto *value = rows.empty() ? nullptr : std::get_if<std::int64_t>(rows.front().data());
  return value != nullptr ? *value : 0;
}

std::string text(Database &database, const std::string &sql, const Cells &parameters) {
  std::vector<Cells> rows = database.read(sql, parameters);
  return rows.empty() ? "" : std::get<std::string>(std::move(rows.front().front()));
}

} // namespace culprit::store
