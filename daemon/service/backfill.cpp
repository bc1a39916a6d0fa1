#include "service/backfill.hpp"

#include "triage/subjects.hpp"

namespace culprit::service {
namespace {

using buildbot::Build;
using buildbot::Result;

constexpr size_t most_read_of_present_streak = 3;
constexpr size_t most_earlier_streaks = 6;
constexpr size_t longest_flake = 2;

/// The runs of red builds between green ones, newest first. The first, which may be empty, leads
/// up to the present.
std::vector<std::vector<Build>> streaks_in(const std::vector<Build> &newest_first) {
  std::vector<std::vector<Build>> streaks(1);
  for (const Build &build : newest_first)
    if (build.result == Result::failure)
      streaks.back().push_back(build);
    else if (build.is_green() && (streaks.size() == 1 || !streaks.back().empty()))
      streaks.emplace_back();
  return streaks;
}

} // namespace

store::Build row_of(const buildbot::Client &client, const Build &build) {
  using enum store::Build::Result;
  bool is_lost = build.result == Result::exception || build.result == Result::retry;
  store::Build::Result not_green = is_lost ? lost : unread;
  return {.origin = client.page_of(build),
          .builder = build.builder,
          .hash = build.revision,
          .url = client.page_of(build),
          .result = build.is_green() ? green : not_green,
          .finished = static_cast<store::Time>(build.finished)};
}

void save_outcome(store::Database &database, const buildbot::Client &client,
                  const buildbot::Outcome &outcome) {
  if (outcome.build.is_void())
    return;
  store::Build row = row_of(client, outcome.build);
  if (row.result == store::Build::Result::unread)
    row.result = store::Build::Result::red;
  row.windows = outcome.report.windows;
  row.complete_steps = join({outcome.complete_steps.begin(), outcome.complete_steps.end()}, "\n");
  std::vector<store::FailureInBuild> failures;
  for (const reports::ReportedFailure &failure : outcome.report.failures) {
    failures.push_back({outcome.step_of.at(triage::identity_of(failure)), failure});
    if (triage::is_beyond_any_commit(failure.failure))
      row.result = store::Build::Result::lost;
  }
  store::save_build(database, row, failures);
}

void backfill(store::Database &database, const buildbot::Client &client,
              const buildbot::History &history, const Build &build, bool looks_for_flakes) {
  std::vector<Build> earlier = history.before(build, store::builds_remembered - 1);
  std::erase_if(earlier, [](const Build &one) { return one.is_void(); });
  database.transaction([&] {
    for (auto one = earlier.rbegin(); one != earlier.rend(); ++one)
      store::note_build(database, row_of(client, *one));
  });
  std::vector<std::vector<Build>> streaks = streaks_in(earlier);
  std::vector<Build> wanted = streaks.front();
  wanted.resize(std::min(wanted.size(), most_read_of_present_streak));
  size_t most = wanted.size() + (looks_for_flakes ? most_earlier_streaks : 0);
  for (const std::vector<Build> &streak : std::span(streaks).subspan(1))
    if (!streak.empty() && streak.size() <= longest_flake && wanted.size() < most)
      wanted.push_back(streak.back());
  for (const store::Build &row : store::builds_of(database, build.builder))
    for (const Build &one : wanted)
      if (row.result == store::Build::Result::unread && row.url == client.page_of(one))
        save_outcome(database, client, history.read(one));
}

} // namespace culprit::service
