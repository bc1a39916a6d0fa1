#include "service/recorder.hpp"

namespace culprit::service {
namespace {

using store::Case;

constexpr size_t max_log_bytes = 131072;

store::Probe::Result result_of(const bisect::ProbeRecord &record) {
  using enum store::Probe::Result;
  if (record.failures > 0)
    return record.passes > 0 ? unsteady : fails;
  return record.passes > 0 && record.other.empty() ? passes : unknown;
}

} // namespace

void Recorder::status(std::string_view text) { status_ = text; }

void Recorder::note(std::string_view text) {
  Context::log(fmt::format("case {}: {}", case_.id, text));
  status_ = text;
}

void Recorder::probed(const std::string &test, const bisect::ProbeRecord &record,
                      std::string_view log) {
  store::Database &database = context_.database;
  const bisect::Probe &probe = record.probe;
  if (probe.applies.size() == 1 && record.failures > 0)
    add_new(fail_alone_, probe.applies);
  store::Probe row{.case_id = case_.id,
                   .test = test,
                   .label = probe.describe() +
                            (record.probe_builder.empty() ? "" : " on " + record.probe_builder),
                   .hash = probe.commit,
                   .reverts = join(probe.reverts, " "),
                   .clean = probe.clean,
                   .sign = result_of(record),
                   .outcome = record.describe(),
                   .time = store::now()};
  database.transaction([&] {
    std::string text(log);
    // Update the existing row if this is a further run of a known probe, or a run that a resumed
    // search replays from its journal.
    if (auto known = store::select_one<store::Probe>(
            database, "WHERE case_id = ? AND test = ? AND label = ? AND reverts = ? AND clean = ?",
            {case_.id, test, row.label, row.reverts, std::int64_t{row.clean ? 1 : 0}})) {
      row.id = known->id;
      row.time = known->time;
      std::string earlier = context_.store.probe_log(case_.id, row.id).value_or("");
      text = contains(earlier, log) ? earlier : (earlier + text).substr(0, max_log_bytes);
    }
    database.write("REPLACE INTO probe_logs VALUES (?, ?)", {store::save(database, row), text});
  });
}

void Recorder::early_answer(const bisect::Id &commit) {
  std::string subject = context_.mirror.open().commit(commit).subject;
  store::change_case(context_.database, case_.id, [&](Case &one) {
    if (!one.verdict.empty() || !one.culprit.empty())
      return;
    one.evidence =
        name_of(has(fail_alone_, commit) ? bisect::Evidence::apply : bisect::Evidence::revert);
    one.culprit = commit;
    one.subject = subject;
  });
}

void Recorder::shrunk(const std::string &test, reducer::Size size) {
  // Drop the sizes recorded by earlier runs, so that the board plots only the latest reduction.
  if (!has(reduced_, test)) {
    reduced_.push_back(test);
    context_.database.write("DELETE FROM sizes WHERE case_id = ? AND test = ?", {case_.id, test});
  }
  constexpr size_t most_between_flushes = 20;
  if (sizes_.size() >= most_between_flushes && sizes_.back().test == test)
    sizes_.pop_back();
  sizes_.push_back({case_.id, test, store::now(), static_cast<std::int64_t>(size.instructions),
                    static_cast<std::int64_t>(size.bytes)});
}

void Recorder::flush() {
  since_flush_ = {};
  if (status_.empty() && sizes_.empty())
    return;
  // Write the status without marking the case as updated, or its comments would be composed again
  // every second.
  context_.database.transaction([&] {
    if (!status_.empty())
      context_.database.write("UPDATE cases SET status = ? WHERE id = ? AND state = 'running'",
                              {status_, case_.id});
    for (const store::Size &size : sizes_)
      store::save(context_.database, size);
  });
  status_.clear();
  sizes_.clear();
}

bool Recorder::goes_on() {
  if (since_flush_.elapsed() > Seconds(1))
    flush();
  if (clock_.elapsed() > context_.config.daemon.case_timeout)
    throw NoResult("it has run for longer than daemon.case_hours; a retry goes on from here");
  std::optional<Case> now = context_.store.find_case(case_.id);
  return now && now->state == Case::State::running && !context_.slots.has_to_give_way(case_.id);
}

} // namespace culprit::service
