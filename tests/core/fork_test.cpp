// In this program, a fork that allocates ends at once.
#include "support/catch.hpp"
#include "support/tools.hpp"

#include <unistd.h>

#include <cstdlib>
#include <new>

using namespace culprit;
using namespace culprit::testing;

void *operator new(size_t size) {
  static const pid_t first = getpid();
  if (getpid() != first)
    _exit(99);
  if (void *memory = std::malloc(size))
    return memory;
  throw std::bad_alloc();
}
// Inlined, they make g++ warn that `free` does not match `new`.
[[gnu::noinline]] void operator delete(void *memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void *memory, size_t /*size*/) noexcept {
  std::free(memory);
}

TEST_CASE("a program is started and cleaned up after with no allocation in a fork") {
  TempDir folder;
  ProcessResult result = run_process(
      {.argv = {"sh", "-c", "echo $WORD; pwd -P; setsid sh -c 'sleep 100 >&- 2>&- & echo $!'"},
       .cwd = folder.path(),
       .environment = {{"WORD", "given"}}},
      {});
  REQUIRE(result.ending.succeeded());
  std::vector<std::string_view> lines = lines_of(result.out);
  REQUIRE(lines.size() == 3);
  CHECK(lines[0] == "given");
  CHECK(lines[1] == fs::canonical(folder.path()).string());
  CHECK_FALSE(is_running(std::stoi(std::string(lines[2]))));
}

TEST_CASE("a missing program is reported with no allocation in a fork") {
  CHECK(run({"no-such-program"}).ending.how == Ending::How::not_started);
}
