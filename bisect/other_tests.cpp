// Runs many tests on one probe's build: the other failures of a report, or those that a revert
// might break. The time is linear in their number, and all cores are used.
#include "local_lab.hpp"

#include "culprit/core/error.hpp"
#include "labs.hpp"
#include "runners/lit_runner.hpp"
#include "runners/replay_runner.hpp"

#include <fmt/core.h>

#include <atomic>
#include <future>
#include <thread>

namespace culprit::bisect {

using enum Observation::State;

class LocalLab::Batch {
public:
  Batch(LocalLab &lab, const Probe &probe, Id tree, const OtherTests &tests)
      : lab_(lab), probe_(probe), tree_(std::move(tree)), tests_(tests),
        own_suite_(suite_of(test_path(lab.subject_), lab.history_.layout())),
        seen_(tests.paths.size(), {not_run, "was not run"}) {}

  std::vector<Observation> run() {
    targets_ = lab_.targets_of(nullptr);
    std::map<const Suite *, std::vector<size_t>> by_suite;
    for (size_t i = 0; i < tests_.paths.size(); ++i)
      by_suite[suite_of(tests_.paths[i], lab_.history_.layout())].push_back(i);
    for (const auto &[suite, members] : by_suite) {
      if (suite == nullptr || !is_enabled(suite->project()))
        continue;
      // lit takes a moment to start, and a budget is looked at only between its runs.
      size_t at_once = tests_.budget ? 16 : 256;
      for (size_t at = 0; at < members.size() && has_time(); at += at_once) {
        lab_.progress_.status(fmt::format("{}: running other tests, {} of {}", probe_.describe(),
                                          at, members.size()));
        run_group(*suite,
                  {members.begin() + static_cast<long>(at),
                   members.begin() + static_cast<long>(std::min(at + at_once, members.size()))});
      }
    }
    return seen_;
  }

private:
  bool is_enabled(const Project &project) const {
    return project.name == "llvm" || has(lab_.store_.config().projects, project.name);
  }

  bool has_time() const { return !tests_.budget || spent_ < *tests_.budget; }

  /// Another suite's tools can cost as much again as the failing test's.
  bool may_build(const Suite &suite) const {
    return tests_.may_build && (!tests_.budget || own_suite_ == nullptr || &suite == own_suite_);
  }

  /// The build with these targets too, or else what stands in its way.
  std::variant<Build, Observation> build(const Strings &more) {
    Strings targets = targets_;
    for (const std::string &name : more)
      if (!has(targets, "bin/" + target_of(name)))
        add_new(targets, {target_of(name)});
    lab_.programs_of_bad();
    BuildResult result = lab_.build(probe_, tree_, targets);
    if (const auto *failed = std::get_if<BuildFailed>(&result))
      return observation_of(*failed);
    targets_ = targets;
    return lab_.describe_build(std::get<Tools>(result), tree_);
  }

  /// Whether all that the tree can build of these is built.
  static bool is_built(const Build &build, const Strings &targets) {
    auto is_target = [&](const std::string &name) { return has(build.tools.targets, name); };
    return std::ranges::all_of(targets, [&](const std::string &target) {
      std::string name = target.starts_with("bin/") ? target.substr(4) : target;
      return !build.outputs->contains(target) || is_target(name) || is_target("bin/" + name);
    });
  }

  void run_group(const Suite &suite, std::vector<size_t> members) {
    std::map<size_t, std::unique_ptr<TestRunner>> runners;
    Strings needed;
    for (size_t member : members)
      if (std::unique_ptr<TestRunner> runner = lab_.runner_for(tree_, tests_.paths[member])) {
        add_new(needed, runner->targets());
        runners[member] = std::move(runner);
      } else {
        seen_[member] = {no_test, "lacks the test"};
      }
    if (runners.empty())
      return;
    auto made = build(may_build(suite) ? needed : Strings());
    members.clear();
    for (const auto &[member, runner] : runners)
      if (const auto *obstacle = std::get_if<Observation>(&made))
        seen_[member] = *obstacle;
      else if (is_built(std::get<Build>(made), runner->targets()))
        members.push_back(member);
    if (members.empty())
      return;
    if (dynamic_cast<LitRunner *>(runners.begin()->second.get()) != nullptr)
      run_with_lit(suite, members);
    else
      run_directly(std::get<Build>(made), members, runners);
  }

  void run_directly(const Build &build, const std::vector<size_t> &members,
                    const std::map<size_t, std::unique_ptr<TestRunner>> &runners) {
    Stopwatch clock;
    std::atomic<size_t> next = 0;
    auto work = [&] {
      for (size_t i = 0; (i = next++) < members.size();) {
        Observation &seen = seen_[members[i]];
        try {
          seen = std::get<Observation>(runners.at(members[i])->run(build, {tests_.runs, true}));
          seen.log.clear();
        } catch (const Error &missing_tool) {
          seen.detail = missing_tool.what();
        }
      }
    };
    std::vector<std::future<void>> threads(std::max(1U, std::thread::hardware_concurrency()));
    for (std::future<void> &thread : threads)
      thread = std::async(std::launch::async, work);
    for (std::future<void> &thread : threads)
      thread.get();
    spent_ += clock.elapsed();
  }

  void run_with_lit(const Suite &suite, const std::vector<size_t> &members) {
    const auto *own = std::get_if<LitTest>(&lab_.subject_);
    std::vector<LitRunner::File> files;
    files.reserve(members.size());
    for (size_t member : members)
      files.push_back(
          {{tests_.paths[member], own != nullptr && &suite == own_suite_ ? own->suite : ""},
           lab_.repository_.read(tree_, tests_.paths[member]).value_or("")});
    TestSettings settings = lab_.settings_;
    if (tests_.budget && members.size() > 1)
      settings.limits.time = *tests_.budget;
    else if (settings.limits.time)
      *settings.limits.time += Seconds(members.size() - 1);
    LitRunner runner(suite, lab_.history_.layout(), files, settings);

    std::vector<std::vector<RunResult>> rounds;
    for (Strings more; rounds.size() < tests_.runs;) {
      auto made = build(more);
      if (const auto *obstacle = std::get_if<Observation>(&made)) {
        for (size_t member : members)
          seen_[member] = *obstacle;
        return;
      }
      Stopwatch clock;
      auto outcome = runner.run_each(std::get<Build>(made), true);
      spent_ += clock.elapsed();
      if (auto *results = std::get_if<std::vector<RunResult>>(&outcome)) {
        rounds.push_back(std::move(*results));
      } else if (!may_build(suite) || !add_new(more, std::get<Missing>(outcome).targets)) {
        // Which of them lacks something shows only when they run apart.
        auto middle = members.begin() + static_cast<long>(members.size() / 2);
        if (members.size() > 1 && has_time()) {
          run_with_lit(suite, {members.begin(), middle});
          run_with_lit(suite, {middle, members.end()});
        }
        return;
      }
    }
    for (size_t i = 0; i < members.size(); ++i) {
      auto round = rounds.begin();
      seen_[members[i]] = repeat_runs(tests_.runs, [&](bool) { return (*round++)[i]; });
      seen_[members[i]].log.clear();
    }
  }

  LocalLab &lab_;
  const Probe &probe_;
  Id tree_;
  const OtherTests &tests_;
  const Suite *own_suite_;
  Strings targets_;
  std::vector<Observation> seen_;
  Seconds spent_{0}; ///< in tests, and not in builds
};

std::vector<Observation> LocalLab::observe_others(const Probe &probe, const OtherTests &tests) {
  auto tree = history_.tree_of(probe);
  if (!std::holds_alternative<Id>(tree) || tests.paths.empty())
    return {};
  return Batch(*this, probe, std::get<Id>(tree), tests).run();
}

} // namespace culprit::bisect
