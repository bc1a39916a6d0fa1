// From a range of commits to a verdict. This decides, and does no I/O but through its two seams.
#pragma once

#include "culprit/bisect/finding.hpp"
#include "culprit/core/builder_configuration.hpp"
#include "culprit/core/progress.hpp"

#include <functional>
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
  /// Called after each observation, with all that the probe has shown so far and the latest log.
  std::function<void(const ProbeRecord &, std::string_view log)> on_probe;
  /// Called with the commit that a revert or an apply points to, before that answer is confirmed.
  std::function<void(const Id &)> on_early_answer;
  /// How the builder that has reported the failure was configured, if that is known.
  BuilderConfiguration builder;
};

Finding investigate(const Request &request, History &history, Lab &lab, Progress &progress);

/// Another failing test of the same report.
struct Sibling {
  std::string path; ///< from the repository's root
  Failure reported;
};

/// Runs the siblings on the probes that decided a finding, and says for each whether it gave the
/// same results there, and so shares the verdict.
std::vector<bool> share_verdict(const Finding &finding, const std::vector<Sibling> &siblings,
                                Lab &lab);

} // namespace culprit::bisect
