#pragma once

#include "intake/report.hpp"

#include <map>

namespace culprit::intake {

/// Collects the failures that the readers find, so that each is listed once.
class Findings {
public:
  /// Throws an Error for a test outside its suite, and past the limit on failures.
  void add(ReportedFailure found);
  /// Output that belongs to no test or build step. It counts if nothing else fails.
  void add_loose(const Failure &failure);
  /// The end of a test's output, whose name was cut off.
  void add_headless(const Failure &failure);
  /// The text says that something failed. That counts if it never says what.
  void announce(Kind kind);
  /// The text is a build's log, so a loose error is the build's. If `cut`, it may not be the first.
  void note_build(bool cut);

  std::vector<ReportedFailure> take();

private:
  std::vector<ReportedFailure> failures_;
  std::map<std::string, size_t> positions_;
  std::optional<Failure> loose_;
  std::optional<Failure> headless_;
  std::optional<Kind> announced_;
  bool build_ = false;
  bool build_cut_ = false;
};

} // namespace culprit::intake
