// Which items of a pass to cut next. Pure.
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

/// Hands a pass its share of the items that it finds, and learns how many there are.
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

/// Tries all items, then halves of what could not go, the largest ranges first. It never tries a
/// complement, nor a half that must be needed because its other half was not.
class Sweep {
public:
  /// Items that are alternatives to each other are tried one by one.
  Sweep(size_t count, bool alternatives);

  /// The next range, taking every earlier one to have been rejected.
  std::optional<Range> next();
  /// The latest range was cut after all, which left `count` items.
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
