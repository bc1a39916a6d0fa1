// The whole life of a case, as one pure function. Nothing else changes a stored case.
#pragma once

#include "culprit/core/error.hpp"
#include "store/records.hpp"

#include <variant>

namespace culprit::store {

/// The case's current state does not allow the requested action.
class Refused : public Error {
public:
  using Error::Error;
};

namespace event {

// What happens to a run. Each but the first counts only while the case is running, so a run that
// was cancelled or queued afresh leaves no trace.

struct Started {};
/// The run has lost its slot, or the daemon has exited.
struct Paused {};
struct SearchBegun {
  std::string tip;
  bool may_use_fleet = false;
};
struct EarlyAnswer {
  std::string evidence;
  std::string culprit;
  std::string subject;
};
/// The run has ended in an error.
struct SetBack {
  std::string why;
  unsigned attempts_allowed = 0;
  Time not_before = 0;
};
struct Finished {};

// What is learnt about the failure.

/// The leading finding is now this one.
struct Answered {
  std::string title;
  std::string verdict;
  std::string advice;
  std::string evidence;
  std::string culprit;
  std::string subject;
};
/// Later builds contradict the answer, which is withdrawn until another run has ended.
struct Doubted {
  std::string why;
};
/// The case is to be run afresh, which stops a run of it.
struct Requeued {
  std::string why;
};
struct Narrowed {
  std::string good;
  std::string bad;
};
/// From now on it is reproduced as this builder builds.
struct Reassigned {
  std::string builder;
  std::string url;
};
/// Another report shows the failure.
struct Reported {
  bool blames_someone = false;
};
struct TipMoved {
  std::string tip;
  std::string possible_fix; ///< empty if no new commit looks like one
};
/// A builder passes all of its tests.
struct BuilderPassed {
  std::string builder;
  std::string commit;
  bool has_open_culprit = false;
};
/// Culprit's own runs show that all of its tests are fixed.
struct Fixed {
  std::string commit;
};
/// It no longer matters, though nothing shows that the failure is gone.
struct Closed {
  std::string why;
};
struct Merged {
  Key into = 0;
};

// What a person asks for. These throw Refused, with the reason.

struct Retried {};
struct Cancelled {};

// Bookkeeping.

struct CommentsOutdated {};
struct CommentsComposed {};
struct OrdersCancelled {};

} // namespace event

using Event = std::variant<event::Started, event::Paused, event::SearchBegun, event::EarlyAnswer,
                           event::SetBack, event::Finished, event::Answered, event::Doubted,
                           event::Requeued, event::Narrowed, event::Reassigned, event::Reported,
                           event::TipMoved, event::BuilderPassed, event::Fixed, event::Closed,
                           event::Merged, event::Retried, event::Cancelled, event::CommentsOutdated,
                           event::CommentsComposed, event::OrdersCancelled>;

/// The case after an event at the given time. An event that does not apply changes nothing.
Case apply(Case one, const Event &event, Time time);

} // namespace culprit::store
