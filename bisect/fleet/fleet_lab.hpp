// The lab that builds and tests on a fleet.
#pragma once

#include "fleet/dispatcher.hpp"
#include "git_history.hpp"

namespace culprit::bisect {

class FleetLab : public Lab, private Clerk {
public:
  /// The journal goes into `folder`.
  FleetLab(const Repository &repository, Fleet &fleet, FleetLimits limits, const fs::path &folder,
           const TestSettings &settings, Subject subject, Timeline timeline, Progress &progress);

  Observation observe(const Probe &probe, unsigned runs) override;
  std::optional<Id> conflicting(const Probe &probe) override { return history_.conflicting(probe); }
  std::vector<Probe> remembered() override;
  Survey survey(const std::vector<Id> &commits) override;
  unsigned width() override { return dispatcher_.width(); }
  void expect(const std::vector<Question> &questions) override { expected_ = questions; }
  size_t first_answered() override { return dispatcher_.wait(expected_, expected_.size()); }

  History &history() { return history_; }
  Dispatcher &dispatcher() { return dispatcher_; }
  const fs::path &journal() const { return journal_.file(); }

private:
  std::variant<Order, Observation> order_for(const Question &question) override;
  Observation read(const Question &question, const Delivery &delivery) override;
  Observation judge(const Id &tree, const Delivery &delivery);
  Observation judge_runs(const Id &tree, const Delivery &delivery);
  Strings targets_in(const Id &tree) const;

  const Repository &repository_;
  const TestSettings &settings_;
  Subject subject_;
  Timeline timeline_;
  GitHistory history_;
  Id bad_tree_;
  Journal journal_;
  Dispatcher dispatcher_;
  std::vector<Question> expected_;
};

} // namespace culprit::bisect
