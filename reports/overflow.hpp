#pragma once

#include "reports/report.hpp"

#include <cstdint>
#include <unordered_map>

namespace culprit::reports {

/// Counts the failures that a report has beyond those that are kept. lit names a failed test up to
/// three times, so a hash of each name is remembered, for at most `limits::counted_failures` names.
class Overflow {
public:
  /// `is_named` is false for a test that is only inferred from its output.
  void add(const ReportedFailure &found, bool is_named);
  /// How many failures were added that are not among `kept` under another name. Where the report
  /// has lit's summary, a test that it does not name has passed.
  size_t count(const std::vector<ReportedFailure> &kept, bool has_summary);

private:
  /// A later state replaces an earlier one.
  enum class State : std::uint8_t { inferred, named, counted_elsewhere };

  void raise(const std::string &identity, State state);

  std::unordered_map<size_t, State> states_;
};

} // namespace culprit::reports
