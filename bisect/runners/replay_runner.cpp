#include "runners/replay_runner.hpp"

#include "culprit/core/wrong_code.hpp"

#include <fmt/core.h>

namespace culprit::bisect {

ReplayRunner::ReplayRunner(fs::path file, const PinnedInput &input, fs::path source_root,
                           TestSettings settings)
    : file_(std::move(file)), source_root_(std::move(source_root)), command_(input.command),
      wrong_code_(input.wrong_code), settings_(std::move(settings)) {
  if (command_.empty())
    test_ = lit::parse(input.text, settings_.allowed_tools);
}

Strings ReplayRunner::targets() const {
  if (!command_.empty())
    return {command_.front()};
  const auto *test = std::get_if<lit::Test>(&test_);
  return test != nullptr ? test->tools() : Strings();
}

RunResult ReplayRunner::run_once(const Toolbox &tools, const Environment &environment,
                                 bool xfail_passes) const {
  if (!command_.empty()) {
    Command command{.argv = with_input(command_, file_), .environment = environment};
    command.argv.front() = tools.at(command_.front());
    return wrong_code_ ? compare_behaviours(command.argv, file_, installed_tool("lli", settings_),
                                            settings_.limits)
                       : run_tool(command, settings_.limits);
  }
  if (const auto *refusal = std::get_if<CouldNotRun>(&test_))
    return *refusal;
  lit::Replay replay =
      lit::replay(std::get<lit::Test>(test_),
                  {file_, source_root_, tools, settings_.features, settings_.limits, environment});
  return replay.code == lit::Replay::Code::xfail && xfail_passes ? Passed{} : replay.result;
}

Observation ReplayRunner::run(const Toolbox &tools, Runs runs) const {
  return repeat_runs(runs.count, [&](bool has_failed) {
    // Only the first failure needs its frames.
    return run_once(tools, has_failed ? without_symbolizer() : Environment(), runs.xfail_passes);
  });
}

std::variant<Observation, Missing> ReplayRunner::run(const Build &build, Runs runs) {
  auto tools = toolbox(build, targets(), settings_);
  if (const auto *refusal = std::get_if<Observation>(&tools))
    return *refusal;
  return run(std::get<Toolbox>(tools), runs);
}

std::variant<Toolbox, Observation> ReplayRunner::toolbox(const Build &build, const Strings &names,
                                                         const TestSettings &settings) {
  Toolbox tools;
  for (const std::string &name : names) {
    bool is_built = has(build.tools.targets, target_of(name)) ||
                    has(build.tools.targets, "bin/" + target_of(name));
    if (fs::path own = build.tools.folder / "bin" / name; is_built && is_program(own))
      tools[name] = own;
    else if (is_built || has(build.programs_of_bad, name))
      return Observation{Observation::State::unbuildable,
                         fmt::format("does not build: it makes no bin/{}", name)};
    else
      tools[name] = installed_tool(name, settings);
  }
  return tools;
}

} // namespace culprit::bisect
