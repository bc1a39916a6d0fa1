#include "service/slots.hpp"

namespace culprit::service {
namespace {

using store::Case;
using enum Claim::Urgency;

/// No breakage is stopped for another before it has run this long.
constexpr Seconds first_turn{30};
/// Each stop wastes a build, so the turns grow: two cases of an hour change places four times.
constexpr double turn_growth = 4;

} // namespace

bool gives_way(const Claim &running, const Claim &waiting) {
  if (running.urgency == breakage && waiting.urgency == breakage)
    return running.served > first_turn + turn_growth * waiting.served;
  return waiting.urgency < running.urgency && waiting.urgency <= follow_up;
}

Claim Slots::claim_of(const Case &one) const {
  Claim claim{.id = one.id};
  if (one.kind != Case::Kind::post_commit)
    claim.urgency = one.kind == Case::Kind::premerge ? premerge : crash;
  else if (!one.verdict.empty())
    claim.urgency = follow_up;
  else if (auto served = served_.find(one.id); served != served_.end())
    claim.served = served->second;
  return claim;
}

std::optional<Case> Slots::first_in_line() const {
  // Only a case that is held or has been served can lose its place in this order.
  std::vector<Case> ready = store::ready_cases(database_, held_.size() + served_.size() + 1);
  // A case that has been queued afresh stays with its slot until the old run has ended.
  std::erase_if(ready, [&](const Case &one) { return held_.contains(one.id); });
  if (ready.empty())
    return std::nullopt;
  return std::ranges::min(ready, {}, [&](const Case &one) { return claim_of(one); });
}

std::optional<Case> Slots::take() {
  std::scoped_lock lock(mutex_);
  // A case that is marked as running and has no slot was stopped, or the daemon has exited since.
  for (const Case &one : store::running_cases(database_))
    if (!held_.contains(one.id))
      store::record(database_, one.id, store::event::Paused{});
  std::optional<Case> next = first_in_line();
  if (next)
    held_[next->id] = {claim_of(*next)};
  else if (held_.empty())
    served_.clear();
  return next;
}

void Slots::release(store::Key id) {
  std::scoped_lock lock(mutex_);
  Claim claim = held_.extract(id).mapped().now();
  served_.erase(id);
  if (std::optional<Case> one = store::find_case(database_, id);
      claim.urgency == breakage && one && one->state == Case::State::running)
    served_[id] = claim.served;
}

bool Slots::has_to_give_way(store::Key id) {
  std::scoped_lock lock(mutex_);
  Claim own = held_.at(id).now();
  if (held_.size() < count_ || std::ranges::any_of(held_, [&](const auto &other) {
        return other.first != id && other.second.now() > own;
      }))
    return false;
  std::optional<Case> waiting = first_in_line();
  return waiting && gives_way(own, claim_of(*waiting));
}

bool Slots::hold(store::Key id) {
  std::scoped_lock lock(mutex_);
  return held_.contains(id);
}

bool Slots::are_idle() {
  std::scoped_lock lock(mutex_);
  return held_.empty() && !first_in_line();
}

} // namespace culprit::service
