// Follows the branch: its new commits may fix a case, and a force push may take one's commits away.
#include "service/case_tracker.hpp"
#include "service/possible_fix.hpp"
#include "store/inbox.hpp"

namespace culprit::service {
namespace {

using bisect::Id;
using store::Case;
namespace event = store::event;

class TipWatcher : public Loop {
public:
  explicit TipWatcher(const Context &context) : context_(context), database_(context.database) {}

  bool step() override {
    // A case that is opened after the fetch may be of commits that are newer than this tip.
    std::vector<Case> cases = store::open_cases(database_, Case::Kind::post_commit);
    Id tip = context_.mirror.fetch_tip();
    bisect::Repository repository = context_.mirror.open();
    auto is_on_branch = [&](const Id &id) {
      return repository.has_object(id) && repository.reaches(tip, id);
    };
    Id last_tip = store::mark(database_, "tip");
    bool is_rewritten = !last_tip.empty() && !is_on_branch(last_tip);
    for (const Case &one : cases) {
      if (one.bad.empty() || one.tip == tip)
        continue;
      // A commit that this clone has never had says only that the state has been moved here.
      if (is_on_branch(one.bad))
        look_for_fix(repository, one, tip);
      else if (is_rewritten || repository.has_object(one.bad))
        follow_rewrite(one, repository, is_on_branch);
    }
    store::set_mark(database_, "tip", tip);
    CaseTracker tracker(context_, repository);
    tracker.close_forgotten();
    look_for_push(tracker, repository, tip);
    return false;
  }

private:
  void look_for_fix(const bisect::Repository &repository, const Case &one, const Id &tip) {
    if (one.state != Case::State::done)
      return;
    if (Findings findings = store::findings_of(database_, one.id); has_open_culprit(findings))
      context_.record(one.id, event::TipMoved{tip, possible_fix(repository, one, findings, tip)});
  }

  /// The case's bad commit is gone from the branch. It lives on if one of its culprits is not.
  void follow_rewrite(const Case &one, const bisect::Repository &repository,
                      const std::function<bool(const Id &)> &is_on_branch) {
    Id newest;
    for (const triage::Diagnosis &found : store::findings_of(database_, one.id))
      if (const Id &id = found.finding.culprit;
          !id.empty() && is_on_branch(id) && (newest.empty() || repository.reaches(id, newest)))
        newest = id;
    database_.transaction([&] {
      if (newest.empty()) {
        context_.record(one.id, event::Closed{std::string(taken_off_the_branch)});
      } else {
        context_.record(one.id, event::Narrowed{one.good, newest});
        context_.record(one.id, event::Requeued{"the branch has been rewritten"});
      }
    });
  }

  /// Detects new pushes without a webhook, by fetching the pull requests of open cases in turn, one
  /// per step.
  void look_for_push(CaseTracker &tracker, const bisect::Repository &repository, const Id &tip) {
    asked_ = store::open_pull_request_after(database_, asked_);
    if (asked_ == 0)
      return;
    store::Time asked_at = store::now();
    Id head = context_.mirror.fetch_pull_request(asked_);
    bool is_merged = repository.reaches(tip, head);
    tracker.close_premerge(
        asked_, is_merged ? "the pull request is closed" : "there is a newer push",
        [&](const Case &one) { return is_merged || (one.bad != head && one.opened < asked_at); });
  }

  const Context &context_;
  store::Database &database_;
  long asked_ = 0;
};

} // namespace

std::unique_ptr<Loop> tip_watcher(const Context &context) {
  return std::make_unique<TipWatcher>(context);
}

} // namespace culprit::service
