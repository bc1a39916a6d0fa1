// File contents, stored by their digests and compressed with zstd.
//
// A new version of an object file differs little from an earlier one, so it is compressed with that
// one as its prefix. The earlier version is its base. A base has no base itself, so that reading
// never takes more than two steps.
#pragma once

#include "culprit/bisect/repository.hpp"

#include <map>
#include <set>

namespace culprit::bisect {

class Blobs {
public:
  explicit Blobs(fs::path folder) : folder_(std::move(folder)) {}

  /// Returns the digest. `like` is an earlier version of the same file, or empty.
  Id put(std::string_view data, const Id &like);
  /// Nothing if the blob is missing or damaged.
  std::optional<std::string> get(const Id &id);
  bool is_sound(const Id &id) {
    return (sound_.contains(id) && fs::exists(folder_ / id)) || get(id).has_value();
  }

  struct Size {
    Id base;
    std::uint64_t bytes = 0;
  };
  /// Every file of the folder, also those that a killed writer has left.
  std::map<Id, Size> sizes() const;
  void remove(const Id &id);

private:
  Id base_of(const Id &id) const;
  std::optional<std::string> read(const Id &id, bool may_have_base);

  fs::path folder_;
  std::set<Id> sound_; ///< those that this process has read or written
};

} // namespace culprit::bisect
