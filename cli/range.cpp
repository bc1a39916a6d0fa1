#include "cli/range.hpp"

#include "culprit/core/error.hpp"

namespace culprit::cli {

bisect::Repository open_repository(const Config &config) {
  if (config.repo.empty())
    throw Error("no repository is given; add --repo DIR, or `repo` to the configuration");
  return bisect::Repository(config.repo);
}

void require_range(const Arguments &arguments) {
  if (arguments.good.empty() || arguments.bad.empty())
    throw Error("the range is not given; add --good REV and --bad REV");
}

void require_state_dir(const Config &config) {
  if (config.build.state_dir.empty())
    throw Error(
        "neither HOME nor XDG_STATE_HOME is set, so builds have no place; add --state-dir DIR");
}

bisect::Request search_request(const bisect::Repository &repository, const Arguments &arguments,
                               const Config &config, bool premerge, Progress &progress) {
  require_range(arguments);
  require_state_dir(config);
  bisect::Id good = repository.resolve(arguments.good);
  bisect::Id bad = repository.resolve(arguments.bad);
  bisect::Request request{.quick = arguments.quick, .explain = arguments.explain};
  if (premerge) {
    request.timeline = repository.premerge_timeline(good, bad, config.look_back);
    return request;
  }
  std::optional<bisect::Id> tip =
      config.tip.empty() ? repository.head() : repository.resolve(config.tip);
  request.timeline = repository.timeline(good, bad, tip, config.look_back);
  if (tip != request.timeline.commits.back())
    progress.note(
        "the tip does not contain bad, so bad stands in for it; set search.tip to its branch");
  return request;
}

} // namespace culprit::cli
