#include "local_lab.hpp"

#include "culprit/core/error.hpp"
#include "labs.hpp"

namespace culprit::bisect {
namespace {

using enum Observation::State;

/// A file name for all that an answer depends on, but the probe.
std::string case_key(const Subject &subject, const Id &bad_tree, const Builder &builder,
                     const TestSettings &settings) {
  std::string text = std::visit(
      Overloaded{[](const PinnedInput &input) { return shell_line(input.command) + input.text; },
                 [](const LitTest &test) { return test.path; },
                 [](const BuildOutput &output) { return output.target; }},
      subject);
  return digest(fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}", bad_tree, builder.settings_key(),
                            settings.installed_llvm.string(), join(settings.allowed_tools, " "),
                            join({settings.features.begin(), settings.features.end()}, " "),
                            settings.limits.time.value_or(Seconds(0)).count(), text));
}

Journal open_journal(Builder &builder, const Strings &back_ends, const Subject &subject,
                     const Id &bad_tree, const TestSettings &settings) {
  builder.select_back_ends(back_ends);
  return Journal(builder.workspace() / "journals" / case_key(subject, bad_tree, builder, settings));
}

} // namespace

LocalLab::LocalLab(const Repository &repository, Builder &builder, const TestSettings &settings,
                   Subject subject, Timeline timeline, Progress &progress)
    : repository_(repository), builder_(builder), settings_(settings), progress_(progress),
      subject_(std::move(subject)), timeline_(std::move(timeline)),
      back_ends_(back_ends_of(repository, subject_, timeline_)),
      history_(repository, timeline_, test_path(subject_), back_ends_, builder.settings().exclude),
      bad_tree_(history_.own_tree(timeline_.commits[timeline_.bad])),
      journal_(open_journal(builder, back_ends_, subject_, bad_tree_, settings)) {
  if (const auto *input = std::get_if<PinnedInput>(&subject_))
    write_file(test_file(), input->text);
  for (const std::string &folder : builder.settings().exclude)
    if (std::holds_alternative<LitTest>(subject_) && is_under(test_path(subject_), folder))
      throw Error("the test {} is left out of the checkout; take '{}' out of build.exclude",
                  test_path(subject_), folder);
  if (!journal_.probes().empty())
    progress.note(fmt::format("resuming after {}", counted(journal_.probes().size(), "probe")));
}

fs::path LocalLab::test_file() const {
  const auto *input = std::get_if<PinnedInput>(&subject_);
  return input != nullptr ? scratch_ / input->name : builder_.source() / test_path(subject_);
}

std::optional<Trial> LocalLab::trial_in(const Id &tree) const {
  if (const auto *input = std::get_if<PinnedInput>(&subject_))
    return Trial(test_file(), input->text, scratch_.path(), input->command, settings_);
  std::optional<std::string> text = repository_.read(tree, test_path(subject_));
  if (!text)
    return std::nullopt;
  return Trial(test_file(), *text, builder_.source(), {}, settings_);
}

Strings LocalLab::targets_at_bad() const {
  if (const auto *output = std::get_if<BuildOutput>(&subject_))
    return {output->target};
  std::optional<Trial> trial = trial_in(bad_tree_);
  return trial ? trial->tools() : Strings();
}

const Strings &LocalLab::own_tools() {
  if (!own_tools_) {
    own_tools_.emplace();
    Strings targets = targets_at_bad();
    if (!builder_.folder_of(bad_tree_))
      builder_.build_clean(bad_tree_, targets, short_id(timeline_.commits[timeline_.bad]));
    if (std::optional<fs::path> folder = builder_.folder_of(bad_tree_))
      own_tools_ = builder_.targets_in(*folder, targets);
  }
  return *own_tools_;
}

std::variant<Id, Observation> LocalLab::tree_of(const Probe &probe) {
  auto tree = history_.tree_of(probe);
  if (const auto *stuck = std::get_if<GitHistory::Stuck>(&tree))
    return Observation{conflict, "has a conflict in " + stuck->path};
  return std::get<Id>(tree);
}

BuildResult LocalLab::build(const Probe &probe, const Id &tree, const Strings &targets) {
  latest_.reset();
  BuildResult result;
  if (!probe.after.empty())
    result =
        builder_.build_step(repository_.commit(probe.after).tree, tree, targets, probe.describe());
  else if (probe.clean)
    result = builder_.build_clean(tree, targets, probe.describe());
  else
    result = builder_.build_on(bad_tree_, tree, targets, probe.describe());
  build_log_ = std::visit([](const auto &outcome) { return outcome.log; }, result);
  return result;
}

std::variant<Bench, Observation> LocalLab::prepare(const Probe &probe) {
  if (latest_ && latest_->first == probe)
    return latest_->second;
  auto tree = tree_of(probe);
  if (const auto *refusal = std::get_if<Observation>(&tree))
    return *refusal;
  std::optional<Trial> trial = trial_in(std::get<Id>(tree));
  // Even without the test the tools are built, to show that a revert which removes it builds.
  Strings tools = trial ? trial->tools() : targets_at_bad();
  Bench bench{test_file(), builder_.source()};
  if (!tools.empty()) {
    BuildResult result = build(probe, std::get<Id>(tree), tools);
    if (const auto *failed = std::get_if<BuildFailed>(&result))
      return observation_of(*failed);
    const auto &built = std::get<Built>(result);
    for (const std::string &tool : tools) {
      if (has(built.targets, tool) && is_program(built.folder / "bin" / tool))
        bench.tools[tool] = built.folder / "bin" / tool;
      else if (has(built.targets, tool) ||
               (std::get<Id>(tree) != bad_tree_ && has(own_tools(), tool)))
        return Observation{unbuildable, fmt::format("does not build: it makes no bin/{}", tool)};
      else
        bench.tools[tool] = installed_tool(tool, settings_);
    }
    builder_.check_out(std::get<Id>(tree));
  }
  if (!trial)
    return Observation{no_test, "lacks the test"};
  latest_ = {probe, bench};
  return bench;
}

Observation LocalLab::observe_output(const Probe &probe, const std::string &target) {
  auto tree = tree_of(probe);
  if (const auto *refusal = std::get_if<Observation>(&tree))
    return *refusal;
  return observation_of(build(probe, std::get<Id>(tree), {target}), {target},
                        std::get<Id>(tree) == bad_tree_);
}

Observation LocalLab::observe_anew(const Probe &probe, unsigned runs) {
  if (const auto *output = std::get_if<BuildOutput>(&subject_))
    return observe_output(probe, output->target);
  auto bench = prepare(probe);
  if (const auto *refusal = std::get_if<Observation>(&bench))
    return *refusal;
  Id tree = std::get<Id>(tree_of(probe));
  std::optional<Trial> trial = trial_in(tree);
  progress_.status(fmt::format("{}: running the test {}", probe.describe(), counted(runs, "time")));
  return trial ? trial->observe(std::get<Bench>(bench).tools, runs,
                                tree != bad_tree_ && history_.has_xfails_of_bad(tree))
               : Observation{no_test};
}

Observation LocalLab::observe(const Probe &probe, unsigned runs) {
  if (std::optional<Observation> known = journal_.take({probe, runs}))
    return *known;
  build_log_.clear();
  Observation seen = observe_anew(probe, runs);
  seen.log = end_of_log(build_log_) + end_of_log(seen.log);
  if (seen.state != broken_host)
    journal_.record({probe, runs}, seen);
  return seen;
}

std::optional<Id> LocalLab::conflicting(const Probe &probe) { return history_.conflicting(probe); }

Survey LocalLab::survey(const std::vector<Id> &commits) {
  if (!graph_) {
    // A build that failed has not discovered its headers, so its graph would prune too much.
    Strings tools = std::holds_alternative<BuildOutput>(subject_) ? Strings() : own_tools();
    std::optional<fs::path> folder = builder_.folder_of(bad_tree_);
    graph_ = folder && !tools.empty()
                 ? BuildGraph(history_.layout(), builder_.source(), *folder, tools)
                 : BuildGraph(history_.layout());
  }
  return history_.survey(*graph_, commits, bad_tree_);
}

} // namespace culprit::bisect
