#pragma once

#include "culprit/core/interrupt.hpp"

#include <sys/types.h>

#include <cstdint>
#include <vector>

namespace culprit {

struct ProcessEntry {
  pid_t pid = 0;
  pid_t parent = 0;
  pid_t group = 0;
  bool runnable = false;
  Seconds cpu{}; ///< its own, and that of the children it has waited for
  std::uint64_t resident_bytes = 0;
};

/// Every process in /proc.
std::vector<ProcessEntry> process_table();

} // namespace culprit
