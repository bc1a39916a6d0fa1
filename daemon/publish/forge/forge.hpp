// The seam to GitHub and Gitea. Each call throws net::Unavailable where a later try may succeed,
// and an Error that names the remedy where it cannot. Use a Forge from one thread.
#pragma once

#include "config/config.hpp"

#include <memory>
#include <optional>

namespace culprit::publish {

struct PullRequest {
  long number = 0;
  bool open = false;
  std::string head; ///< a full hash
  std::string url;  ///< its page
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
};

/// Makes no request yet. Without credentials, the Forge can only read.
std::unique_ptr<Forge> connect(const config::Forge &settings);

} // namespace culprit::publish
