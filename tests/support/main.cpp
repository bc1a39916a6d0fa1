#define CATCH_CONFIG_RUNNER
#include "support/catch.hpp"

#include <cstdlib>

int main(int argc, char **argv) {   // NOLINT(bugprone-exception-escape): Catch2 catches them
  setenv("RC_PARAMS", "seed=1", 0); // property tests are seeded
  return Catch::Session().run(argc, argv);
}
