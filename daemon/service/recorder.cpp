#include "service/recorder.hpp"

namespace culprit::service {
namespace {

using store::Case;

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
  store::save_probe(context_.database, row, log);
}

void Recorder::early_answer(const bisect::Id &commit) {
  std::string evidence(
      name_of(has(fail_alone_, commit) ? bisect::Evidence::apply : bisect::Evidence::revert));
  context_.record(case_.id, store::event::EarlyAnswer{
                                evidence, commit, context_.mirror.open().commit(commit).subject});
}

void Recorder::shrunk(const std::string &test, reducer::Size size) {
  // Drop the sizes recorded by earlier runs, so that the board plots only the latest reduction.
  if (!has(reduced_, test)) {
    reduced_.push_back(test);
    store::clear_sizes(context_.database, case_.id, test);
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
  context_.database.transaction([&] {
    if (!status_.empty())
      store::set_status(context_.database, case_.id, status_);
    for (const store::Size &size : sizes_)
      store::add_size(context_.database, size);
  });
  status_.clear();
  sizes_.clear();
}

bool Recorder::goes_on() {
  if (since_flush_.elapsed() > Seconds(1))
    flush();
  if (clock_.elapsed() > context_.config.daemon.case_timeout)
    throw job::OutOfTime("it has run for longer than daemon.case_hours; a retry goes on from here");
  std::optional<Case> now = context_.store.find_case(case_.id);
  return now && now->state == Case::State::running && !context_.slots.has_to_give_way(case_.id);
}

} // namespace culprit::service
