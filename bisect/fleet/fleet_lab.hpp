// The lab that builds and tests on a fleet.
#pragma once

#include "fleet/dispatcher.hpp"
#include "git_history.hpp"

namespace culprit::bisect {

/// How the names of the journals begin, of all searches with this tree as bad.
std::string journal_prefix(const Fleet &fleet, const Id &bad_tree);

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

  /// Whether each worker whose answers count so far has also shown bad's failure.
  bool is_trusted() const;
  /// Gives a probe that has shown the failure to each worker that has passed or skipped the test,
  /// and has not shown it. Bars those that do not then, for the next lab on this journal.
  enum class Check : std::uint8_t { needless, alike, some_barred };
  Check check_workers(const Failure &failure);

  History &history() { return history_; }
  Dispatcher &dispatcher() { return dispatcher_; }
  const Journal &journal() const { return journal_; }

private:
  std::variant<Order, Observation> order_for(const Question &question) override;
  Observation read(const Question &question, const Delivery &delivery) override;
  Observation judge(const Probe &probe, const Delivery &delivery);
  Observation judge_runs(const Id &tree, const std::string &test, const Delivery &delivery);
  Strings targets_in(const Order &order) const;
  std::string test_text(const Order &order) const;
  void describe_suite(Order &order) const;
  Strings doubtful_workers(const Failure &failure) const;

  const Repository &repository_;
  const TestSettings &settings_;
  Progress &progress_;
  Subject subject_;
  Timeline timeline_;
  GitHistory history_;
  Id bad_tree_;
  Journal journal_;
  Dispatcher dispatcher_;
  std::vector<Question> expected_;
  std::vector<std::pair<Question, Observation>> observed_;
};

} // namespace culprit::bisect
