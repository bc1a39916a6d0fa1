// Making new trees in memory: edits, reverts and merges.
#include "git/handles.hpp"

#include <map>
#include <span>

namespace culprit::bisect {
namespace {

/// `changes` share a folder, whose path takes up their first `depth` characters. Returns no id
/// for a folder that is left empty.
Id edit_folder(const Repository::Handles &git, const Id &tree, const std::vector<Change> &changes,
               size_t depth) {
  Handle<git_treebuilder, git_treebuilder_free> builder;
  check(builder.fill(git_treebuilder_new, git.store, git.tree(tree)), "edit a tree");
  auto set = [&](const std::string &name, const Entry &entry) {
    if (entry.id.empty()) {
      git_treebuilder_remove(builder, name.c_str());
      return;
    }
    git_oid oid = oid_of(entry.id);
    check(git_treebuilder_insert(nullptr, builder, name.c_str(), &oid,
                                 static_cast<git_filemode_t>(entry.mode)),
          "add " + name + " to a tree");
  };
  std::map<std::string, std::vector<Change>> folders;
  for (const Change &change : changes)
    if (size_t slash = change.path.find('/', depth); slash != std::string::npos)
      folders[change.path.substr(depth, slash - depth)].push_back(change);
    else
      set(change.path.substr(depth), change.after);
  for (const auto &[name, inside] : folders) {
    const git_tree_entry *old = git_treebuilder_get(builder, name.c_str());
    bool was_folder = old != nullptr && git_tree_entry_type(old) == GIT_OBJECT_TREE;
    Id edited = edit_folder(git, was_folder ? id_of(git_tree_entry_id(old)) : Id(), inside,
                            depth + name.size() + 1);
    if (was_folder || !edited.empty())
      set(name, {edited, GIT_FILEMODE_TREE});
  }
  if (depth > 0 && git_treebuilder_entrycount(builder) == 0)
    return {};
  git_oid oid{};
  check(git_treebuilder_write(&oid, builder), "write a tree");
  return id_of(&oid);
}

/// Merges three versions of a text file; no entry on a conflict.
Entry merge_file(const Repository::Handles &git, const Entry &ancestor, const Entry &ours,
                 const Entry &theirs) {
  auto describe = [](const Entry &entry) {
    return git_index_entry{.mode = entry.mode, .id = oid_of(entry.id), .path = "file"};
  };
  git_index_entry base = describe(ancestor);
  git_index_entry left = describe(ours);
  git_index_entry right = describe(theirs);
  git_merge_file_result result{};
  git_oid oid{};
  bool merged = git_merge_file_from_index(&result, git.store, &base, &left, &right, nullptr) == 0 &&
                result.automergeable != 0 &&
                git_odb_write(&oid, git.objects, result.ptr, result.len, GIT_OBJECT_BLOB) == 0;
  Entry entry = merged ? Entry{id_of(&oid), result.mode} : Entry{};
  git_merge_file_result_free(&result);
  return entry;
}

Merged tree_of(const Repository::Handles &git, git_index *index) {
  for (size_t i = 0; i < git_index_entrycount(index); ++i)
    if (const git_index_entry *entry = git_index_get_byindex(index, i);
        git_index_entry_is_conflict(entry) != 0)
      return Conflict{entry->path};
  git_oid oid{};
  check(git_index_write_tree_to(&oid, index, git.store), "write a merged tree");
  return id_of(&oid);
}

} // namespace

Id Repository::edit(const Id &tree, const std::vector<Change> &changes) const {
  return changes.empty() ? tree : edit_folder(*handles_, tree, changes, 0);
}

Merged Repository::undo(const Id &tree, const std::vector<Change> &changes) const {
  std::vector<Change> edits;
  for (const Change &change : changes) {
    Entry now = entry(tree, change.path);
    if (now == change.before)
      continue;
    Entry undone = change.before;
    if (now != change.after) {
      if (now.id.empty() || change.before.id.empty() || change.after.id.empty())
        return Conflict{change.path};
      undone = merge_file(*handles_, change.after, now, change.before);
      if (undone.id.empty())
        return Conflict{change.path};
    }
    edits.push_back({change.path, now, undone});
  }
  return edit(tree, edits);
}

Merged Repository::apply(const Id &tree, std::vector<Change> changes) const {
  for (Change &change : changes)
    std::swap(change.before, change.after);
  return undo(tree, changes);
}

Merged Repository::revert(const Id &tree, const Id &commit) const {
  Commit reverted = this->commit(commit);
  Merged plain = undo(tree, changes(reverted));
  if (std::holds_alternative<Id>(plain) || reverted.parent.empty())
    return plain;
  // A full merge is far slower, but it follows a file that has been renamed since.
  IndexHandle index;
  if (index.fill(git_merge_trees, handles_->store, handles_->tree(reverted.tree),
                 handles_->tree(tree), handles_->tree(this->commit(reverted.parent).tree),
                 nullptr) < 0)
    return plain;
  return tree_of(*handles_, index);
}

Merged Repository::merge(const Id &base, const Id &head) const {
  if (reaches(head, base))
    return commit(head).tree;
  IndexHandle index;
  handles_->check_read(index.fill(git_merge_commits, handles_->store, handles_->commit(base),
                                  handles_->commit(head), nullptr),
                       "a file to merge");
  return tree_of(*handles_, index);
}

} // namespace culprit::bisect
