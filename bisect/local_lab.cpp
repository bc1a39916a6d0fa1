#include "local_lab.hpp"

#include "builds/needs.hpp"
#include "culprit/core/error.hpp"
#include "labs.hpp"
#include "runners/lit_runner.hpp"
#include "runners/local_config.hpp"
#include "runners/replay_runner.hpp"
#include "runners/unit_runner.hpp"

namespace culprit::bisect {
namespace {

using enum Observation::State;

/// How many times longer a tool may run if it is not optimized.
constexpr double unoptimized_slowdown = 5;
/// A search runs each probe 4 to 30 times.
constexpr double usual_runs = 12;
/// A guess at a probe that is not stored, in a range that is.
constexpr double seconds_beside_the_store = 300;

/// The journal's name covers all that an answer depends on, but the probe.
Journal open_journal(BuildStore &store, const BuildConfig &config, const Subject &subject,
                     const Id &bad_tree, const TestSettings &settings) {
  store.use(config);
  std::string text =
      std::visit(Overloaded{[](const PinnedInput &input) {
                              return (input.wrong_code ? "--wrong-code " : "") +
                                     shell_line(input.command) + input.text;
                            },
                            [](const LitTest &test) { return test.suite + "\n" + test.path; },
                            [](const BuildOutput &output) { return output.target; }},
                 subject);
  return Journal(
      store.journals() /
      digest(fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}", bad_tree, store.settings_key(),
                         settings.installed_llvm.string(), join(settings.allowed_tools, " "),
                         join({settings.features.begin(), settings.features.end()}, " "),
                         settings.limits.time.value_or(Seconds(0)).count(), text)));
}

} // namespace

LocalLab::LocalLab(const Repository &repository, BuildStore &store, const BuildConfig &config,
                   TestSettings settings, Subject subject, Timeline timeline, Progress &progress)
    : repository_(repository), store_(store), settings_(std::move(settings)), progress_(progress),
      subject_(std::move(subject)), timeline_(std::move(timeline)),
      history_(repository, timeline_, clues_of(repository, subject_, timeline_),
               store.settings().exclude),
      bad_tree_(history_.own_tree(timeline_.commits[timeline_.bad])), base_tree_(bad_tree_),
      journal_(open_journal(store, config, subject_, bad_tree_, settings_)),
      noticed_(journal_.targets()) {
  if (settings_.limits.time && store.is_unoptimized())
    *settings_.limits.time *= unoptimized_slowdown;
  if (const auto *input = std::get_if<PinnedInput>(&subject_))
    write_file(test_file({}), input->text);
  for (const std::string &folder : store.settings().exclude)
    if (std::holds_alternative<LitTest>(subject_) && is_under(test_path(subject_), folder))
      throw Error("the test {} is left out of the checkout; take '{}' out of build.exclude",
                  test_path(subject_), folder);
}

fs::path LocalLab::test_file(const std::string &path) const {
  const auto *input = std::get_if<PinnedInput>(&subject_);
  return path.empty() && input != nullptr ? scratch_ / input->name : store_.source() / path;
}

std::unique_ptr<TestRunner> LocalLab::runner_for(const Id &tree, const std::string &path) {
  if (const auto *input = std::get_if<PinnedInput>(&subject_); input != nullptr && path.empty())
    return std::make_unique<ReplayRunner>(test_file(path), *input, scratch_.path(), settings_);
  const Suite *suite = suite_of(path, history_.layout());
  std::optional<UnitTest> unit = suite != nullptr ? UnitTest::of(path) : std::nullopt;
  if ((!unit || path == test_path(subject_)) && !history_.has_test(tree, path))
    return nullptr;
  if (unit)
    return std::make_unique<UnitRunner>(*suite, history_.layout(), *unit, settings_.limits);
  std::string text = repository_.read(tree, path).value_or("");
  if (suite != nullptr && store_.config().tests) {
    const auto *own = std::get_if<LitTest>(&subject_);
    LitRunner::File file{{path, own != nullptr ? own->suite : ""}, text};
    return std::make_unique<LitRunner>(*suite, history_.layout(), std::vector{file}, settings_);
  }
  auto replay = std::make_unique<ReplayRunner>(test_file(path), PinnedInput{.text = text},
                                               store_.source(), settings_);
  if (std::optional<CouldNotRun> why = local_obstacle(repository_, tree, path, store_.config()))
    replay->refuse(*why);
  return replay;
}

Strings LocalLab::targets_of(const TestRunner *runner) {
  if (const auto *output = std::get_if<BuildOutput>(&subject_))
    return {output->target};
  // Even without the test the tools are built, to show that a revert which removes it builds.
  std::unique_ptr<TestRunner> of_bad =
      runner == nullptr ? runner_for(bad_tree_, test_path(subject_)) : nullptr;
  if (runner == nullptr)
    runner = of_bad.get();
  Strings targets = noticed_;
  for (const std::string &name : runner != nullptr ? runner->targets() : Strings())
    add_new(targets, {target_of(name)});
  return targets;
}

const Strings &LocalLab::programs_of_bad() {
  if (programs_of_bad_)
    return *programs_of_bad_;
  std::optional<fs::path> folder = store_.folder_of(bad_tree_);
  if (!folder) {
    latest_.reset();
    // With no targets, this only configures.
    BuildResult result =
        store_.build_clean(bad_tree_, {}, short_id(timeline_.commits[timeline_.bad]));
    if (const auto *tools = std::get_if<Tools>(&result))
      folder = tools->folder;
  }
  return programs_of_bad_.emplace(folder ? programs_among(store_.outputs_of(*folder)) : Strings());
}

Id LocalLab::tree_to_build(const Probe &probe, const Id &tree) const {
  Id own = repository_.commit(probe.commit).tree;
  return own != tree && store_.builds_alike(own, tree) ? own : tree;
}

bool LocalLab::is_at_hand(const Probe &probe) {
  auto made = history_.tree_of(probe);
  const auto *tree = std::get_if<Id>(&made);
  Strings targets = targets_of(nullptr);
  return tree != nullptr && !targets.empty() &&
         store_.is_at_hand(tree_to_build(probe, *tree), targets);
}

void LocalLab::start_from(const Id &commit) {
  if (Id tree = history_.own_tree(commit); std::exchange(base_tree_, tree) != tree)
    graph_.reset();
}

BuildResult LocalLab::build(const Probe &probe, const Id &tree, const Strings &targets) {
  if (latest_ && latest_->probe == probe && latest_->targets == targets)
    return latest_->tools;
  latest_.reset();
  BuildResult result;
  Id own = tree_to_build(probe, tree);
  // The base is built in the incremental tree when asked for, to show whether that has gone stale.
  if (!probe.after.empty()) {
    result =
        store_.build_step(repository_.commit(probe.after).tree, tree, targets, probe.describe());
  } else if (probe.clean || (own != base_tree_ && store_.stored(own, targets))) {
    result = store_.build_clean(own, targets, probe.describe());
    if (tree_to_build(probe, tree) != own)
      result = store_.build_clean(tree, targets, probe.describe());
  } else {
    result = store_.build_on(base_tree_, tree, targets, probe.describe());
  }
  build_log_ += std::visit([](const auto &outcome) { return outcome.log; }, result);
  if (const auto *tools = std::get_if<Tools>(&result))
    latest_ = {probe, targets, {tools->folder, tools->targets}};
  else
    failed_outputs_ = std::get<BuildFailed>(result).outputs;
  return result;
}

Build LocalLab::describe_build(const Tools &tools, const Id &tree, bool has_all_tools) {
  if (tree == bad_tree_ && !programs_of_bad_)
    programs_of_bad_ = programs_among(store_.outputs_of(tools.folder));
  Build build{.tools = tools,
              .source = store_.source(),
              .projects = store_.config().projects,
              .left_out = store_.settings().exclude,
              .programs_of_bad = has_all_tools ? Strings() : programs_of_bad()};
  build.outputs = &store_.outputs_of(tools.folder);
  store_.check_out(tree);
  return build;
}

Observation LocalLab::run_test(const Probe &probe, const Id &tree, unsigned runs) {
  std::string path = history_.path_in(probe, tree);
  std::unique_ptr<TestRunner> runner = runner_for(tree, path);
  bool is_pinned = std::holds_alternative<PinnedInput>(subject_);
  if (tree != bad_tree_ && !is_pinned && !targets_of(runner.get()).empty())
    programs_of_bad(); // first, as it may build
  for (;;) {
    Strings targets = targets_of(runner.get());
    BuildResult result = targets.empty() ? Tools() : build(probe, tree, targets);
    if (const auto *failed = std::get_if<BuildFailed>(&result)) {
      Observation seen = observation_of(*failed);
      if (tree == bad_tree_)
        seen.detail += fmt::format(" (the log is {})", failed->log_file.string());
      return seen;
    }
    if (!runner)
      return {no_test, "lacks the test"};
    progress_.status(
        fmt::format("{}: running the test {}", probe.describe(), counted(runs, "time")));
    Build built = targets.empty()
                      ? Build()
                      : describe_build(std::get<Tools>(result), tree,
                                       is_pinned && std::get<Tools>(result).targets == targets);
    double before = cpu_seconds();
    auto outcome =
        runner->run(built, {runs, tree != bad_tree_ && history_.has_xfails_of_bad(tree, path)});
    seconds_per_run_ = (cpu_seconds() - before) / runs;
    const auto *missing = std::get_if<Missing>(&outcome);
    if (missing == nullptr)
      return std::get<Observation>(outcome);
    if (missing->project != nullptr) {
      missing_project_ = missing->project;
      return {not_run, fmt::format("cannot be run: it needs the project {}, which is not enabled",
                                   missing->project->name)};
    }
    if (!add_new(noticed_, missing->targets))
      return {unbuildable, "does not build: it makes no " + join(missing->targets, " and no ")};
    progress_.note("the test also needs " + join(missing->targets, " and "));
    journal_.record_targets(noticed_);
  }
}

Observation LocalLab::compile(const Probe &probe, const Id &tree, const std::string &output) {
  Compilation compilation{output, history_.source_in(probe, tree), tree == bad_tree_};
  BuildResult result = build(probe, tree, {output});
  // The source or its library has another name in this tree.
  if (const auto *tools = std::get_if<Tools>(&result);
      tools != nullptr && tools->targets.empty() && !compilation.source.empty()) {
    result = build(probe, tree, {(store_.source() / compilation.source).string() + "^"});
    if (tools = std::get_if<Tools>(&result); tools != nullptr && tree != bad_tree_)
      compilation.source.clear(); // if this tree does not compile it at all, it does not fail
  }
  return observation_of(result, compilation);
}

Observation LocalLab::observe_anew(const Probe &probe, unsigned runs) {
  auto made = history_.tree_of(probe);
  if (const auto *stuck = std::get_if<GitHistory::Stuck>(&made))
    return {conflict, "has a conflict in " + stuck->path};
  const Id &tree = std::get<Id>(made);
  build_log_.clear();
  Observation seen;
  if (const auto *output = std::get_if<BuildOutput>(&subject_))
    seen = compile(probe, tree, output->target);
  else
    seen = run_test(probe, tree, runs);
  seen.log = end_of_log(build_log_) + end_of_log(seen.log);
  return seen;
}

Observation LocalLab::observe(const Probe &probe, unsigned runs) {
  if (std::optional<Observation> known = journal_.take({probe, runs}))
    return *known;
  double before = cpu_seconds();
  Observation seen = observe_anew(probe, runs);
  seen.seconds = cpu_seconds() - before;
  // What the test needs is not on record with it, so that observation has to be made again.
  if (seen.state != broken_host && missing_project_ == nullptr)
    journal_.record({probe, runs}, seen);
  return seen;
}

Observation LocalLab::peek(const Probe &probe, unsigned runs) {
  Observation seen = observe(probe, runs);
  journal_.put_back({probe, runs}, seen);
  return seen;
}

std::optional<Bench> LocalLab::bench(const Probe &probe, const Strings &also) {
  auto made = history_.tree_of(probe);
  const auto *tree = std::get_if<Id>(&made);
  if (tree == nullptr || std::holds_alternative<BuildOutput>(subject_))
    return std::nullopt;
  std::string path = history_.path_in(probe, *tree);
  std::unique_ptr<TestRunner> runner = runner_for(*tree, path);
  if (!runner)
    return std::nullopt;
  programs_of_bad();
  // The reducer replays the test, whichever runner has run it.
  Strings names =
      std::holds_alternative<PinnedInput>(subject_)
          ? runner->targets()
          : ReplayRunner({}, {.text = repository_.read(*tree, path).value_or("")}, {}, settings_)
                .targets();
  add_new(names, also);
  Strings targets = targets_of(runner.get());
  for (const std::string &name : names)
    if (!has(targets, "bin/" + target_of(name)))
      add_new(targets, {target_of(name)});
  Bench bench{test_file(path), store_.source(), {}, settings_.limits};
  if (targets.empty())
    return bench;
  BuildResult result = build(probe, *tree, targets);
  const auto *tools = std::get_if<Tools>(&result);
  if (tools == nullptr)
    return std::nullopt;
  auto toolbox = ReplayRunner::toolbox(describe_build(*tools, *tree), names, settings_);
  if (!std::holds_alternative<Toolbox>(toolbox))
    return std::nullopt;
  bench.tools = std::get<Toolbox>(toolbox);
  return bench;
}

std::string LocalLab::test_output(const Probe &probe) {
  auto made = history_.tree_of(probe);
  const auto *tree = std::get_if<Id>(&made);
  return tree != nullptr && !std::holds_alternative<BuildOutput>(subject_)
             ? run_test(probe, *tree, 1).log
             : "";
}

std::optional<Id> LocalLab::conflicting(const Probe &probe) { return history_.conflicting(probe); }

/// The build graph takes a build to read. Where the store has each commit and its parent, it shows
/// which commits change the tools.
std::optional<Survey> LocalLab::survey_of_stored(const std::vector<Id> &commits) {
  Strings targets = targets_of(nullptr);
  Survey survey{.units = {{.seconds = seconds_beside_the_store}}};
  for (const Id &id : commits) {
    Commit commit = repository_.commit(id);
    std::shared_ptr<const Snapshot> own = store_.stored(commit.tree, targets);
    std::shared_ptr<const Snapshot> parent =
        own && !commit.parent.empty()
            ? store_.stored(repository_.commit(commit.parent).tree, targets)
            : nullptr;
    if (!parent)
      return std::nullopt;
    survey.changes_tool.push_back(own != parent &&
                                  own->digest_of_tools() != parent->digest_of_tools());
    if (survey.changes_tool.back())
      survey.units.front().touched_by.push_back(survey.changes_tool.size() - 1);
  }
  return survey;
}

Survey LocalLab::survey(const std::vector<Id> &commits) {
  if (std::optional<Survey> known = graph_ ? std::nullopt : survey_of_stored(commits))
    return *known;
  if (!graph_) {
    latest_.reset();
    // A build that failed has not discovered its headers, so its graph would prune too much.
    std::optional<fs::path> folder =
        std::holds_alternative<BuildOutput>(subject_)
            ? std::nullopt
            : store_.compiled_folder(base_tree_, targets_of(nullptr), "the build graph");
    Strings targets = folder ? store_.targets_in(*folder, targets_of(nullptr)) : Strings();
    graph_ = targets.empty() ? BuildGraph(history_.layout())
                             : BuildGraph(history_.layout(), store_.source(), *folder, targets,
                                          store_.work_times(), store_.precompiles());
  }
  Survey survey = history_.survey(*graph_, commits, base_tree_);
  survey.seconds_per_probe += usual_runs * seconds_per_run_;
  return survey;
}

} // namespace culprit::bisect
