// Shares the daemon's slots among the cases. A slot runs one job at a time, and gives it up for a
// more urgent one; a stopped case later resumes from its last probe.
#pragma once

#include "culprit/core/interrupt.hpp"
#include "store/cases.hpp"

#include <map>
#include <mutex>

namespace culprit::service {

/// How urgent a case is, and how much of a turn it has had.
struct Claim {
  /// The most urgent first. A follow-up confirms an early answer, or looks for the fix.
  enum class Urgency : std::uint8_t { breakage, follow_up, premerge, crash };

  Urgency urgency = Urgency::breakage;
  Seconds served{0}; ///< by its earlier runs, and by this one so far
  store::Key id = 0;

  auto operator<=>(const Claim &) const = default;
};

/// Whether a running case has to make room for one that waits, when no slot is free.
bool gives_way(const Claim &running, const Claim &waiting);

/// May be used from any thread.
class Slots {
public:
  Slots(store::Database &database, unsigned count) : database_(database), count_(count) {}

  /// Gives the most urgent case that is ready to run. It holds a slot until it is released.
  std::optional<store::Case> take();
  void release(store::Key id);
  /// Whether this running case is the one to make room for a case that waits.
  bool has_to_give_way(store::Key id);
  /// Whether a run of the case has yet to end.
  bool hold(store::Key id);
  /// Whether no case runs, and none is ready to.
  bool are_idle();

private:
  struct Held {
    Claim claim;
    Stopwatch since;

    Claim now() const { return {claim.urgency, claim.served + since.elapsed(), claim.id}; }
  };
  Claim claim_of(const store::Case &one) const;
  std::optional<store::Case> first_in_line() const;

  store::Database &database_;
  unsigned count_;
  std::mutex mutex_;
  std::map<store::Key, Held> held_;
  std::map<store::Key, Seconds> served_; ///< of the breakages that have been stopped
};

} // namespace culprit::service
