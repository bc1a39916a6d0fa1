#include "stored/snapshot_store.hpp"

#include "culprit/core/error.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <fstream>

namespace culprit::bisect {

Fd SnapshotStore::lock(bool is_exclusive) const {
  fs::create_directories(folder_);
  Fd file = open_file(folder_ / "lock", O_RDWR | O_CREAT);
  while (flock(file.get(), (is_exclusive ? LOCK_EX : LOCK_SH) | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK)
      throw Error("cannot lock {}: {}", folder_.string(), last_error());
    wait_readable({}, Seconds(0.1));
  }
  return file;
}

std::optional<SnapshotStore::Entry> SnapshotStore::entry(const std::string &key,
                                                         const Id &tree) const {
  Entry entry;
  if (std::ifstream file(entries(key) / tree); file >> entry.snapshot >> entry.time)
    return entry;
  return std::nullopt;
}

void SnapshotStore::write_entry(const std::string &key, const Id &tree, const Entry &entry) const {
  replace_file(entries(key) / tree, fmt::format("{} {}\n", entry.snapshot, entry.time));
  replace_file(entries(key) / "latest", tree);
}

std::shared_ptr<const Snapshot> SnapshotStore::load(const Id &snapshot) {
  constexpr size_t most_in_memory = 32;
  if (auto known = loaded_.find(snapshot); known != loaded_.end())
    return known->second;
  std::optional<Snapshot> decoded = Snapshot::decode(blobs_.get(snapshot).value_or(""));
  if (!decoded)
    return nullptr;
  if (loaded_.size() == most_in_memory)
    loaded_.clear();
  return loaded_[snapshot] = std::make_shared<const Snapshot>(std::move(*decoded));
}

std::shared_ptr<const Snapshot> SnapshotStore::find(const std::string &key, const Id &tree) {
  std::optional<Entry> found = entry(key, tree);
  return found ? load(found->snapshot) : nullptr;
}

std::vector<Id> SnapshotStore::trees(const std::string &key) const {
  std::multimap<fs::file_time_type, Id, std::greater<>> dated;
  std::error_code ignored;
  for (const fs::directory_entry &file : fs::directory_iterator(entries(key), ignored))
    if (Id tree = file.path().filename(); is_digest(tree))
      dated.emplace(file.last_write_time(ignored), tree);
  std::vector<Id> trees;
  trees.reserve(dated.size());
  for (const auto &[time, tree] : dated)
    trees.push_back(tree);
  return trees;
}

Id SnapshotStore::latest(const std::string &key) const {
  Id tree;
  std::ifstream(entries(key) / "latest") >> tree;
  return is_digest(tree) ? tree : Id();
}

Strings SnapshotStore::keys() const {
  Strings keys;
  std::error_code ignored;
  for (const fs::directory_entry &folder : fs::directory_iterator(folder_ / "entries", ignored))
    keys.push_back(folder.path().filename());
  std::ranges::sort(keys);
  return keys;
}

void SnapshotStore::add(const std::string &key, std::int64_t time, Snapshot facts,
                        const fs::path &folder, const LinkCommands &links) {
  Fd shared = lock(false);
  Id like = entry(key, latest(key)).value_or(Entry()).snapshot;
  std::shared_ptr<const Snapshot> earlier = load(like);
  Snapshot taken = take_snapshot(folder, links, blobs_, earlier ? *earlier : Snapshot());
  facts.files = std::move(taken.files);
  facts.links = std::move(taken.links);
  // The entry comes last, so that there is none for a snapshot that is half written.
  write_entry(key, facts.tree, {blobs_.put(facts.encode(), like), time});
}

void SnapshotStore::share(const std::string &key, std::int64_t time, const Id &tree,
                          const Id &twin) {
  Fd shared = lock(false);
  if (std::optional<Entry> found = entry(key, twin))
    write_entry(key, tree, {found->snapshot, time});
}

void SnapshotStore::remove(const std::string &key, const Id &tree) {
  fs::remove(entries(key) / tree);
}

void SnapshotStore::remove(const std::string &key) {
  std::error_code ignored; // another process may be at it too
  fs::remove_all(entries(key), ignored);
}

bool SnapshotStore::is_sound(const Snapshot &snapshot) {
  Fd shared = lock(false);
  return std::ranges::all_of(snapshot.files, [&](const StoredFile &file) {
    return !file.has_blob() || blobs_.is_sound(file.content);
  });
}

bool SnapshotStore::unpack(const Snapshot &snapshot, const fs::path &folder,
                           const Environment &environment) {
  Fd shared = lock(false);
  return bisect::unpack(snapshot, folder, blobs_, environment);
}

std::uint64_t SnapshotStore::bytes() const {
  std::uint64_t bytes = 0;
  std::error_code gone;
  for (const fs::directory_entry &file : fs::directory_iterator(folder_ / "blobs", gone))
    if (std::uintmax_t size = file.file_size(gone); !gone)
      bytes += size;
  return bytes;
}

} // namespace culprit::bisect
