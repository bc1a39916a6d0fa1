// The lab that builds and tests on this machine. It joins the BuildStore with a TestRunner.
#pragma once

#include "builds/graph.hpp"
#include "culprit/bisect/bisection.hpp"
#include "git_history.hpp"
#include "journal.hpp"
#include "runners/test_runner.hpp"

namespace culprit::bisect {

class LocalLab : public Lab {
public:
  /// Puts the store into this configuration, in which it has to stay while the lab is used.
  LocalLab(const Repository &repository, BuildStore &store, const BuildConfig &config,
           TestSettings settings, Subject subject, Timeline timeline, Progress &progress);

  Observation observe(const Probe &probe, unsigned runs) override;
  std::optional<Id> conflicting(const Probe &probe) override;
  std::vector<Probe> remembered() override { return journal_.probes(); }
  Survey survey(const std::vector<Id> &commits) override;
  std::vector<Observation> observe_others(const Probe &probe, const OtherTests &tests) override;
  bool is_at_hand(const Probe &probe) override;
  void start_from(const Id &commit) override;

  /// What the next `observe` of this probe will give.
  Observation peek(const Probe &probe, unsigned runs);
  /// A project that the test has turned out to need, and the configuration lacks.
  const Project *missing_project() const { return missing_project_; }
  /// The outputs that the latest build has failed to make.
  const Strings &failed_outputs() const { return failed_outputs_; }

  History &history() { return history_; }
  /// The probe's test and tools, with the programs `also`; nothing if its tree does not build.
  std::optional<Bench> bench(const Probe &probe, const Strings &also);
  std::string test_output(const Probe &probe);
  const fs::path &journal() const { return journal_.file(); }

private:
  class Batch;

  Observation observe_anew(const Probe &probe, unsigned runs);
  Observation run_test(const Probe &probe, const Id &tree, unsigned runs);
  BuildResult build(const Probe &probe, const Id &tree, const Strings &targets);
  /// With `has_all_tools` no tool can be missed, so bad need not be configured to list its
  /// programs.
  Build describe_build(const Tools &tools, const Id &tree, bool has_all_tools = false);
  Observation compile(const Probe &probe, const Id &tree, const std::string &output);
  /// Null if the tree lacks the test.
  std::unique_ptr<TestRunner> runner_for(const Id &tree, const std::string &path);
  /// Null stands for bad's runner.
  Strings targets_of(const TestRunner *runner);
  fs::path test_file(const std::string &path) const;
  /// The tree whose clean build serves the probe: its commit's own, if only tests differ.
  Id tree_to_build(const Probe &probe, const Id &tree) const;
  std::optional<Survey> survey_of_stored(const std::vector<Id> &commits);
  const Strings &programs_of_bad();

  const Repository &repository_;
  BuildStore &store_;
  TestSettings settings_;
  Progress &progress_;
  Subject subject_;
  Timeline timeline_;
  GitHistory history_;
  Id bad_tree_;
  Id base_tree_; ///< the one that incremental builds start from
  Journal journal_;
  TempDir scratch_;
  Strings noticed_; ///< the targets that runs of the test have turned out to need
  const Project *missing_project_ = nullptr;
  std::string build_log_; ///< of the build that the current observation has made
  Strings failed_outputs_;
  std::optional<Strings> programs_of_bad_;
  std::optional<BuildGraph> graph_;
  double seconds_per_run_ = 0; ///< of CPU, in the latest runs of the test
  /// More runs of the same probe need no new build.
  struct Latest {
    Probe probe;
    Strings targets;
    Tools tools;
  };
  std::optional<Latest> latest_;
};

} // namespace culprit::bisect
