#pragma once

#include "culprit/bisect/lab.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace culprit::bisect {

enum class Verdict : std::uint8_t {
  regression,
  fixed,
  collision,
  bad_test,
  own_change,
  preexisting,
  stale_build,
  not_reproduced,
  flaky,
  infrastructure,
  inconclusive
};

enum class Advice : std::uint8_t {
  none,
  revert,
  fix_forward,
  fix_test,
  clean_builder,
  investigate
};

enum class Evidence : std::uint8_t {
  none,
  revert,  ///< bad passes without the culprit
  parent,  ///< the culprit fails and its parent passes, on clean builds
  apply,   ///< good fails, as reported, with the culprit alone
  history, ///< the builder's earlier builds show it; this never names a culprit
};

std::string_view name_of(Verdict verdict);
std::string_view name_of(Advice advice);
std::string_view name_of(Evidence evidence);

/// What all the runs of one probe showed.
struct ProbeRecord {
  Probe probe;
  unsigned failures = 0; ///< the failure under investigation
  unsigned passes = 0;
  std::string other;              ///< a different failure, or why nothing ran
  std::string probe_builder;      ///< empty for this machine
  bool has_other_failure = false; ///< `other` is a failure of the build, or another of the test

  std::string describe() const;
};

/// A revert tried at the tip.
struct RevertTrial {
  Id commit;
  /// It applies, builds and ends the failure, and no other test that was tried fails because of it.
  bool green = false;
  std::string obstacle;       ///< why not
  std::vector<Id> dependents; ///< later commits that stand in its way
  /// The later commits that are reverted with it, newest first. They go before `commit`.
  std::vector<Id> together_with;
  unsigned other_tests = 0;    ///< how many were run on the result
  Strings newly_failing;       ///< those of them that fail only there
  unsigned tests_left_out = 0; ///< over the budget, or in need of tools that were not built
  bool is_unknown = false;     ///< it is not green only for want of an answer
};

/// What the runs of a probe have shown, where a verdict rests on that.
struct Proof {
  Probe probe;
  bool fails = false;
};

/// Every field that is set rests on runs in `probes`.
struct Finding {
  Verdict verdict = Verdict::inconclusive;
  Advice advice = Advice::investigate;
  Evidence evidence = Evidence::none;
  std::string culprit; ///< a commit or a toolchain's folder; empty if unknown
  Id related;
  Strings candidates;
  std::string reason; ///< one sentence: what was shown
  Strings notes;
  std::optional<Failure> failure; ///< as seen here
  /// Two trees that differ by the guilty change. A reproducer fails on one and passes on the other.
  std::optional<Probe> fails_on;
  std::optional<Probe> passes_on;
  std::vector<RevertTrial> reverts;
  std::vector<ProbeRecord> probes;
  unsigned builds = 0;
  /// The longest chain of observations of which each was asked for after the one before had ended.
  unsigned rounds = 0;
  std::string probe_builder; ///< the fleet's builder that made the probes; empty for this machine

  /// For `fixed`: the verdict that it would have been without the fix.
  Verdict before_fix = Verdict::regression;
  Id collided_with;          ///< for `fixed`, where that was a collision: the earlier commit
  Id broken_again_by;        ///< a later commit that breaks the test too, or again after the fix
  bool tip_is_clear = false; ///< for `fixed`: the failure was shown to be over at the tip itself
  std::vector<Id> also_breaking; ///< all later commits that were seen to break the test too
  /// Another test that gives these results shares the verdict. Empty if none can.
  std::vector<Proof> proofs;
};

} // namespace culprit::bisect
