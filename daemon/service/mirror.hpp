// The daemon's own repository. It borrows the clone's objects and takes every fetch, so the clone's
// refs are never touched. It is a cache, and may be used from any thread.
#pragma once

#include "service/remote.hpp"

#include <mutex>

namespace culprit::service {

class Mirror {
public:
  explicit Mirror(const config::Config &config);

  const fs::path &folder() const { return folder_; }
  const Remote &remote() const { return remote_; }
  /// The returned repository may be used only by the calling thread.
  bisect::Repository open() const { return bisect::Repository(folder_); }

  // Each of these throws net::Unavailable if the remote cannot be reached.

  bisect::Id fetch_tip();
  /// Returns the tip as last fetched, and fetches it only if it never was.
  bisect::Id tip();
  /// Throws NoResult if the remote has no such pull request.
  bisect::Id fetch_pull_request(long number);
  /// The head of a branch that a pull request is based on. Its commits are not trusted. Throws
  /// NoResult if there is no such branch.
  bisect::Id fetch_base(const std::string &branch);
  /// The name of the branch that the daemon follows; empty if the remote does not say.
  std::string branch_name();
  /// False only for a name that is known to be another branch's.
  bool may_be_followed(const std::string &branch);

  /// Resolves `revision` to the full hash of a commit on the branch, fetching if necessary. Only
  /// such commits are trusted, because they have been merged; any other throws NoResult.
  bisect::Id on_branch(const bisect::Repository &repository, const std::string &revision);

private:
  void start_afresh() const;
  bool is_whole() const;
  bisect::Id fetch(const std::string &from, const std::string &to);

  Remote remote_;
  fs::path folder_;
  std::mutex fetching_;
  std::mutex naming_;
  std::optional<std::string> branch_name_;
};

} // namespace culprit::service
