// Reading and comparing trees.
#include "git/handles.hpp"

#include <map>

namespace culprit::bisect {
namespace {

Entry entry_of(const git_tree_entry *entry) {
  return {id_of(git_tree_entry_id(entry)), static_cast<unsigned>(git_tree_entry_filemode(entry))};
}

/// Records the entries of `tree` that `other` does not have as they are.
void collect(git_tree *tree, git_tree *other, Entry Change::*side,
             std::map<std::string, Change> &differing) {
  size_t count = tree != nullptr ? git_tree_entrycount(tree) : 0;
  for (size_t i = 0; i < count; ++i) {
    const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
    const char *name = git_tree_entry_name(entry);
    const git_tree_entry *twin = other != nullptr ? git_tree_entry_byname(other, name) : nullptr;
    if (twin == nullptr || git_oid_equal(git_tree_entry_id(entry), git_tree_entry_id(twin)) == 0 ||
        git_tree_entry_filemode(entry) != git_tree_entry_filemode(twin))
      differing[name].*side = entry_of(entry);
  }
}

// libgit2's own diff descends into equal folders, which takes a large part of a second on LLVM.
void compare(const Repository::Handles &git, const Id &from, const Id &to,
             const std::string &prefix, std::vector<Change> &changes) {
  TreeHandle before = git.tree(from);
  TreeHandle after = git.tree(to);
  std::map<std::string, Change> differing;
  collect(before, after, &Change::before, differing);
  collect(after, before, &Change::after, differing);
  for (auto &[name, change] : differing) {
    change.path = prefix + name;
    auto take_folder = [](Entry &entry) {
      return entry.mode == GIT_FILEMODE_TREE ? std::exchange(entry, {}).id : Id();
    };
    Id old_folder = take_folder(change.before);
    Id new_folder = take_folder(change.after);
    if (old_folder != new_folder)
      compare(git, old_folder, new_folder, change.path + "/", changes);
    if (change.before != change.after)
      changes.push_back(change);
  }
}

} // namespace

bool Repository::has_object(const Id &id) const {
  git_oid oid = oid_of(id);
  return git_odb_exists(handles_->objects, &oid) != 0;
}

Entry Repository::entry(const Id &tree, const std::string &path) const {
  if (path.empty())
    return {tree, GIT_FILEMODE_TREE};
  Handle<git_tree_entry, git_tree_entry_free> found;
  int code = found.fill(git_tree_entry_bypath, handles_->tree(tree), path.c_str());
  if (code == GIT_ENOTFOUND)
    return {};
  check(code, "look up " + path);
  return entry_of(found);
}

Strings Repository::list(const Id &tree, const std::string &folder) const {
  Strings names;
  if (Entry found = entry(tree, folder); found.mode == GIT_FILEMODE_TREE) {
    TreeHandle handle = handles_->tree(found.id);
    for (size_t i = 0; i < git_tree_entrycount(handle); ++i)
      names.emplace_back(git_tree_entry_name(git_tree_entry_byindex(handle, i)));
  }
  return names;
}

std::optional<std::string> Repository::read(const Id &tree, const std::string &path) const {
  Entry found = entry(tree, path);
  if (found.mode != GIT_FILEMODE_BLOB && found.mode != GIT_FILEMODE_BLOB_EXECUTABLE)
    return std::nullopt;
  BlobHandle blob = handles_->blob(found.id);
  return std::string(static_cast<const char *>(git_blob_rawcontent(blob)), git_blob_rawsize(blob));
}

std::vector<Change> Repository::changes(const Id &from_tree, const Id &to_tree) const {
  std::vector<Change> result;
  compare(*handles_, from_tree, to_tree, "", result);
  return result;
}

std::vector<Change> Repository::changes(const Commit &commit) const {
  return changes(commit.parent.empty() ? Id() : this->commit(commit.parent).tree, commit.tree);
}

std::vector<std::pair<std::string, std::string>> Repository::renames(const Id &from_tree,
                                                                     const Id &to_tree) const {
  // Trees of only the removed and the added files spare libgit2 a walk through all of LLVM.
  std::vector<Change> removed;
  std::vector<Change> added;
  for (const Change &change : changes(from_tree, to_tree))
    if (change.after.id.empty() && has_object(change.before.id))
      removed.push_back({.path = change.path, .after = change.before});
    else if (change.before.id.empty() && has_object(change.after.id))
      added.push_back(change);
  if (removed.empty() || added.empty())
    return {};
  Handle<git_diff, git_diff_free> diff;
  check(diff.fill(git_diff_tree_to_tree, handles_->store, handles_->tree(edit({}, removed)),
                  handles_->tree(edit({}, added)), nullptr),
        "compare two trees");
  git_diff_find_options options;
  git_diff_find_options_init(&options, GIT_DIFF_FIND_OPTIONS_VERSION);
  options.flags = GIT_DIFF_FIND_RENAMES;
  options.rename_limit = std::max(removed.size(), added.size());
  check(git_diff_find_similar(diff, &options), "look for renamed files");
  std::vector<std::pair<std::string, std::string>> found;
  for (size_t i = 0; i < git_diff_num_deltas(diff); ++i)
    if (const git_diff_delta *delta = git_diff_get_delta(diff, i);
        delta->status == GIT_DELTA_RENAMED)
      found.emplace_back(delta->old_file.path, delta->new_file.path);
  return found;
}

std::string Repository::changed_lines(const Change &change) const {
  for (const Entry &side : {change.before, change.after})
    if (!side.id.empty() && !has_object(side.id))
      return ""; // a submodule, or a file that a partial clone lacks
  git_diff_options options;
  git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
  options.context_lines = 0;
  auto on_hunk = [](const git_diff_delta *, const git_diff_hunk *hunk, void *text) {
    static_cast<std::string *>(text)->append(hunk->header, hunk->header_len);
    return 0;
  };
  auto on_line = [](const git_diff_delta *, const git_diff_hunk *, const git_diff_line *line,
                    void *text) {
    static_cast<std::string *>(text)
        ->append(1, line->origin)
        .append(line->content, line->content_len);
    return 0;
  };
  std::string text;
  check(git_diff_blobs(handles_->blob(change.before.id), nullptr, handles_->blob(change.after.id),
                       nullptr, &options, nullptr, nullptr, on_hunk, on_line, &text),
        "compare the versions of " + change.path);
  return text;
}

std::string Repository::patch(const Id &from_tree, const Id &to_tree) const {
  git_diff_options options;
  git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
  options.flags = GIT_DIFF_SHOW_BINARY;
  options.id_abbrev = GIT_OID_HEXSZ; // git applies a binary patch only with full hashes
  options.old_prefix = "a";          // whatever diff.noprefix says
  options.new_prefix = "b";
  Handle<git_diff, git_diff_free> diff;
  check(diff.fill(git_diff_tree_to_tree, handles_->store, handles_->tree(from_tree),
                  handles_->tree(to_tree), &options),
        "compare two trees");
  git_buf buffer{};
  handles_->check_read(git_diff_to_buf(&buffer, diff, GIT_DIFF_FORMAT_PATCH),
                       "a file of the patch");
  std::string text(buffer.ptr, buffer.size);
  git_buf_dispose(&buffer);
  return text;
}

} // namespace culprit::bisect
