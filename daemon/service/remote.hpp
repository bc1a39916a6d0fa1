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
  /// Its name, without `refs/heads/`. Empty if the remote's HEAD is on no branch.
  std::string branch_name() const;
  /// Asks where the branch is, and fetches nothing.
  bisect::Id tip() const;
  /// Throws NoResult if `from` is not the branch, and does not exist.
  void fetch(const fs::path &into, const std::string &from, const std::string &to) const;
  /// Sets a branch of the repository at `url`, which may be a remote of the clone. A token is given
  /// to a server that asks for a password.
  void push(const fs::path &from, const bisect::Id &commit, const std::string &url,
            const std::string &token, const std::string &branch) const;

private:
  /// Runs git, to which `url` is the remote `culprit`.
  ProcessResult git(const fs::path &repository, const std::string &url, const Strings &arguments,
                    Environment environment = {}) const;
  std::string ask(const fs::path &repository, const Strings &arguments,
                  const std::string &ref) const;

  fs::path clone_;
  fs::path git_folder_;
  std::string url_;
  std::string branch_;
};

} // namespace culprit::service
