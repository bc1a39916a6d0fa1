#include "store/case_life.hpp"

#include "culprit/bisect/repository.hpp"

namespace culprit::store {
namespace {

using bisect::short_id;
using enum Case::State;
using namespace event;

class Transition {
public:
  Transition(Case &one, Time time) : one_(one), time_(time) {}

  void operator()(const Started & /*event*/) {
    if (one_.state == queued)
      enter(running, "starting");
  }
  void operator()(const Paused & /*event*/) {
    if (one_.state == running)
      enter(queued, "to be resumed");
  }
  void operator()(const SearchBegun &event) {
    if (one_.state != running)
      return;
    one_.tip = event.tip;
    if (event.may_use_fleet)
      one_.orders_for = one_.bad;
  }
  void operator()(const EarlyAnswer &event) {
    if (one_.state != running || !one_.verdict.empty() || !one_.culprit.empty())
      return;
    one_.evidence = event.evidence;
    one_.culprit = event.culprit;
    one_.subject = event.subject;
  }
  void operator()(const SetBack &event) {
    if (one_.state != running)
      return;
    enter(++one_.attempts < event.attempts_allowed ? queued : failed, event.why);
    one_.not_before = event.not_before;
    // This run will not confirm its early answer.
    if (one_.verdict.empty())
      one_.culprit = one_.subject = one_.evidence = "";
    if (one_.state == failed && one_.kind == Case::Kind::crash)
      one_.closed = time_;
  }
  void operator()(const Finished & /*event*/) {
    if (one_.state != running)
      return;
    enter(done, "");
    one_.attempts = 0;
    if (one_.kind == Case::Kind::crash)
      close("it is reduced");
  }

  void operator()(const Answered &event) {
    one_.title = event.title;
    one_.verdict = event.verdict;
    one_.advice = event.advice;
    one_.evidence = event.evidence;
    one_.culprit = event.culprit;
    one_.subject = event.subject;
    (*this)(CommentsOutdated{});
  }
  void operator()(const Doubted &event) {
    (*this)(Answered{.title = one_.title});
    enqueue(event.why);
  }
  void operator()(const Requeued &event) { enqueue(event.why); }
  void operator()(const Narrowed &event) {
    one_.good = event.good;
    one_.bad = event.bad;
  }
  void operator()(const Reassigned &event) {
    one_.builder = event.builder;
    one_.url = event.url;
  }
  void operator()(const Reported &event) {
    one_.updated = time_;
    if (event.blames_someone)
      one_.published = false;
    // A report from before the fix is only late. A cancelled search stays cancelled, or the next
    // of many builders would undo what a person has done.
    if (one_.closed != 0 && one_.green.empty() && one_.merged_into == 0) {
      reopen();
      one_.published = false;
      if (one_.state == cancelled)
        one_.status = "its search was cancelled, and it is still red";
    }
  }
  void operator()(const TipMoved &event) {
    if (one_.state != done)
      return;
    one_.tip = event.tip;
    if (!event.possible_fix.empty())
      enqueue(fmt::format("{} may have fixed it", short_id(event.possible_fix)));
  }
  void operator()(const BuilderPassed &event) {
    if (one_.closed != 0)
      return;
    close(fmt::format("{} passes at {}", event.builder, short_id(event.commit)));
    one_.green = event.commit;
    // A comment reports a fix only after Culprit has confirmed it.
    if (event.has_open_culprit)
      enqueue("looking for the fix");
  }
  void operator()(const Fixed &event) {
    one_.green = event.commit;
    if (one_.closed == 0)
      close(fmt::format("it passes at {}", short_id(event.commit)));
  }
  void operator()(const Closed &event) {
    if (one_.closed == 0)
      close(event.why);
  }
  void operator()(const Merged &event) {
    close(fmt::format("it has the culprit of case {}", event.into));
    one_.merged_into = event.into;
  }

  void operator()(const Retried & /*event*/) {
    refuse_if_merged();
    if (one_.state == running)
      throw Refused("case {} is running; cancel it first", one_.id);
    enqueue("a person has asked for another try");
    if (one_.green.empty())
      reopen();
  }
  void operator()(const Cancelled & /*event*/) {
    refuse_if_merged();
    if (one_.closed != 0 && !one_.is_active())
      throw Refused("case {} is closed already", one_.id);
    close(one_.closed != 0 ? one_.why_closed : "cancelled by a person");
  }

  void operator()(const CommentsOutdated & /*event*/) {
    one_.published = false;
    one_.updated = time_;
  }
  void operator()(const CommentsComposed & /*event*/) { one_.published = true; }
  void operator()(const OrdersCancelled & /*event*/) { one_.orders_for.clear(); }

private:
  void enter(Case::State state, std::string status) {
    one_.state = state;
    one_.status = std::move(status);
  }
  void enqueue(std::string why) {
    enter(queued, std::move(why));
    one_.attempts = 0;
    one_.not_before = 0;
  }
  void close(std::string why) {
    if (one_.is_active())
      enter(one_.verdict.empty() ? cancelled : done, "");
    one_.closed = time_;
    one_.why_closed = std::move(why);
    one_.published = false;
  }
  void reopen() {
    one_.closed = 0;
    one_.why_closed.clear();
  }
  void refuse_if_merged() const {
    if (one_.merged_into != 0)
      throw Refused("case {} is a part of case {} now; use that one", one_.id, one_.merged_into);
  }

  Case &one_;
  Time time_;
};

} // namespace

Case apply(Case one, const Event &event, Time time) {
  const Case before = one;
  std::visit(Transition(one, time), event);
  if (one != before && !std::holds_alternative<CommentsComposed>(event))
    one.updated = time;
  return one;
}

} // namespace culprit::store
