#include "search/sweep.hpp"

namespace culprit::reducer {

Sweep::Sweep(size_t count, bool alternatives) : alternatives_(alternatives) { restart(count); }

void Sweep::restart(size_t count) {
  count_ = count;
  queue_.clear();
  if (alternatives_)
    for (size_t i = 0; i < count; ++i)
      queue_.push_back({{i, i + 1}});
  else if (count > 0)
    queue_.push_back({{0, count}});
}

std::optional<Range> Sweep::next() {
  while (!queue_.empty()) {
    Pending pending = queue_.front();
    queue_.pop_front();
    auto [begin, end] = latest_ = pending.range;
    latest_children_ = latest_.size() > 1 ? 2 : 0;
    // Try the later half first: uses come after definitions, and are easier to remove.
    if (size_t middle = begin + latest_.size() / 2; latest_children_ > 0) {
      queue_.push_back({{middle, end}});
      queue_.push_back({{begin, middle}, true});
    }
    if (!pending.needed)
      return latest_;
  }
  return std::nullopt;
}

void Sweep::accepted(size_t count) {
  size_t gone = count_ - std::min(count, count_);
  // If the cut removed many other items too, the queued ranges no longer match the items, so start
  // over.
  if (gone > latest_.size() && 4 * count <= 3 * count_) {
    restart(count);
    return;
  }
  count_ = count;
  queue_.resize(queue_.size() - latest_children_);
  if (!queue_.empty() && queue_.front().follows_sibling)
    queue_.front().needed = true;
  for (Pending &pending : queue_) {
    Range &range = pending.range;
    size_t shift = range.begin >= latest_.end ? gone : 0;
    range = {range.begin - std::min(shift, range.begin),
             std::min(range.end - std::min(shift, range.end), count)};
  }
  std::erase_if(queue_,
                [](const Pending &pending) { return pending.range.begin >= pending.range.end; });
}

} // namespace culprit::reducer
