#pragma once

#include "reports/transit/transit.hpp"

#include <deque>

namespace culprit::reports {

/// Puts together the lines that a mail program or a terminal has wrapped. Nothing marks such a
/// break, so lines are joined only if they then have a known shape, such as that of lit's banner.
/// All other lines are passed on unchanged and in order.
class Unwrapper {
public:
  explicit Unwrapper(LineHandler next) : next_(std::move(next)) {}

  void add(const Line &line);
  void finish();

private:
  struct Piece {
    std::string text;
    bool whole;
    unsigned begun = 0;      ///< a bit for each shape that the piece begins
    unsigned unfinished = 0; ///< those of them that it does not complete
  };

  void release(bool at_end);
  bool may_continue_first(size_t index) const;
  bool join_first(size_t count);

  LineHandler next_;
  std::deque<Piece> held_;
  size_t tried_ = 1; ///< this many of the first pieces are known to complete no shape
};

} // namespace culprit::reports
