// Who is told what about a case. A wrong blame is worse than silence. Pure.
#pragma once

#include "triage/triage.hpp"

#include <functional>

namespace culprit::publish {

/// A change that a CI has blamed: by a comment on its pull request, or as a build's only commit.
struct Blamed {
  long pull_request = 0;
  bisect::Id commit; ///< empty for a comment
  /// The findings of the other cases that it is blamed for; inconclusive for one without an answer.
  std::vector<triage::Diagnosis> elsewhere;
  /// This case's failures as the builder had them before the change. Empty unless history shows
  /// that of every failure that the change is blamed for, in any case.
  std::vector<triage::Diagnosis> failed_before;
};

struct Message {
  std::string text;
  bool news = false; ///< worth a new comment, and not only an edit
};

/// The pull request that a commit came from, or 0.
using PullRequestOf = std::function<long(const bisect::Id &)>;

/// For a failure on the branch, by pull request.
std::map<long, Message> messages(const std::vector<triage::Diagnosis> &findings,
                                 const std::vector<Blamed> &blamed,
                                 const PullRequestOf &pull_request_of);

/// For the pull request whose own checks have failed; nothing if no verdict is sure.
std::optional<Message> premerge_message(const std::vector<triage::Diagnosis> &findings);

} // namespace culprit::publish
