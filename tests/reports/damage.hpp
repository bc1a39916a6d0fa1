// What happens to reports on their way to Culprit.
#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

namespace culprit::testing {

using Random = std::mt19937;

struct Damage {
  /// What it works on. Text can be encoded and then packed, but not the other way round.
  enum class Level : std::uint8_t { text, marking, encoding, packing };

  std::string name;
  Level level;
  std::function<std::string(const std::string &, Random &)> apply;
};

const std::vector<Damage> &all_damage();
std::string gzipped(std::string_view bytes);

} // namespace culprit::testing
