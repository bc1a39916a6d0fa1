#include "buildbot/history.hpp"

#include "culprit/core/error.hpp"
#include "triage/subjects.hpp"

namespace culprit::buildbot {
namespace {

constexpr int builds_looked_at = 20;
constexpr std::string_view green_results = "results__le=1";

bool has_failed(Result result) {
  return result == Result::failure || result == Result::exception || result == Result::retry;
}

} // namespace

bool Outcome::clears(const std::string &failure, const std::string &step) const {
  return build.is_green() || (complete_steps.contains(step) && !step_of.contains(failure));
}

Outcome History::read(const std::string &path) const {
  std::vector<Build> found = client_.builds(path);
  if (found.empty())
    throw Error("Buildbot at {} has no {}; check the address of the build", client_.url(), path);
  if (found.front().result == Result::running)
    throw NoResult("{} has not finished", client_.page_of(found.front()));
  return read(found.front());
}

Outcome History::read(const Build &build) const {
  Outcome outcome{build, {build.builder, build.worker, client_.page_of(build)}};
  // A cancelled build is not a failure: a person stopped it. If the worker was lost, Buildbot
  // repeats the build by itself.
  if (build.is_green() || build.result == Result::cancelled || build.result == Result::skipped)
    return outcome;
  for (const Step &step : client_.steps(build.id)) {
    if (step.result == Result::success || step.result == Result::warnings)
      outcome.complete_steps.insert(step.name);
    if (!has_failed(step.result))
      continue;
    reports::Report part = reports::read_report_from([&](const reports::Sink &sink) {
      sink(fmt::format("Step {} ({}) failure: {}\n", step.number, step.name, step.summary));
      client_.read_logs(step, sink);
    });
    // A step that could not run, such as a failed checkout, says nothing about any commit.
    if (step.result != Result::failure || build.revision.empty())
      part.failures = {{.failure = {.kind = Kind::infrastructure,
                                    .message = fmt::format("{}: {}", step.name, step.summary)}}};
    outcome.report.windows = outcome.report.windows || part.windows;
    if (std::ranges::none_of(part.failures, [](const auto &one) { return one.test.empty(); }))
      outcome.complete_steps.insert(step.name);
    for (reports::ReportedFailure &failure : part.failures)
      if (outcome.step_of.emplace(triage::identity_of(failure), step.name).second)
        outcome.report.failures.push_back(std::move(failure));
  }
  return outcome;
}

BuilderConfiguration History::configuration(const Build &build) const {
  constexpr size_t most_logs = 4;
  std::vector<Step> steps = client_.steps(build.id);
  auto failed = std::ranges::find_if(steps, has_failed, &Step::result);
  steps.erase(failed == steps.end() ? failed : failed + 1, steps.end());
  // Try the configure steps nearest to the failure first, because each stage of a multi-stage build
  // has its own. An annotated builder may have no separate configure step.
  std::ranges::reverse(steps);
  std::ranges::stable_partition(steps, [](const Step &step) {
    return contains(lower(step.name), "cmake") || contains(lower(step.name), "configure");
  });
  steps.resize(std::min(steps.size(), most_logs));
  for (const Step &step : steps) {
    reports::Report part = reports::read_report_from(
        [&](const reports::Sink &sink) { client_.read_logs(step, sink); });
    if (!part.configuration.options.empty())
      return part.configuration;
  }
  return {};
}

std::vector<Build> History::builds_of(const Build &build, std::string_view filter) const {
  return client_.builds(fmt::format("builders/{}/builds?complete=true&{}&order=-number&limit={}",
                                    build.builder_id, filter, builds_looked_at));
}

bool History::is_before(const Build &earlier, const Build &later) const {
  auto is_known = [&](const Build &build) {
    return !build.revision.empty() && repository_->has_object(build.revision);
  };
  return is_known(earlier) && is_known(later) && earlier.revision != later.revision &&
         repository_->reaches(later.revision, earlier.revision);
}

std::optional<Build> History::last_green(const Build &build) const {
  std::optional<Build> best;
  for (const Build &green :
       builds_of(build, fmt::format("{}&number__lt={}", green_results, build.number)))
    if (is_before(green, build) && (!best || is_before(*best, green)))
      best = green;
  return best;
}

std::optional<Build> History::green_since(const Build &build) const {
  for (const Build &green : builds_of(build, green_results))
    if (is_before(build, green) ||
        (green.revision == build.revision && green.number > build.number))
      return green;
  return std::nullopt;
}

bisect::Id History::start_without_green(const Build &build) const {
  // The blamelist is the last resort, because to compute it for such a builder Buildbot walks back
  // through every change that it has recorded.
  for (const Build &before : builds_of(build, fmt::format("number__lt={}", build.number)))
    if (is_before(before, build))
      return before.revision;
  for (const bisect::Id &id : client_.blamelist(build.id))
    if (repository_->has_object(id) && repository_->reaches(build.revision, id))
      if (bisect::Id parent = repository_->commit(id).parent; !parent.empty())
        return parent;
  return repository_->commit(build.revision).parent;
}

std::optional<History::News>
History::news(const Outcome &outcome, const std::vector<reports::ReportedFailure> &failures) const {
  const Build &build = outcome.build;
  for (const Build &before : builds_of(build, fmt::format("number__lt={}", build.number))) {
    if (!is_before(before, build))
      continue;
    if (before.is_green())
      break;
    if (before.result != Result::failure)
      continue;
    Outcome earlier = read(before);
    News news{.good = before.revision};
    for (const reports::ReportedFailure &failure : failures)
      if (std::string name = triage::identity_of(failure);
          earlier.clears(name, outcome.step_of.at(name)))
        news.failures.push_back(failure);
    return news.failures.empty() ? std::nullopt : std::optional(news);
  }
  return std::nullopt;
}

} // namespace culprit::buildbot
