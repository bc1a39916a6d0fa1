// What libFuzzer calls.
#include "target.hpp"

#include <cstdint>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, size_t size) {
  culprit::fuzz::try_input({reinterpret_cast<const char *>(data), size});
  return 0;
}
