// Keeping the store under its size limit.
#include "stored/snapshot_store.hpp"

#include <numeric>

namespace culprit::bisect {
namespace {

/// How many snapshots need each blob, and the bytes of those that any needs.
class Usage {
public:
  explicit Usage(const std::map<Id, Blobs::Size> &sizes) : sizes_(sizes) {}

  /// Adds `change` to the users of a snapshot's own blob and of its files'.
  void count(const Id &id, const Snapshot &snapshot, int change) {
    count(id, change);
    for (const StoredFile &file : snapshot.files)
      if (file.has_blob())
        count(file.content, change);
  }
  bool is_needed(const Id &id) { return users_[id] > 0; }
  std::uint64_t bytes() const { return bytes_; }

private:
  void count(const Id &id, int change) {
    auto size = sizes_.find(id);
    bool was_needed = is_needed(id);
    users_[id] += change;
    if (size == sizes_.end() || is_needed(id) == was_needed)
      return;
    bytes_ = was_needed ? bytes_ - size->second.bytes : bytes_ + size->second.bytes;
    count(size->second.base, change);
  }

  const std::map<Id, Blobs::Size> &sizes_;
  std::map<Id, int> users_;
  std::uint64_t bytes_ = 0;
};

/// The entries that share a snapshot, and so go together.
struct Sharers {
  Id snapshot;
  std::int64_t time = 0; ///< of the newest
  size_t age = 0;        ///< among the key's entries, which orders the commits of one second
  std::vector<std::pair<std::string, Id>> entries;
  double turn = 0; ///< its place in its key's thinning order, from 0 to 1
};

} // namespace

std::vector<size_t> thinning_order(const std::vector<std::int64_t> &times) {
  std::vector<size_t> left(times.size());
  std::iota(left.begin(), left.end(), 0);
  auto gap_for_age = [&](size_t place) {
    std::int64_t gap = times[left[place + 1]] - times[left[place - 1]];
    std::int64_t age = times.back() - times[left[place - 1]];
    return static_cast<double>(gap + 1) / static_cast<double>(age + 1);
  };
  std::vector<size_t> order;
  while (!left.empty()) {
    size_t next = left.size() > 2 ? 1 : 0;
    for (size_t place = 2; place + 1 < left.size(); ++place)
      if (gap_for_age(place) < gap_for_age(next))
        next = place;
    order.push_back(left[next]);
    left.erase(left.begin() + static_cast<long>(next));
  }
  return order;
}

void SnapshotStore::trim(std::uint64_t most_bytes) {
  if (bytes() <= most_bytes)
    return;
  Fd alone = lock(true);
  std::vector<Sharers> all;
  for (const std::string &key : keys()) {
    std::map<Id, Sharers> by_snapshot;
    for (size_t age = 0; const Id &tree : trees(key)) {
      Entry found = entry(key, tree).value_or(Entry());
      Sharers &sharers =
          by_snapshot.try_emplace(found.snapshot, Sharers{.snapshot = found.snapshot, .age = age++})
              .first->second;
      sharers.time = std::max(sharers.time, found.time);
      sharers.entries.emplace_back(key, tree);
    }
    std::vector<Sharers> of_key;
    of_key.reserve(by_snapshot.size());
    for (auto &[id, sharers] : by_snapshot)
      of_key.push_back(std::move(sharers));
    std::ranges::sort(of_key, std::greater(), &Sharers::age);
    std::ranges::stable_sort(of_key, {}, &Sharers::time);
    std::vector<std::int64_t> times;
    std::ranges::transform(of_key, std::back_inserter(times), &Sharers::time);
    for (double dropped = 0; size_t index : thinning_order(times)) {
      all.push_back(std::move(of_key[index]));
      all.back().turn = ++dropped / static_cast<double>(times.size());
    }
  }
  std::ranges::sort(all, {}, [](const Sharers &one) { return std::pair(one.turn, one.time); });

  const std::map<Id, Blobs::Size> sizes = blobs_.sizes();
  Usage usage(sizes);
  auto count = [&](const Sharers &one, int change) {
    if (std::shared_ptr<const Snapshot> snapshot = load(one.snapshot))
      usage.count(one.snapshot, *snapshot, change);
  };
  for (const Sharers &one : all)
    count(one, 1);
  // Reading every snapshot takes a while, so this makes room for more than the next one.
  for (auto one = all.begin(); one != all.end() && usage.bytes() > most_bytes / 10 * 9; ++one) {
    for (const auto &[key, tree] : one->entries)
      remove(key, tree);
    count(*one, -1);
  }
  for (const auto &[id, size] : sizes)
    if (!usage.is_needed(id))
      blobs_.remove(id);
}

} // namespace culprit::bisect
