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
  /// For the calling thread alone.
  bisect::Repository open() const { return bisect::Repository(folder_); }

  // Each of these throws net::Unavailable if the remote cannot be reached.

  bisect::Id fetch_tip();
  /// The tip as it was last fetched, or now if it never was.
  bisect::Id tip();
  /// Throws NoResult if the remote has no such pull request.
  bisect::Id fetch_pull_request(long number);

  /// The full hash of a commit on the branch. Only these are trusted, as they have been merged.
  /// Fetches if it has to, and throws NoResult for any other.
  bisect::Id on_branch(const bisect::Repository &repository, const std::string &revision);

private:
  bisect::Id fetch(const std::string &from, const std::string &to);

  Remote remote_;
  fs::path folder_;
  std::mutex fetching_;
};

} // namespace culprit::service
