// The seam to GitHub and Gitea. Each call throws net::Unavailable where a later try may succeed,
// and an Error that names the remedy where it cannot. Use a Forge from one thread.
#pragma once

#include "config/config.hpp"
#include "culprit/core/error.hpp"

#include <memory>
#include <optional>

namespace culprit::publish {

struct PullRequest {
  long number = 0;
  bool open = false;
  std::string head;         ///< a full hash
  std::string url;          ///< its page
  std::string base;         ///< the branch that it is to be merged into
  std::string branch;       ///< the one that it comes from
  std::string merge_commit; ///< empty unless it is merged
  std::string author;
  std::string title;
  std::string body;
};

struct NewPullRequest {
  std::string fork; ///< `owner/name` of the repository that has the branch; empty for the same one
  std::string branch;
  std::string base;
  std::string title;
  std::string body;
};

/// A comment on a pull request, by anyone.
struct Remark {
  std::int64_t id = 0;
  long pull_request = 0;
  std::string author;
  std::string body;
  std::string url;
  std::int64_t written = 0; ///< its latest edit, in Unix seconds
};

/// How git pushes to a repository of the forge.
struct PushAccess {
  std::string url;
  std::string token;
};

/// The pull request takes no comment from this account, and no wait cures that.
class Locked : public Error {
public:
  using Error::Error;
};

struct PostedComment {
  std::int64_t id = 0;
  std::string body;
  std::string url; ///< its page
};

class Forge {
public:
  virtual ~Forge() = default;

  /// The account that comments are posted as. Throws unless the credentials work.
  virtual std::string account() = 0;
  /// Returns the pull request whose merge brought this commit into the branch; nothing for a direct
  /// push.
  virtual std::optional<PullRequest> pull_request_of(const std::string &commit) = 0;
  virtual std::optional<PullRequest> pull_request(long number) = 0;
  /// All of `account`'s comments that begin with `marker`, oldest first.
  virtual std::vector<PostedComment> own_comments(long pull_request, std::string_view marker) = 0;
  /// Sends at most one POST that can take effect, since a lost reply may hide a success.
  virtual PostedComment add_comment(long pull_request, const std::string &body) = 0;
  /// Nothing if the comment has been deleted.
  virtual std::optional<PostedComment> edit_comment(std::int64_t id, const std::string &body) = 0;
  virtual void delete_comment(std::int64_t id) = 0;
  /// The comments on all pull requests that were written or edited since then, in Unix seconds.
  virtual std::vector<Remark> remarks_since(std::int64_t time) = 0;

  /// The pull requests, open or not, that were made since then, or the newest 2,000 of them.
  virtual std::vector<PullRequest> pull_requests_since(std::int64_t time) = 0;
  /// For a fork, or with an empty name for the repository itself.
  virtual PushAccess push_access(const std::string &fork) = 0;
  /// Sends at most one POST, like `add_comment`.
  virtual PullRequest open_draft(const NewPullRequest &draft) = 0;
  virtual void close_pull_request(long number) = 0;
};

/// Makes no request yet. Without credentials, the Forge can only read.
std::unique_ptr<Forge> connect(const config::Forge &settings);

} // namespace culprit::publish
