// Configuring a build folder. CMake takes half a minute on LLVM, so what it writes into a new
// folder is kept as a snapshot. That serves each tree in which the files that CMake read are the
// same.
#include "builds/build_store.hpp"

#include "builds/file_reads.hpp"
#include "culprit/core/error.hpp"

namespace culprit::bisect {
namespace {

constexpr size_t most_kept = 12;

std::int64_t now() {
  return std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
}

/// CMake also looks at the host's libraries, so a snapshot serves only on the day that it was made.
std::string todays_key(const std::string &key) {
  constexpr std::int64_t seconds_in_a_day = 86400;
  return fmt::format("{}-cmake-{}", key, now() / seconds_in_a_day);
}

bool is_empty_but_for_stamps(const fs::path &folder) {
  return std::ranges::all_of(fs::directory_iterator(folder), [](const fs::directory_entry &entry) {
    return entry.path().filename().string().starts_with("culprit-");
  });
}

void remove_all_but_stamps(const fs::path &folder) {
  for (const fs::path &path : std::vector<fs::path>(fs::directory_iterator(folder), {}))
    if (!path.filename().string().starts_with("culprit-"))
      fs::remove_all(path);
}

void drop_old_entries(SnapshotStore &snapshots, const std::string &key) {
  for (const std::string &other : snapshots.keys())
    if (contains(other, "-cmake-") && !other.ends_with(key.substr(key.rfind('-'))))
      snapshots.remove(other);
  std::vector<Id> trees = snapshots.trees(key);
  for (size_t i = most_kept; i < trees.size(); ++i)
    snapshots.remove(key, trees[i]);
}

} // namespace

bool BuildStore::configure(const fs::path &folder, const Id &tree, FileReads *reads,
                           const std::function<bool(const Strings &)> &run) {
  // Ninja brings its own file up to date first, so that it knows this tree's targets.
  if (fs::exists(folder / "build.ninja") && fs::exists(folder / "CMakeCache.txt"))
    return run({"ninja", "-C", folder, "build.ninja"});

  const std::string key = todays_key(key_);
  bool is_new = is_empty_but_for_stamps(folder);
  for (const Id &earlier : is_new ? snapshots_.trees(key) : std::vector<Id>()) {
    std::shared_ptr<const Snapshot> snapshot = snapshots_.find(key, earlier);
    if (!snapshot || !builds_alike(earlier, tree, snapshot->inputs))
      continue;
    if (snapshots_.unpack(*snapshot, folder, {})) {
      if (reads != nullptr)
        reads->add(snapshot->inputs);
      return true;
    }
    snapshots_.remove(key, earlier);
    remove_all_but_stamps(folder);
  }

  Strings cmake{"cmake",
                "-S",
                source() / Layout::of(repository_, tree).project,
                "-B",
                folder,
                "-G",
                "Ninja",
                "--no-warn-unused-cli"};
  cmake.insert(cmake.end(), cmake_args_.begin(), cmake_args_.end());
  if (!run(cmake))
    return false;
  if (Strings inputs = is_new && reads != nullptr ? reads->so_far() : Strings(); !inputs.empty()) {
    try {
      snapshots_.add(key, now(), {.tree = tree, .inputs = inputs}, folder, {});
      drop_old_entries(snapshots_, key);
      snapshots_.trim(settings_.keep_bytes);
    } catch (const Error &error) {
      progress_.note(fmt::format("CMake's result is not kept: {}", error.what()));
    }
  }
  return true;
}

} // namespace culprit::bisect
