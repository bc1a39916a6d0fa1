#include "buildbot/history.hpp"

#include "culprit/core/error.hpp"
#include "triage/subjects.hpp"

namespace culprit::buildbot {
namespace {

constexpr std::string_view green_results = "results__le=1";

bool has_failed(Result result) {
  return result == Result::failure || result == Result::exception || result == Result::retry;
}

/// The steps of the build. An annotated builder has one step, `annotate`, which adds the others as
/// it goes and repeats their logs. Its own failure counts only if none of those has failed.
std::vector<Step> steps_of(const Client &client, const Build &build) {
  std::vector<Step> steps = client.steps(build.id);
  if (std::ranges::count(steps, Result::failure, &Step::result) > 1)
    for (Step &step : steps)
      if (step.name == "annotate" && step.result == Result::failure)
        step.result = Result::skipped;
  return steps;
}

} // namespace

bool Outcome::clears(const std::string &failure, const std::string &step) const {
  return build.is_green() || (complete_steps.contains(step) && !step_of.contains(failure));
}

Build History::find(const std::string &path) const {
  std::vector<Build> found = client_.builds(path);
  if (found.empty())
    throw Error("Buildbot at {} has no {}; check the address of the build", client_.url(), path);
  if (found.front().result == Result::running)
    throw NoResult("{} has not finished", client_.page_of(found.front()));
  return with_our_revision(found.front());
}

Build History::with_our_revision(Build build) const {
  auto is_ours = [&](const bisect::Id &id) { return repository_->has_object(id); };
  if (repository_ != nullptr && !build.revision.empty() && !is_ours(build.revision))
    if (auto ours = std::ranges::find_if(build.checked_out, is_ours);
        ours != build.checked_out.end())
      build.revision = *ours;
  return build;
}

reports::Report History::read_step(const Step &step, const std::vector<Step> &steps) const {
  auto give = [&](const Step &one, std::string_view result, const reports::Sink &sink) {
    sink(fmt::format("Step {} ({}) {}: {}\n", one.number, one.name, result, one.summary));
    client_.read_logs(one, sink);
  };
  bool is_downloaded = false;
  auto source = [&](const reports::Sink &sink) {
    give(step, "failure", sink);
    // The sanitizer builders print their reports in a later step, which ends with warnings.
    for (const Step &later : steps)
      if (later.number > step.number && has_failed(later.result))
        break;
      else if (later.number > step.number && later.name.starts_with("sanitizer logs"))
        give(later, "warnings", sink);
    is_downloaded = true;
  };
  try {
    return reports::read_report_from(source);
  } catch (const Error &error) {
    if (!is_downloaded)
      throw;
    // To download it again would not make it readable.
    return {.failures = {{.failure = {.message = fmt::format("{}: {}", step.name, error.what())}}}};
  }
}

Outcome History::read(const Build &build) const {
  Outcome outcome{build, {build.builder, build.worker, client_.page_of(build)}};
  if (build.is_green() || build.is_void())
    return outcome;
  std::vector<Step> steps = steps_of(client_, build);
  for (const Step &step : steps) {
    if (step.result == Result::success || step.result == Result::warnings)
      outcome.complete_steps.insert(step.name);
    if (!has_failed(step.result))
      continue;
    reports::Report part;
    if (step.result == Result::failure && !build.revision.empty())
      part = read_step(step, steps);
    // A step that could not run, such as a failed checkout, says nothing about any commit.
    auto is_named = [](const auto &one) { return !one.test.empty() || !one.output.empty(); };
    if (step.result != Result::failure ||
        (build.checked_out.empty() && std::ranges::none_of(part.failures, is_named)))
      part.failures = {{.failure = {.kind = Kind::infrastructure,
                                    .message = fmt::format("{}: {}", step.name, step.summary)}}};
    outcome.report.windows = outcome.report.windows || part.windows;
    outcome.report.more_failures += part.more_failures;
    if (part.more_failures == 0 &&
        std::ranges::none_of(part.failures, [](const auto &one) { return one.test.empty(); }))
      outcome.complete_steps.insert(step.name);
    for (reports::ReportedFailure &failure : part.failures)
      if (outcome.step_of.emplace(triage::identity_of(failure), step.name).second)
        outcome.report.failures.push_back(std::move(failure));
  }
  return outcome;
}

BuilderConfiguration History::configuration(const Build &build) const {
  constexpr size_t most_logs = 4;
  std::vector<Step> steps = steps_of(client_, build);
  auto failed = std::ranges::find_if(steps, has_failed, &Step::result);
  steps.erase(failed == steps.end() ? failed : failed + 1, steps.end());
  // Try the configure steps nearest to the failure first, because each stage of a multi-stage build
  // has its own. An annotated builder may have no separate configure step.
  std::ranges::reverse(steps);
  std::ranges::stable_partition(steps, [](const Step &step) {
    return contains(lower(step.name), "cmake") || contains(lower(step.name), "configure");
  });
  auto whole_script = std::ranges::find(steps, "annotate", &Step::name);
  if (whole_script != steps.end() && steps.size() > most_logs)
    std::swap(*whole_script, steps[most_logs - 1]);
  steps.resize(std::min(steps.size(), most_logs));
  for (const Step &step : steps) {
    reports::Report part = reports::read_report_from(
        [&](const reports::Sink &sink) { client_.read_logs(step, sink); });
    if (!part.configuration.options.empty())
      return part.configuration;
  }
  return {};
}

std::vector<Build> History::builds_of(const Build &build, std::string_view filter, int most) const {
  std::vector<Build> builds =
      client_.builds(fmt::format("builders/{}/builds?complete=true&{}&order=-number&limit={}",
                                 build.builder_id, filter, most));
  for (Build &one : builds)
    one = with_our_revision(one);
  return builds;
}

std::vector<Build> History::before(const Build &build, int most) const {
  return builds_of(build, fmt::format("number__lt={}", build.number), most);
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

bisect::Id History::start_without_green(Build build, const bisect::Id &bad) const {
  build.revision = bad;
  // The blamelist is the last resort, because to compute it for such a builder Buildbot walks back
  // through every change that it has recorded.
  for (const Build &earlier : before(build, builds_looked_at))
    if (is_before(earlier, build))
      return earlier.revision;
  for (const bisect::Id &id : client_.blamelist(build.id))
    if (repository_->has_object(id) && repository_->reaches(build.revision, id))
      if (bisect::Id parent = repository_->commit(id).parent; !parent.empty())
        return parent;
  return repository_->commit(build.revision).parent;
}

std::optional<History::News>
History::news(const Outcome &outcome, const std::vector<reports::ReportedFailure> &failures) const {
  const Build &build = outcome.build;
  for (const Build &previous : before(build, builds_looked_at)) {
    if (!is_before(previous, build))
      continue;
    if (previous.is_green())
      break;
    if (previous.result != Result::failure)
      continue;
    Outcome earlier = read(previous);
    News news{.good = previous.revision};
    for (const reports::ReportedFailure &failure : failures)
      if (std::string name = triage::identity_of(failure);
          earlier.clears(name, outcome.step_of.at(name)))
        news.failures.push_back(failure);
    return news.failures.empty() ? std::nullopt : std::optional(news);
  }
  return std::nullopt;
}

} // namespace culprit::buildbot
