#include "service/mirror.hpp"

#include "culprit/core/error.hpp"
#include "job/folders.hpp"
#include "net/http.hpp"

namespace culprit::service {
namespace {

constexpr const char *tip_ref = "refs/heads/tip";

} // namespace

Mirror::Mirror(const config::Config &config)
    : remote_(config), folder_(config.build.state_dir / "mirror.git") {
  // The fetched objects depend on those of one particular clone, so recreate the mirror if it does
  // not borrow from the configured one.
  if (!has(job::object_folders(folder_), remote_.git_folder() / "objects") ||
      !fs::exists(folder_ / "HEAD") || !is_whole())
    start_afresh();
}

void Mirror::start_afresh() const {
  job::remove_tree(folder_);
  job::borrow_objects(folder_, remote_.git_folder());
}

/// The clone knows nothing of the mirror, and prunes what it no longer needs itself, as after a
/// force push.
bool Mirror::is_whole() const {
  return run_process({{"git", "--git-dir", folder_, "rev-list", "--quiet", "--objects",
                       "--glob=refs/heads", "--not", "--alternate-refs"}},
                     {})
      .ending.succeeded();
}

bisect::Id Mirror::fetch(const std::string &from, const std::string &to) {
  std::scoped_lock lock(fetching_);
  // Only the daemon runs git in the mirror, so any lock file left there is stale.
  bisect::remove_stale_locks(folder_);
  try {
    remote_.fetch(folder_, from, to);
  } catch (const net::Unavailable &) {
    if (is_whole())
      throw;
    start_afresh();
    remote_.fetch(folder_, remote_.branch(), tip_ref);
    remote_.fetch(folder_, from, to);
  }
  return open().resolve(to);
}

bisect::Id Mirror::fetch_tip() { return fetch(remote_.branch(), tip_ref); }

bisect::Id Mirror::tip() {
  std::optional<bisect::Id> known = open().head();
  return known ? *known : fetch_tip();
}

bisect::Id Mirror::fetch_pull_request(long number) {
  // All pull requests share one ref. git keeps the commits that it no longer reaches for two weeks.
  return fetch(fmt::format("refs/pull/{}/head", number), "refs/heads/pull");
}

bisect::Id Mirror::fetch_base(const std::string &branch) {
  return fetch("refs/heads/" + branch, "refs/heads/base");
}

std::string Mirror::branch_name() {
  std::scoped_lock lock(naming_);
  return branch_name_ ? *branch_name_ : branch_name_.emplace(remote_.branch_name());
}

bool Mirror::may_be_followed(const std::string &branch) {
  return branch.empty() || branch == "HEAD" || branch_name().empty() || branch == branch_name();
}

bisect::Id Mirror::on_branch(const bisect::Repository &repository, const std::string &revision) {
  auto find = [&]() -> std::optional<bisect::Id> {
    try {
      bisect::Id id = repository.resolve(revision);
      std::optional<bisect::Id> tip = repository.head();
      return tip && repository.reaches(*tip, id) ? std::optional(id) : std::nullopt;
    } catch (const Error &) {
      return std::nullopt;
    }
  };
  if (std::optional<bisect::Id> id = find())
    return *id;
  fetch_tip();
  if (std::optional<bisect::Id> id = find())
    return *id;
  throw NoResult("the commit {} is not on the branch that the daemon follows ({})", revision,
                 remote_.branch());
}

} // namespace culprit::service
