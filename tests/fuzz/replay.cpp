// Runs a fuzz target once on each file in a folder, with no need for libFuzzer.
#include "target.hpp"

#include "culprit/core/files.hpp"

#include <fmt/core.h>

int main(int argc, char **argv) try {
  using namespace culprit;
  fuzz::require(argc == 2, "the one argument is a folder of inputs");
  size_t count = 0;
  for (const fs::directory_entry &entry : fs::directory_iterator(argv[1])) {
    fmt::print(stderr, "{}\n", entry.path().filename().string());
    fuzz::try_input(read_file(entry.path()));
    ++count;
  }
  fuzz::require(count > 0, "the folder has inputs");
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
