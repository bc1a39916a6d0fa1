#include "support/catch.hpp"
#include "support/tools.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

using namespace culprit;
using namespace culprit::testing;
using enum Ending::How;

namespace {

ProcessResult shell(const std::string &script, const Limits &limits = {}) {
  return run_process({{"sh", "-c", script}}, limits);
}

} // namespace

TEST_CASE("an exit status and a signal with the same number are told apart") {
  CHECK(shell("exit 6").ending == Ending{exited, 6});
  CHECK(shell("kill -ABRT $$").ending == Ending{signalled, SIGABRT});
}

TEST_CASE("a program that cannot start says why") {
  ProcessResult result = run_process({{"/no/such/tool"}}, {});
  CHECK(result.ending == Ending{not_started, ENOENT});
}

TEST_CASE("input, folder, environment and both streams reach the program") {
  TempDir folder;
  write_file(folder / "in", "from a file\n");
  ProcessResult result = run_process({.argv = {"sh", "-c", "cat; pwd; echo $SET${HOME-unset} >&2"},
                                      .cwd = folder.path(),
                                      .environment = {{"SET", "a b;"}, {"HOME", std::nullopt}},
                                      .input = folder / "in"},
                                     {});
  CHECK(result.out == "from a file\n" + folder.path().string() + "\n");
  CHECK(result.err == "a b;unset\n");
}

TEST_CASE("each limit ends the program and is named") {
  CHECK(shell("sleep 100", {.time = Seconds(0.1)}).ending.how == timed_out);
  CHECK(shell("trap '' ABRT; while :; do :; done", {.time = Seconds(0.1)}).ending.how == timed_out);
  CHECK(shell("yes", {.output = 100'000}).ending.how == too_much_output);
  CHECK(shell("python3 -c 'import time; x = b\"x\" * 300_000_000; time.sleep(100)'",
              {.memory = 100'000'000})
            .ending.how == out_of_memory);
  TempDir folder;
  CHECK(shell("exec yes > " + (folder / "big").string(), {.output = 1000}).ending.how ==
        too_much_output);
}

TEST_CASE("a program leads its own process group and may dump no core") {
  auto lines = lines_of_output({"sh", "-c", "echo $$; cut -d' ' -f5 /proc/$$/stat; ulimit -Hc"});
  CHECK(lines.at(0) == lines.at(1));
  CHECK(lines.at(2) == "0");
}

TEST_CASE("nothing that a program started outlives it, not even a daemon") {
  ProcessResult result =
      shell("sleep 100 & echo $!; setsid sh -c 'sleep 100 >/dev/null 2>&1 & echo $!'");
  REQUIRE(lines_of(result.out).size() == 2);
  for (std::string_view pid : lines_of(result.out))
    CHECK_FALSE(is_running(std::stoi(std::string(pid))));
}

TEST_CASE("a stop ends the program at once") {
  Stop stop;
  pid_t pid = 0;
  auto on_output = [&](std::string_view text) {
    pid = std::stoi(std::string(text));
    stop.request();
  };
  CHECK_THROWS_AS(run_process({{"sh", "-c", "echo $$; sleep 100"}}, {}, {&stop, on_output}),
                  Interrupted);
  CHECK_FALSE(is_running(pid));
}

TEST_CASE("a program dies with a Culprit that is killed") {
  TempDir folder;
  pid_t culprit = fork();
  if (culprit == 0) {
    shell("sleep 100 & echo $! > " + (folder / "pid").string() + "; wait");
    _exit(0);
  }
  REQUIRE(eventually(
      [&] { return fs::exists(folder / "pid") && read_file(folder / "pid").ends_with('\n'); }));
  kill(culprit, SIGKILL);
  waitpid(culprit, nullptr, 0);
  CHECK(eventually([&] { return !is_running(std::stoi(read_file(folder / "pid"))); }));
}
