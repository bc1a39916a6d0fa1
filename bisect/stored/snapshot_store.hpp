// The snapshots of build folders, each filed under a configuration's key and a tree. Several
// processes use it at once. It is a cache: whatever is missing or damaged reads as absent.
//
//   blobs/DIGEST        the contents of files, and of the snapshots that list them
//   entries/KEY/TREE    a snapshot's digest, and the time of the commit
//   entries/KEY/latest  the tree that was added last
#pragma once

#include "stored/snapshot.hpp"

namespace culprit::bisect {

class SnapshotStore {
public:
  explicit SnapshotStore(const fs::path &folder) : folder_(folder), blobs_(folder / "blobs") {}

  /// Null if there is none. It is shared with the other trees that have the same entry.
  std::shared_ptr<const Snapshot> find(const std::string &key, const Id &tree);
  /// The trees that have an entry, those added last first.
  std::vector<Id> trees(const std::string &key) const;
  /// Empty if there is none.
  Id latest(const std::string &key) const;
  Strings keys() const;
  /// The place for a description of what a key stands for.
  fs::path description(const std::string &key) const { return entries(key) / "description"; }

  /// Stores a build folder under the tree of `facts`, which has all but the files and the links.
  void add(const std::string &key, std::int64_t time, Snapshot facts, const fs::path &folder,
           const LinkCommands &links);
  /// Gives `tree` the entry of `twin`.
  void share(const std::string &key, std::int64_t time, const Id &tree, const Id &twin);
  void remove(const std::string &key, const Id &tree);
  void remove(const std::string &key);

  /// Whether all of a snapshot's files can be read.
  bool is_sound(const Snapshot &snapshot);
  bool unpack(const Snapshot &snapshot, const fs::path &folder, const Environment &environment);

  std::uint64_t bytes() const;
  /// Thins out the entries until the store fits, and removes the blobs that no entry needs.
  void trim(std::uint64_t most_bytes);

private:
  struct Entry {
    Id snapshot;
    std::int64_t time = 0;
  };
  fs::path entries(const std::string &key) const { return folder_ / "entries" / key; }
  std::optional<Entry> entry(const std::string &key, const Id &tree) const;
  void write_entry(const std::string &key, const Id &tree, const Entry &entry) const;
  std::shared_ptr<const Snapshot> load(const Id &snapshot);
  /// Trimming takes the lock alone, so that it never removes a blob that is about to be used.
  Fd lock(bool is_exclusive) const;

  fs::path folder_;
  Blobs blobs_;
  std::map<Id, std::shared_ptr<const Snapshot>> loaded_;
};

/// The order in which to drop entries with these times, as indices. Each is the one that leaves the
/// smallest gap for its age, so old commits get sparse and no period is lost. The oldest and then
/// the newest go last.
std::vector<size_t> thinning_order(const std::vector<std::int64_t> &ascending_times);

} // namespace culprit::bisect
