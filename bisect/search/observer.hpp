// Turns runs into results. Runs are cheap beside builds, so each probe is run several times; and
// once one binary has both passed and failed, results come from failure rates instead.
#pragma once

#include "culprit/bisect/investigate.hpp"
#include "culprit/bisect/planner.hpp"
#include "culprit/core/progress.hpp"
#include "culprit/core/signature.hpp"

#include <map>

namespace culprit::bisect {

/// Thrown when a test that was taken to be steady turns out to be flaky.
struct Unsteady : std::exception {
  Probe probe;
  explicit Unsteady(Probe where) : probe(std::move(where)) {}
};

/// Thrown when this machine, and not the commit, has failed.
struct BrokenHost : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The runs on a clean build. A test that fails at random, at any rate, fails 10 times on one build
/// and passes 10 times on another less than once in a million.
inline constexpr unsigned runs_to_confirm = 10;
/// The runs before people are told to revert, or that a failure is over. A flaky failure that the
/// other one has hidden gets these to show itself.
inline constexpr unsigned runs_for_a_revert = 30;
/// A test that fails one run in ten passes this many in a row twice in a thousand times.
inline constexpr unsigned runs_to_rule_out = 60;
/// The runs that are enough to tell failure rates of 10% and 0% apart, beyond doubt.
inline constexpr unsigned runs_for_a_rate = 240;

/// Proof that the runs of a probe had this result. Only the Observer, which made them, gives one.
template <ProbeResult Result> class Shown {
public:
  const Probe &probe() const { return probe_; }
  Proof proof() const { return {probe_, Result == ProbeResult::fails}; }

private:
  friend class Observer;
  explicit Shown(Probe probe) : probe_(std::move(probe)) {}

  Probe probe_;
};
using Pass = Shown<ProbeResult::passes>;
using Fail = Shown<ProbeResult::fails>;

class Observer {
public:
  Observer(Lab &lab, const Request &request, Progress &progress);

  /// Runs the probe until it has had `runs` runs in all. The first failure seen that the report
  /// admits becomes the one under investigation.
  const ProbeRecord &sample(const Probe &probe, unsigned runs);
  ProbeResult result(const Probe &probe);
  std::optional<Pass> passes(const Probe &probe);
  std::optional<Fail> fails(const Probe &probe);
  /// Why a probe gives no answer, or how often it has passed and failed.
  std::string describe(const Probe &probe) { return sample(probe, 1).describe(); }
  /// Whether the probe's tree builds, and lacks the test or keeps it from counting.
  bool is_test_off(const Probe &probe);
  /// Whether the test has passed on any probe, so that this machine can pass it at all.
  bool has_seen_a_pass() const;
  /// Says which results will probably be asked for next, the most needed first. A lab with workers
  /// to spare makes those probes meanwhile. Nothing counts as seen until it is asked for.
  void expect(std::vector<Probe> probes) { expected_ = std::move(probes); }
  /// Has all of these made at once, and returns the index of the first whose runs have ended.
  size_t first_answered(const std::vector<Probe> &probes);
  Observation::State state(const Probe &probe) const { return entries_.at(probe).state; }
  /// The CPU time of the probe's observations since this was last asked; 0 if it is not known.
  double take_seconds(const Probe &probe) { return std::exchange(entries_.at(probe).seconds, 0); }
  /// Whether `failing` fails more often than `passing`, beyond what chance could do.
  bool fails_more(const Probe &failing, const Probe &passing);
  /// From now on a probe fails if its rate is nearer to that of `failing` than of `passing`.
  void use_rates(const Probe &failing, const Probe &passing);
  /// From now on a probe that both passes and fails gives no answer.
  void pass_over_unsteady() { passes_over_ = true; }
  /// Whether one binary has had the failure in some runs, and another failure in others.
  bool has_mixed_failures() const { return has_mixed_failures_; }
  bool uses_rates() const { return rates_.has_value(); }

  const std::optional<Failure> &failure() const { return failure_; }
  std::vector<ProbeRecord> records() const;
  unsigned rounds() const { return rounds_; }

private:
  struct Entry {
    ProbeRecord record;
    Observation::State state = Observation::State::ran;
    unsigned asked = 0;
    size_t order = 0;
    bool is_disabled = false;
    double seconds = 0;
  };
  struct Rates {
    double failing;
    double passing;
  };

  bool is_ours(const Failure &failure);
  /// The runs that a result begins with.
  unsigned first_runs(const Probe &probe) const;
  /// What a result of this probe would ask the lab first; nothing if those runs have been made.
  std::optional<Question> question_for(const Probe &probe) const;
  /// Observes `question`, with as many of the expected probes beside it as the lab has room for.
  Observation ask(const Question &question);
  void hand_over(const std::vector<Question> &questions);
  ProbeResult result_by_rate(const Probe &probe, const Rates &rates);

  Lab &lab_;
  Progress &progress_;
  const Request &request_;
  std::optional<Failure> failure_;
  std::optional<Signature> signature_;
  std::optional<Rates> rates_;
  bool passes_over_ = false;
  bool has_mixed_failures_ = false;
  std::map<Probe, Entry> entries_;
  std::vector<Probe> expected_;
  std::map<Question, unsigned> in_hand_; ///< with the round in which each began
  unsigned rounds_ = 0;
};

} // namespace culprit::bisect
