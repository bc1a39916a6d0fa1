// A fuzz target includes this and defines `culprit::fuzz::try_input`.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace culprit::fuzz {

void try_input(std::string_view input);

/// Makes the input a finding unless `holds`.
inline void require(bool holds, const char *property) {
  if (holds)
    return;
  std::fprintf(stderr, "does not hold: %s\n", property);
  std::abort();
}

} // namespace culprit::fuzz
