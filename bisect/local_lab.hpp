// The lab that builds and tests on this machine.
#pragma once

#include "builds/builder.hpp"
#include "builds/graph.hpp"
#include "git_history.hpp"
#include "journal.hpp"
#include "runners/trial.hpp"

namespace culprit::bisect {

class LocalLab : public Lab {
public:
  LocalLab(const Repository &repository, Builder &builder, const TestSettings &settings,
           Subject subject, Timeline timeline, Progress &progress);

  Observation observe(const Probe &probe, unsigned runs) override;
  std::optional<Id> conflicting(const Probe &probe) override;
  std::vector<Probe> remembered() override { return journal_.probes(); }
  Survey survey(const std::vector<Id> &commits) override;

  History &history() { return history_; }
  /// The probe's bench, or why there is none.
  std::variant<Bench, Observation> prepare(const Probe &probe);
  const fs::path &journal() const { return journal_.file(); }

private:
  Observation observe_anew(const Probe &probe, unsigned runs);
  Observation observe_output(const Probe &probe, const std::string &target);
  std::variant<Id, Observation> tree_of(const Probe &probe);
  BuildResult build(const Probe &probe, const Id &tree, const Strings &targets);
  std::optional<Trial> trial_in(const Id &tree) const;
  fs::path test_file() const;
  Strings targets_at_bad() const;
  /// The tools that bad's tree builds. At no other commit may an installed one stand in for them.
  const Strings &own_tools();

  const Repository &repository_;
  Builder &builder_;
  const TestSettings &settings_;
  Progress &progress_;
  Subject subject_;
  Timeline timeline_;
  Strings back_ends_;
  GitHistory history_;
  Id bad_tree_;
  Journal journal_;
  TempDir scratch_;
  std::string build_log_; ///< of the build that the current observation has made
  std::optional<Strings> own_tools_;
  std::optional<BuildGraph> graph_;
  std::optional<std::pair<Probe, Bench>> latest_;
};

} // namespace culprit::bisect
