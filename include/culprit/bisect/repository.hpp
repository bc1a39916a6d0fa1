// A git repository, read through libgit2. The user's work tree, index and refs are never touched:
// the trees that reverts and merges make stay in memory. Use each Repository from one thread.
#pragma once

#include "culprit/core/files.hpp"
#include "culprit/core/text.hpp"

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace culprit::bisect {

/// A full hash.
using Id = std::string;

inline std::string short_id(const Id &id) { return id.substr(0, 12); }

struct Commit {
  Id id;
  Id tree;
  Id parent; ///< the first; empty for a root
  std::string subject;
  std::string message;
  std::string author;
  std::int64_t time = 0; ///< when it was committed, in Unix seconds
};

/// One side of a change. A missing file has no id.
struct Entry {
  Id id;
  unsigned mode = 0;
  bool operator==(const Entry &) const = default;
};

struct Change {
  std::string path;
  Entry before;
  Entry after;
};

struct Conflict {
  std::string path;
};
/// A tree, unless there is a conflict.
using Merged = std::variant<Id, Conflict>;

/// A line of first parents, oldest first: the look-back, good, the range, bad, and on to the tip.
struct Timeline {
  std::vector<Id> commits;
  size_t good = 0;
  size_t bad = 0;
  /// The commits after good are a pull request's, and each is tested merged onto good.
  bool premerge = false;

  size_t tip() const { return commits.size() - 1; }
};

class Repository {
public:
  explicit Repository(const fs::path &folder);
  Repository(Repository &&) noexcept;
  ~Repository();

  /// The folder that holds the objects, the same for all of its work trees.
  fs::path git_folder() const;
  Id resolve(const std::string &revision) const;
  /// The commit that HEAD names, if any.
  std::optional<Id> head() const;
  Commit commit(const Id &id) const;
  /// Whether `ancestor` is `commit` or one of its ancestors.
  bool reaches(const Id &commit, const Id &ancestor) const;

  /// Where good was merged from a side branch, the line starts from the commit that it forked off.
  /// It ends at bad unless `tip` contains bad.
  Timeline timeline(const Id &good, const Id &bad, const std::optional<Id> &tip,
                    size_t look_back) const;
  Timeline premerge_timeline(const Id &base, const Id &head, size_t look_back) const;
  /// Throws if this is a partial clone that lacks a file of these commits, outside `excluded`.
  void require_files(const std::vector<Id> &commits, const Strings &excluded) const;

  bool has_object(const Id &id) const;
  Entry entry(const Id &tree, const std::string &path) const;
  /// The names in a folder of `tree`.
  Strings list(const Id &tree, const std::string &folder) const;
  /// A regular file's contents; nothing for a link, a folder or an absent path.
  std::optional<std::string> read(const Id &tree, const std::string &path) const;
  /// The files that differ, found without entering equal folders. An empty id is the empty tree.
  std::vector<Change> changes(const Id &from_tree, const Id &to_tree) const;
  std::vector<Change> changes(const Commit &commit) const;
  /// The files that have moved, as git tells by their contents: the old path and the new of each.
  std::vector<std::pair<std::string, std::string>> renames(const Id &from_tree,
                                                           const Id &to_tree) const;
  /// The added and removed lines of a change, and the headings of their hunks.
  std::string changed_lines(const Change &change) const;
  /// A diff for `git apply`.
  std::string patch(const Id &from_tree, const Id &to_tree) const;

  /// `tree` with each path set to its `after`.
  Id edit(const Id &tree, const std::vector<Change> &changes) const;
  /// `tree` with `changes` undone, file by file.
  Merged undo(const Id &tree, const std::vector<Change> &changes) const;
  /// `tree` with `changes` made, file by file.
  Merged apply(const Id &tree, std::vector<Change> changes) const;
  /// What `git revert` would make of `tree`, following renames.
  Merged revert(const Id &tree, const Id &commit) const;
  Merged merge(const Id &base, const Id &head) const;

  /// Makes `folder`/src hold `tree`, rewriting only the files that differ from it.
  void check_out(const Id &tree, const fs::path &folder) const;

  struct Handles;

private:
  std::unique_ptr<Handles> handles_;
};

/// Removes the lock files that a killed git or libgit2 has left, each of which would stop some
/// command for ever. Only for a repository that nothing else is using.
void remove_stale_locks(const fs::path &git_folder);

/// A stable hash of a text, or of a file, for naming things by content.
std::string digest(std::string_view text);
std::string digest_of_file(const fs::path &file);
/// Whether a text has the form of a digest, or of a commit's full hash.
bool is_digest(std::string_view text);

/// Whether the path `path` of a tree is `folder` or lies below it.
bool is_under(std::string_view path, std::string_view folder);

} // namespace culprit::bisect
