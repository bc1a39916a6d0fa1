// Culprit's own checkout: `src` is the work tree, and `git` a repository that holds only its index.
#include "culprit/core/interrupt.hpp"
#include "git/handles.hpp"

#include <git2/sys/repository.h>

namespace culprit::bisect {

void remove_stale_locks(const fs::path &git_folder) {
  if (!fs::exists(git_folder))
    return;
  std::vector<fs::path> locks;
  for (const fs::directory_entry &entry : fs::recursive_directory_iterator(git_folder))
    if (entry.path().extension() == ".lock")
      locks.push_back(entry.path());
  for (const fs::path &lock : locks)
    fs::remove(lock);
}

void Repository::check_out(const Id &tree, const fs::path &folder) const {
  fs::path source = folder / "src";
  fs::path git_folder = folder / "git";
  fs::create_directories(source);
  remove_stale_locks(git_folder); // the caller holds the folder's own lock

  RepositoryHandle own;
  check(own.fill(git_repository_init, git_folder.c_str(), 1U), "create " + git_folder.string());
  ConfigHandle config;
  check(config.fill(git_repository_config, own), "configure the checkout");
  check(git_config_set_bool(config, "core.autocrlf", 0), "configure the checkout");
  check(git_repository_set_workdir(own, source.c_str(), 0), "set up " + source.string());
  git_repository_set_odb(own, handles_->objects);

  IndexHandle before;
  if (before.fill(git_index_open, (git_folder / "index").c_str()) < 0)
    fs::remove(git_folder / "index");
  git_checkout_options options;
  git_checkout_options_init(&options, GIT_CHECKOUT_OPTIONS_VERSION);
  options.checkout_strategy =
      GIT_CHECKOUT_FORCE | GIT_CHECKOUT_REMOVE_UNTRACKED | GIT_CHECKOUT_REMOVE_IGNORED;
  options.baseline_index = before;

  git_oid oid = oid_of(tree);
  Handle<git_object, git_object_free> target;
  check(target.fill(git_object_lookup, own, &oid, GIT_OBJECT_TREE), "read the tree " + tree);
  int code = git_checkout_tree(own, target, &options);
  if (code < 0 && contains(last_git_error(), "object not found"))
    handles_->check_read(code, "a file of the checkout (" + last_git_error() + ")");
  check(code, "check out into " + source.string());
  throw_if_interrupted();
}

} // namespace culprit::bisect
