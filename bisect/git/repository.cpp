// Opening a repository, and walking its commits.
#include "culprit/core/error.hpp"
#include "culprit/core/interrupt.hpp"
#include "git/handles.hpp"

#include <git2/sys/mempack.h>
#include <git2/sys/odb_backend.h>

#include <algorithm>

namespace culprit::bisect {
namespace {

bool is_partial(git_repository *repository) {
  ConfigHandle config;
  check(config.fill(git_repository_config_snapshot, repository), "read the git configuration");
  // Not by git_config_foreach_match, which in libgit2 1.5 leaks 20 kB for each name that differs.
  auto is_sign = [](const git_config_entry *entry, void *) {
    std::string_view name = entry->name;
    return name == "extensions.partialclone" ||
                   (name.starts_with("remote.") && name.ends_with(".promisor"))
               ? 1
               : 0;
  };
  return git_config_foreach(config, is_sign, nullptr) == 1;
}

/// The first parents from `newest` back to the history of `hidden`, oldest first.
std::vector<Id> first_parents(const Repository &repository, git_repository *store, const Id &newest,
                              const Id &hidden) {
  // Hiding must follow every parent, so the walk only collects the commits that are left.
  Handle<git_revwalk, git_revwalk_free> walk;
  check(walk.fill(git_revwalk_new, store), "walk the history");
  git_oid oid = oid_of(newest);
  check(git_revwalk_push(walk, &oid), "walk the history");
  oid = oid_of(hidden);
  check(git_revwalk_hide(walk, &oid), "walk the history");
  std::vector<Id> left;
  int code = 0;
  while ((code = git_revwalk_next(&oid, walk)) == 0)
    left.push_back(id_of(&oid));
  check(code == GIT_ITEROVER ? 0 : code, "walk the history");
  std::ranges::sort(left);

  std::vector<Id> line;
  for (Id id = newest; std::ranges::binary_search(left, id); id = repository.commit(id).parent)
    line.push_back(id);
  std::ranges::reverse(line);
  return line;
}

Timeline join_at(const Repository &repository, const Id &good, size_t look_back,
                 const std::vector<Id> &range) {
  Timeline timeline;
  for (Id id = good; !id.empty() && timeline.commits.size() <= look_back;
       id = repository.commit(id).parent)
    timeline.commits.push_back(id);
  std::ranges::reverse(timeline.commits);
  timeline.good = timeline.tip();
  timeline.commits.insert(timeline.commits.end(), range.begin(), range.end());
  timeline.bad = timeline.tip();
  return timeline;
}

} // namespace

Repository::Repository(const fs::path &folder) : handles_(std::make_unique<Handles>()) {
  start_libgit2();
  Handles &git = *handles_;
  git.folder = folder;
  int code = git.user.fill(git_repository_open_ext, folder.c_str(), 0U, nullptr);
  if (code == GIT_ENOTFOUND || !fs::is_directory(folder))
    throw Error("{} is not a git repository; give --repo the folder of a clone", folder.string());
  if (code < 0 && contains(last_git_error(), "refstorage"))
    throw Error("{} keeps its refs in a reftable, which libgit2 cannot read; run "
                "`git refs migrate --ref-format=files` there",
                folder.string());
  check(code, "open the repository " + folder.string());
  if (fs::exists(git_folder() / "shallow"))
    throw Error(
        "{} is a shallow clone, so its history is cut off; run `git fetch --unshallow` there",
        folder.string());
  git.partial = is_partial(git.user);

  check(git.objects.fill(git_odb_open, (git_folder() / "objects").c_str()), "open the objects");
  git_odb_backend *memory = nullptr;
  check(git_mempack_new(&memory), "create an object store");
  constexpr int before_all_others = 1000; // so that it takes every write
  check(git_odb_add_backend(git.objects, memory, before_all_others), "create an object store");
  check(git.store.fill(git_repository_wrap_odb, git.objects), "open the objects");
}

Repository::Repository(Repository &&) noexcept = default;
Repository::~Repository() = default;

fs::path Repository::git_folder() const {
  return fs::canonical(git_repository_commondir(handles_->user));
}

Id Repository::resolve(const std::string &revision) const {
  Handle<git_object, git_object_free> object;
  Handle<git_object, git_object_free> peeled;
  int code = object.fill(git_revparse_single, handles_->user, revision.c_str());
  if (code == GIT_EAMBIGUOUS)
    throw Error("the revision '{}' is ambiguous; give more digits of its hash", revision);
  if (code < 0)
    throw Error("unknown revision '{}' in {}; check its spelling, or run `git fetch` there",
                revision, handles_->folder.string());
  if (peeled.fill(git_object_peel, object, GIT_OBJECT_COMMIT) < 0)
    throw Error("the revision '{}' is not a commit; name a commit, a branch or a tag", revision);
  return id_of(git_object_id(peeled));
}

std::optional<Id> Repository::head() const {
  git_oid oid{};
  if (git_reference_name_to_id(&oid, handles_->user, "HEAD") < 0)
    return std::nullopt;
  return id_of(&oid);
}

Commit Repository::commit(const Id &id) const {
  CommitHandle handle = handles_->commit(id);
  const char *summary = git_commit_summary(handle);
  return {.id = id,
          .tree = id_of(git_commit_tree_id(handle)),
          .parent =
              git_commit_parentcount(handle) > 0 ? id_of(git_commit_parent_id(handle, 0)) : "",
          .subject = summary != nullptr ? summary : "",
          .message = git_commit_message(handle),
          .author = git_commit_author(handle)->name,
          .time = git_commit_time(handle)};
}

bool Repository::reaches(const Id &commit, const Id &ancestor) const {
  git_oid newer = oid_of(commit);
  git_oid older = oid_of(ancestor);
  int code = commit == ancestor ? 1 : git_graph_descendant_of(handles_->store, &newer, &older);
  check(code, "walk the history");
  return code == 1;
}

Timeline Repository::timeline(const Id &good, const Id &bad, const std::optional<Id> &tip,
                              size_t look_back) const {
  if (good == bad)
    throw Error("good and bad are the same commit, {}; give --good an older one", short_id(bad));
  if (!reaches(bad, good))
    throw Error("good ({}) is not an ancestor of bad ({}); {}", short_id(good), short_id(bad),
                reaches(good, bad) ? "it is newer, so swap --good and --bad"
                                   : "give --good a commit from `git log` of bad, such as their "
                                     "`git merge-base`");
  std::vector<Id> range = first_parents(*this, handles_->store, bad, good);
  Id fork = commit(range.front()).parent;
  Timeline timeline = join_at(*this, fork.empty() ? good : fork, look_back, range);
  if (tip && reaches(*tip, bad)) {
    // Where bad came in by a merge, the first parents before that merge do not hold it.
    std::vector<Id> later = first_parents(*this, handles_->store, *tip, bad);
    auto first =
        std::ranges::partition_point(later, [&](const Id &id) { return !reaches(id, bad); });
    timeline.commits.insert(timeline.commits.end(), first, later.end());
  }
  return timeline;
}

Timeline Repository::premerge_timeline(const Id &base, const Id &head, size_t look_back) const {
  if (reaches(base, head))
    throw Error("the base ({}) already holds the pull request's head ({}); give --good the base "
                "and --bad the head",
                short_id(base), short_id(head));
  Timeline timeline =
      join_at(*this, base, look_back, first_parents(*this, handles_->store, head, base));
  timeline.premerge = true;
  return timeline;
}

void Repository::require_files(const std::vector<Id> &commits, const Strings &excluded) const {
  if (!handles_->partial)
    return;
  Id previous;
  for (const Id &id : commits) {
    throw_if_interrupted();
    Id tree = commit(id).tree;
    for (const Change &change : changes(previous, tree)) {
      auto covers = [&](const std::string &folder) { return is_under(change.path, folder); };
      if (change.after.id.empty() || change.after.mode == GIT_FILEMODE_COMMIT ||
          std::ranges::any_of(excluded, covers))
        continue;
      if (!has_object(change.after.id))
        handles_->check_read(GIT_ENOTFOUND, fmt::format("{} of {}", change.path, short_id(id)));
    }
    previous = tree;
  }
}

bool is_under(std::string_view path, std::string_view folder) {
  return folder.empty() || (consume(path, folder) && (path.empty() || path.starts_with('/')));
}

} // namespace culprit::bisect
