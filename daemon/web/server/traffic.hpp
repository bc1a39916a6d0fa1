#pragma once

#include "culprit/core/interrupt.hpp"

#include <array>
#include <map>
#include <mutex>

namespace culprit::web {

/// What the server has answered, and how fast. It may be used from any thread.
class Traffic {
public:
  static constexpr std::array bounds{0.001, 0.005, 0.025, 0.1, 0.5, 2.5};

  struct Totals {
    std::map<unsigned, std::uint64_t> by_status;
    std::array<std::uint64_t, bounds.size()> within{}; ///< responses within each bound
    std::uint64_t count = 0;
    double seconds = 0;
  };

  void add(unsigned status, Seconds time) {
    std::scoped_lock lock(mutex_);
    ++totals_.by_status[status];
    for (size_t i = 0; i < bounds.size(); ++i)
      totals_.within[i] += time.count() <= bounds[i] ? 1 : 0;
    ++totals_.count;
    totals_.seconds += time.count();
  }

  Totals totals() const {
    std::scoped_lock lock(mutex_);
    return totals_;
  }

private:
  mutable std::mutex mutex_;
  Totals totals_;
};

} // namespace culprit::web
