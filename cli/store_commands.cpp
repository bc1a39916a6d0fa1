// `warm` and `build`, which put the tools of commits into the store and take them out.
#include "cli/range.hpp"

#include "culprit/bisect/bisection.hpp"
#include "culprit/core/error.hpp"
#include "triage/json.hpp"

namespace culprit::cli {
namespace {

bisect::ToolChoice choice_of(const Arguments &arguments) {
  bisect::ToolChoice choice{.back_ends = arguments.targets};
  if (!arguments.tools.empty())
    choice.tools = arguments.tools;
  return choice;
}

std::string summary(const bisect::Stored &stored, size_t commits) {
  constexpr double mebibyte = 1U << 20U;
  std::string text = fmt::format("{} of {} stored, after {}. The store holds {:.1f} MiB.\n",
                                 commits - stored.unbuildable.size() - stored.thinned_out.size(),
                                 counted(commits, "commit"), counted(stored.builds, "build"),
                                 static_cast<double>(stored.bytes) / mebibyte);
  for (const auto &[commit, error] : stored.unbuildable)
    text += fmt::format("{} does not build: {}\n", bisect::short_id(commit), error);
  if (!stored.thinned_out.empty())
    text += fmt::format("There is no room for {}; raise build.keep_gib.\n",
                        counted(stored.thinned_out.size(), "commit"));
  return text;
}

} // namespace

int warm_command(const Arguments &arguments, const Config &config, Console &console) {
  bisect::Repository repository = open_repository(config);
  require_range(arguments);
  require_state_dir(config);
  bisect::Id good = repository.resolve(arguments.good);
  bisect::Id bad = repository.resolve(arguments.bad);
  std::vector<bisect::Id> commits =
      good == bad ? std::vector{good} : repository.timeline(good, bad, std::nullopt, 0).commits;
  bisect::Stored stored = bisect::Bisector(repository, config.build, config.test, console)
                              .store(commits, choice_of(arguments));
  console.clear();
  print(arguments.json ? triage::to_json(stored, commits.size()) : summary(stored, commits.size()));
  return stored.unbuildable.size() < commits.size() ? exit_result : exit_no_result;
}

int build_command(const Arguments &arguments, const Config &config, Console &console) {
  bisect::Repository repository = open_repository(config);
  require_state_dir(config);
  bisect::Id commit = repository.resolve(arguments.commit);
  fs::path bin = bisect::Bisector(repository, config.build, config.test, console)
                     .tools_of(commit, choice_of(arguments));
  console.clear();
  print(arguments.json ? triage::to_json(commit, bin) : bin.string() + "\n");
  return exit_result;
}

} // namespace culprit::cli
