#include "stored/snapshot_store.hpp"
#include "support/catch.hpp"
#include "support/tools.hpp"

#include <numeric>
#include <random>

using namespace culprit;
using namespace culprit::bisect;

namespace {

std::string noise(unsigned seed, size_t size) {
  std::mt19937 random(seed);
  std::string bytes(size, 0);
  std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
  return bytes;
}

} // namespace

TEST_CASE("versions of one file take little more room than one of them") {
  TempDir folder;
  Blobs blobs(folder.path());
  std::string data = noise(1, 3'000'000);
  std::map<Id, std::string> versions;
  Id latest;
  for (unsigned version = 0; version < 10; ++version) {
    data.insert(size_t{version} * 250'000, noise(version + 2, 100));
    versions[latest = blobs.put(data, latest)] = data;
  }
  std::uint64_t bytes = 0;
  for (const auto &[id, size] : blobs.sizes())
    bytes += size.bytes;
  CHECK(bytes < data.size() * 11 / 10);
  for (const auto &[id, version] : versions)
    CHECK((Blobs(folder.path()).get(id) == version));
}

TEST_CASE("a snapshot is linked again in another folder, whose name its files then have") {
  TempDir top;
  fs::path first = top / "space-one/build-first";
  fs::path other = top / "space-two/build-other";
  write_file(first / "llc.dir/main.o", "made in " + first.string());
  write_file(first / "bin/llc", "not stored");
  fs::create_symlink("llc", first / "bin/alias");
  fs::create_directories(other);
  const Id tree = digest("tree");
  SnapshotStore(top / "store")
      .add("key", 1, {.tree = tree}, first, {{"bin/llc", "cp llc.dir/main.o bin/llc"}});

  SnapshotStore store(top / "store");
  REQUIRE(store.unpack(*store.find("key", tree), other, {}));
  CHECK(read_file(other / "bin/alias") == "made in " + other.string());
  CHECK(store.find("another key", tree) == nullptr);
}

TEST_CASE("thinning leaves old commits sparse, and no period empty") {
  std::vector<std::int64_t> times(1000);
  std::iota(times.begin(), times.end(), 0);
  std::vector<size_t> order = thinning_order(times);
  const std::set<size_t> left(order.end() - 40, order.end());
  auto between = [&](size_t first, size_t last) {
    return std::distance(left.lower_bound(first), left.lower_bound(last));
  };
  for (size_t start = 0; start < 1000; start += 250)
    CHECK(between(start, start + 250) > 0);
  CHECK(between(750, 1000) > 2 * between(0, 250));
  CHECK(order.back() == 999);
}
