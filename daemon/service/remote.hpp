// The repository that the daemon fetches from, through the `git` program.
#pragma once

#include "config/config.hpp"

namespace culprit::service {

/// Each call throws net::Unavailable if the remote cannot be reached.
class Remote {
public:
  explicit Remote(const config::Config &config);

  /// The clone's own git folder.
  const fs::path &git_folder() const { return git_folder_; }
  /// The ref that the daemon follows.
  const std::string &branch() const { return branch_; }
  /// Asks where the branch is, and fetches nothing.
  bisect::Id tip() const;
  /// Throws NoResult if `from` is not the branch, and does not exist.
  void fetch(const fs::path &into, const std::string &from, const std::string &to) const;

private:
  std::string git(const fs::path &repository, const Strings &arguments,
                  const std::string &ref) const;

  fs::path clone_;
  fs::path git_folder_;
  std::string url_;
  std::string branch_;
};

} // namespace culprit::service
