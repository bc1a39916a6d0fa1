#include "service/mirror.hpp"

#include "culprit/core/error.hpp"
#include "job/folders.hpp"

namespace culprit::service {

Mirror::Mirror(const config::Config &config)
    : remote_(config), folder_(config.build.state_dir / "mirror.git") {
  const fs::path &git_folder = remote_.git_folder();
  // The fetched objects depend on those of one particular clone, so recreate the mirror if it does
  // not borrow from the configured one.
  if (std::vector<fs::path> borrowed = job::object_folders(folder_);
      !has(borrowed, git_folder / "objects") || !fs::exists(folder_ / "HEAD")) {
    job::remove_tree(folder_);
    job::borrow_objects(folder_, git_folder);
  }
}

bisect::Id Mirror::fetch(const std::string &from, const std::string &to) {
  std::scoped_lock lock(fetching_);
  // Only the daemon runs git in the mirror, so any lock file left there is stale.
  bisect::remove_stale_locks(folder_);
  remote_.fetch(folder_, from, to);
  return open().resolve(to);
}

bisect::Id Mirror::fetch_tip() { return fetch(remote_.branch(), "refs/heads/tip"); }

bisect::Id Mirror::tip() {
  std::optional<bisect::Id> known = open().head();
  return known ? *known : fetch_tip();
}

bisect::Id Mirror::fetch_pull_request(long number) {
  // All pull requests share one ref. git keeps the commits that it no longer reaches for two weeks.
  return fetch(fmt::format("refs/pull/{}/head", number), "refs/heads/pull");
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
