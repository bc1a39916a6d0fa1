// From a range of commits to a verdict. This decides, and does no I/O but through its two seams.
#pragma once

#include "culprit/bisect/finding.hpp"
#include "culprit/core/progress.hpp"

#include <optional>

namespace culprit::bisect {

struct Request {
  Timeline timeline;
  /// The failure in the report. Without one, whatever bad shows is investigated.
  std::optional<Failure> reported;
  bool quick = false;   ///< stop at the early answer
  bool explain = false; ///< say why each probe is chosen
  /// Culprits of other tests in the same range. They are tried first, as their builds are at hand.
  std::vector<Id> leads;
};

Finding investigate(const Request &request, History &history, Lab &lab, Progress &progress);

} // namespace culprit::bisect
