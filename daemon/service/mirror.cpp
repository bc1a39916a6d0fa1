#include "service/mirror.hpp"

#include "culprit/core/pattern.hpp"
#include "job/folders.hpp"
#include "net/http.hpp"

namespace culprit::service {
namespace {

constexpr Seconds time_to_fetch{1800};

std::string url_of_remote(const config::Config &config, const fs::path &git_folder) {
  const std::string &remote = config.daemon.remote;
  ProcessResult found = run_process({{"git", "--git-dir", git_folder, "remote", "get-url", "--",
                                      remote.empty() ? "origin" : remote}},
                                    {});
  if (found.ending.how == Ending::How::not_started)
    throw Error("the daemon fetches with 'git', which is missing from the PATH; install it");
  if (found.ending.succeeded())
    return std::string(trim(found.out));
  return remote.empty() ? git_folder.string() : remote;
}

/// A git that is killed leaves these, and only the daemon runs git here.
void remove_locks(const fs::path &folder) {
  std::vector<fs::path> locks{folder / "packed-refs.lock"};
  for (const fs::directory_entry &entry : fs::recursive_directory_iterator(folder / "refs"))
    if (entry.path().extension() == ".lock")
      locks.push_back(entry.path());
  for (const fs::path &lock : locks)
    fs::remove(lock);
}

} // namespace

Mirror::Mirror(const config::Config &config)
    : clone_(config.repo), folder_(config.build.state_dir / "mirror.git"),
      branch_(config.daemon.branch.empty() ? "HEAD" : "refs/heads/" + config.daemon.branch) {
  fs::path git_folder = bisect::Repository(clone_).git_folder();
  url_ = url_of_remote(config, git_folder);
  // What was fetched rests on the objects of one clone.
  if (std::vector<fs::path> borrowed = job::object_folders(folder_);
      !has(borrowed, git_folder / "objects") || !fs::exists(folder_ / "HEAD")) {
    job::remove_tree(folder_);
    job::borrow_objects(folder_, git_folder);
  }
}

bisect::Id Mirror::fetch(const std::string &from, const std::string &to) {
  std::scoped_lock lock(fetching_);
  remove_locks(folder_);
  // The URL may hold a password, so it is in no argument list and in no file of the mirror.
  ProcessResult result = run_process(
      {.argv = {"git", "--git-dir", folder_, "-c", "gc.autoDetach=false", "-c", "core.fsync=all",
                "--config-env=remote.source.url=CULPRIT_REMOTE", "fetch", "--quiet", "--no-tags",
                "--no-write-fetch-head", "source", fmt::format("+{}:{}", from, to)},
       .cwd = clone_,
       .environment = {{"CULPRIT_REMOTE", url_}, {"GIT_TERMINAL_PROMPT", "0"}, {"LC_ALL", "C"}}},
      {.time = time_to_fetch});
  if (result.ending.succeeded())
    return open().resolve(to);
  static const Pattern login(R"(://[^/@\s]*@)");
  std::string problem =
      rewritten(fmt::format("cannot fetch {} from {}: git {}: {}", from, url_,
                            result.ending.describe(), trim(last_lines(result.err, 6))),
                login, "://");
  if (from != branch_ && contains(result.err, "couldn't find remote ref"))
    throw NoResult("{}", problem);
  throw net::Unavailable(problem);
}

bisect::Id Mirror::fetch_tip() { return fetch(branch_, "refs/heads/tip"); }

bisect::Id Mirror::tip() {
  std::optional<bisect::Id> known = open().head();
  return known ? *known : fetch_tip();
}

bisect::Id Mirror::fetch_pull_request(long number) {
  // One ref serves them all. git keeps the commits that it has left for two weeks.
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
                 branch_);
}

} // namespace culprit::service
