// Decides which items of a pass to try cutting next. It does no I/O.
#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <limits>
#include <optional>
#include <vector>

namespace culprit::reducer {

struct Range {
  size_t begin = 0;
  size_t end = 0;

  size_t size() const { return end - begin; }
  bool operator==(const Range &) const = default;
};

inline constexpr Range everything{0, std::numeric_limits<size_t>::max()};

/// Tells a pass which of the items that it enumerates to cut, and counts them.
class Selection {
public:
  explicit Selection(Range range) : range_(range) {}

  /// For items found one at a time: whether to cut the next one.
  bool next() {
    size_t index = count_++;
    return index >= range_.begin && index < range_.end;
  }
  /// Those of `items` that are to be cut.
  template <typename Item> std::vector<Item> of(std::vector<Item> items) {
    std::erase_if(items, [this](const Item &) { return !next(); });
    return items;
  }
  size_t count() const { return count_; }

private:
  Range range_;
  size_t count_ = 0;
};

/// Tries cutting all items, and then the halves of each range that could not be cut, largest first.
/// It never tries a complement. If one half of a failed range can be cut, the other must hold a
/// needed item, and is split without being tried whole.
class Sweep {
public:
  /// With `alternatives`, the items exclude each other and are tried one at a time.
  Sweep(size_t count, bool alternatives);

  /// Returns the next range, assuming that every earlier one was rejected.
  std::optional<Range> next();
  /// Reports that cutting the latest range was accepted, and that `count` items remain.
  void accepted(size_t count);

private:
  struct Pending {
    Range range;
    bool follows_sibling = false; ///< it is the second half to be tried
    bool needed = false;
  };

  void restart(size_t count);

  std::deque<Pending> queue_;
  Range latest_;
  size_t latest_children_ = 0;
  size_t count_ = 0;
  bool alternatives_;
};

} // namespace culprit::reducer
