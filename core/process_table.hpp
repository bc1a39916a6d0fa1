#pragma once

#include "culprit/core/interrupt.hpp"

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>

namespace culprit {

struct ProcessEntry {
  pid_t pid = 0;
  pid_t parent = 0;
  pid_t group = 0;
  bool runnable = false;
  Seconds cpu{}; ///< its own, and that of the children it has waited for
  std::uint64_t resident_bytes = 0;
};

/// Goes through every process in /proc. It allocates nothing, so a fork may use it.
class ProcessTable {
public:
  ProcessTable();
  std::optional<ProcessEntry> next();

private:
  Fd folder_;
  alignas(std::uint64_t) std::array<char, 4096> names_{};
  size_t size_ = 0;
  size_t at_ = 0;
};

} // namespace culprit
