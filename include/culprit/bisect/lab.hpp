// The two seams of an investigation: the history that it reads, and the lab that builds and tests.
#pragma once

#include "culprit/bisect/repository.hpp"
#include "culprit/core/failure.hpp"
#include "culprit/core/interrupt.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace culprit::bisect {

/// One question to the lab: does the test fail on this tree?
struct Probe {
  Id commit;
  Id onto;                 ///< the base that `commit` is merged onto, before merge
  std::vector<Id> reverts; ///< newest first
  /// Revert as `git revert` would. Otherwise the other tests are left alone, and cannot conflict.
  bool whole_revert = false;
  Id test_from; ///< pins the test to this commit's copy
  bool clean = false;
  Id after; ///< build this commit clean first, then step to `commit` as a builder would
  std::vector<Id> applies; ///< later commits whose changes are made to it, oldest first

  auto operator<=>(const Probe &) const = default;
  /// Such as "1a2b3c without 4d5e6f".
  std::string describe() const;
};

/// A probe, and how often to run its test.
struct Question {
  Probe probe;
  unsigned runs = 0;
  std::string worker; ///< the one of a fleet that has to answer; empty for any

  auto operator<=>(const Question &) const = default;
};

/// The runs that failed in one way.
struct Sighting {
  Failure failure;
  unsigned count = 0;
};

struct Observation {
  enum class State : std::uint8_t {
    ran,
    conflict,
    unbuildable, ///< or the build gives no way to run any test
    no_test,     ///< the tree lacks the test
    not_run,     ///< the test is unsupported, newly XFAIL, or cannot be replayed
    broken_host, ///< the disk or the memory ran out, or the fleet keeps losing the probe
  };
  State state = State::ran;
  std::string detail; ///< why it did not run
  unsigned passes = 0;
  std::vector<Sighting> failures;
  std::string log;    ///< the end of what the build and the test printed
  std::string worker; ///< empty for this machine
  /// With `not_run`: the tree itself keeps the test from counting, as unsupported or as XFAIL.
  bool is_disabled = false;
  double seconds = 0; ///< of CPU, for the build and the runs; 0 if that is not known
};

/// Outputs of the build that the same commits make stale.
struct WorkUnit {
  double seconds = 0;
  bool cacheable = true;          ///< by ccache: compiling is, generating and linking are not
  std::vector<size_t> touched_by; ///< ascending indices into the surveyed commits
  unsigned files = 0;             ///< how many of the outputs are compiled
};

/// What the build graph says about a list of commits.
struct Survey {
  std::vector<bool> changes_tool;
  std::vector<WorkUnit> units;
  double seconds_per_probe = 1; ///< checking out, linking and testing
  double seconds_per_hit = 0;   ///< for a file that ccache has
  /// What each of a build's first files costs more, until it has a precompiled header.
  double seconds_per_early_file = 0;
};

/// Tests beside the one under investigation.
struct OtherTests {
  Strings paths; ///< from the repository's root
  unsigned runs = 1;
  bool may_build = true;         ///< if not, a test that needs a further tool gives no answer
  std::optional<Seconds> budget; ///< no test is begun after this long
};

class Lab {
public:
  virtual ~Lab() = default;
  /// Builds the probe's tree and runs the test `runs` times, or fewer if it is very slow. Asking
  /// again gives new runs.
  virtual Observation observe(const Probe &probe, unsigned runs) = 0;
  /// The first of the probe's reverts or `applies` that has a conflict. Builds nothing.
  virtual std::optional<Id> conflicting(const Probe &probe) = 0;
  /// The probes that an interrupted search has left answers for, in the order it made them.
  virtual std::vector<Probe> remembered() { return {}; }
  virtual Survey survey(const std::vector<Id> &commits) = 0;

  /// How many probes it could work on at once now, counting those that it has in hand.
  virtual unsigned width() { return 1; }
  /// Says what will probably be observed next. When the lab next has to wait, it starts all of
  /// these, and gives up any other that it has in hand.
  virtual void expect(const std::vector<Question> & /*questions*/) {}
  /// Waits until one of the expected questions can be observed at once, and returns its index.
  virtual size_t first_answered() { return 0; }

  /// An observation of each of the tests as the probe's tree has it. None if the lab cannot.
  virtual std::vector<Observation> observe_others(const Probe & /*probe*/,
                                                  const OtherTests & /*tests*/) {
    return {};
  }

  /// Whether a clean probe of a commit would compile nothing, as its tools are kept or stored.
  virtual bool is_at_hand(const Probe & /*probe*/) { return false; }
  /// Later surveys and incremental builds start from this commit's build. At first that is bad's.
  virtual void start_from(const Id & /*commit*/) {}
};

/// A commit's copy of the test.
struct TestCopy {
  std::string version; ///< equal for equal copies; empty if there is none
  bool usable = true;  ///< false if absent, or if its text shows that it can give no evidence
};

class History {
public:
  virtual ~History() = default;
  virtual TestCopy test_at(const Id &commit) = 0;
  /// A positive weight: how likely this commit is to cause `failure`, beside other commits.
  virtual double suspicion(const Id &commit, const Failure &failure) = 0;
  /// Whether `later` looks like a revert of `commit`. Only a hint for where to probe.
  virtual bool undoes(const Id &later, const Id &commit) = 0;
  /// Whether the two change a common file.
  virtual bool overlaps(const Id &later, const Id &commit) = 0;
  /// The other tests that a commit adds, changes or removes, by their paths.
  virtual Strings tests_changed_by(const Id & /*commit*/) { return {}; }
  /// The other tests in the test's folder at a commit, those with the nearest names first.
  virtual Strings neighbours_at(const Id & /*commit*/) { return {}; }
  /// Whether all that `commit` has done to the code is still there at `later`.
  virtual bool is_intact_at(const Id & /*later*/, const Id & /*commit*/) { return true; }
};

} // namespace culprit::bisect
