#include "culprit/bisect/cache_use.hpp"

#include <fmt/core.h>

namespace culprit::bisect {

CacheUse CacheUse::of(std::string_view statistics) {
  CacheUse use;
  for (std::string_view counter : lines_of(statistics))
    if (counter == "remote_storage_hit")
      ++use.hits;
    else if (counter == "remote_storage_miss")
      ++use.misses;
    else if (counter == "remote_storage_error" || counter == "remote_storage_timeout")
      ++use.faults;
  return use;
}

CacheUse &CacheUse::operator+=(const CacheUse &other) {
  hits += other.hits;
  misses += other.misses;
  faults += other.faults;
  return *this;
}

void CacheUse::explain(Strings &notes) const {
  if (hits > 0)
    notes.push_back(fmt::format("The remote cache had {} in {}.", counted(hits, "hit"),
                                counted(hits + misses, "lookup")));
  if (faults > 0)
    notes.push_back(fmt::format("The remote cache failed {}, which only slowed the builds; check "
                                "that its server runs and can be reached.",
                                counted(faults, "time")));
}

} // namespace culprit::bisect
