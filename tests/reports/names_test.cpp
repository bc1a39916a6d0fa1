// Names that are wrapped, cut, quoted or written as another system has them.
#include "reports/facts.hpp"
#include "support/catch.hpp"

namespace culprit::testing {
namespace {

std::string facts_in(std::string_view text) { return describe(reports::read_report(text)); }

reports::ReportedFailure only_failure(std::string_view text) {
  INFO(text);
  reports::Report report = reports::read_report(text);
  REQUIRE(report.failures.size() == 1);
  return report.failures[0];
}

/// Breaks each line as a mail program does: at the last of `places` that fits within `width`.
std::string wrapped(std::string_view text, size_t width, std::string_view places) {
  std::string result;
  for (std::string_view line : lines_of(text)) {
    while (line.size() > width) {
      size_t at = line.find_last_of(places, width);
      at = at == std::string_view::npos ? line.find_first_of(places) : at;
      if (at == std::string_view::npos)
        break;
      result.append(trim(line.substr(0, at + 1))).append("\n");
      line.remove_prefix(at + 1);
    }
    result.append(line).append("\n");
  }
  return result;
}

constexpr std::string_view mail =
    R"([llvm] [X86] Keep the order of spills that share a slot (PR #4101)
LLVM Buildbot has detected a new failure on builder `clang-x86-release-wide` running on `rack-4-b` while building `llvm` at step 6 "test".
Step 6 (test) failure: test (failure)
FAIL: LLVM :: CodeGen/X86/spill-order-shared-slot.ll (12 of 900)
******************** TEST 'LLVM :: CodeGen/X86/spill-order-shared-slot.ll' FAILED ********************
Exit Code: 1
Command Output (stdout):
--
# RUN: at line 1
FileCheck a.ll
# executed command: FileCheck a.ll
# | /b/llvm/test/CodeGen/X86/a.ll:7:10: error: CHECK: expected string not found in input
# | ; CHECK: ret
# error: command failed with exit status: 1
--
********************
Failed Tests (2):
LLVM :: CodeGen/X86/spill-order-shared-slot.ll
libomptarget :: amdgcn-amd-amdhsa :: mapping/copy-back-twice.c
)";

} // namespace

TEST_CASE("a wrapped mail gives the same facts at any width") {
  reports::Report report = reports::read_report(mail);
  CHECK(report.builder == "clang-x86-release-wide");
  CHECK(report.worker == "rack-4-b");
  REQUIRE(report.failures.size() == 2);
  CHECK(report.failures[0].failure.kind == Kind::mismatch);
  for (size_t width = 45; width < 130; ++width)
    for (const char *places : {" ", " -"}) {
      std::string text = wrapped(mail, width, places);
      INFO(text);
      CHECK(facts_in(text) == describe(report));
    }
}

TEST_CASE("a name may be broken at any character") {
  auto [before, name, after] = GENERATE(table<std::string, std::string, std::string>({
      {"The Buildbot has detected a new failure on builder ", "x86-release", " while building a."},
      {"FAIL: LLVM :: ", "CodeGen/X86/slot", ".ll (1 of 2)"},
      {"Failed Tests (1):\n  LLVM :: ", "CodeGen/X86/slot", ".ll"},
      {"******************** TEST 'LLVM :: ", "CodeGen/X86/a.ll", "' FAILED ********************"},
      {"<summary>LLVM.", "CodeGen/X86/slot.ll", "</summary>"},
      {"FAILED: lib/IR/CMakeFiles/", "Core.dir/Value.cpp", ".o"},
      {"Stack dump:\n1.\tRunning pass 'Verifier' on function '@", "spill_twice", "'"},
  }));
  std::string expected = facts_in(before + name + after + "\n");
  REQUIRE(contains(expected, name));
  for (size_t at = 0; at <= name.size(); ++at)
    CHECK(facts_in(fmt::format("{}{}\n{}{}\n", before, name.substr(0, at), name.substr(at),
                               after)) == expected);
}

TEST_CASE("a wrapped command keeps its tool, and a wrapped full disk is no crash") {
  CHECK(only_failure("Exit Code: 1\n# executed command:\n/b/bin/opt a.ll\n"
                     "# error: command failed with exit status: -11\n")
            .failure.tool == "opt");
  CHECK(only_failure("LLVM ERROR: IO failure on output stream: There is not\n"
                     "enough space in the file system.\n")
            .failure.kind == Kind::infrastructure);
}

TEST_CASE("a wrapped assertion keeps its message") {
  Failure failure = only_failure("llc: /b/lib/CodeGen/Slots.cpp:40: void\nllvm::assign(int): "
                                 "Assertion `Slot >= 0 &&\n\"no slot\"' failed.\n")
                        .failure;
  CHECK(failure.tool == "llc");
  CHECK(failure.message == "Assertion `Slot >= 0 && \"no slot\"' failed.");
}

TEST_CASE("lines that were never one are not joined") {
  reports::Report report =
      reports::read_report("FAIL: LLVM :: a.ll\nFAIL: LLVM :: b.ll\nPASS: LLVM :: c.ll (3 of 3)\n");
  REQUIRE(report.failures.size() == 2);
  CHECK(report.failures[0].test == "a.ll");
  CHECK(report.failures[1].test == "b.ll");
}

TEST_CASE("a name that is cut is not taken for a test") {
  std::string text =
      GENERATE("TIMEOUT: LLVM :: CodeGen/X86/sl", "TIMEOUT: LLVM :: CodeGen/X86/sl\n...\n",
               "TIMEOUT: LLVM :: CodeGen/X86/sl...\n",
               "Timed Out Tests (1):\n  LLVM :: CodeGen/X86/sl\n```\n");
  reports::ReportedFailure found = only_failure(text);
  CHECK(found.test.empty());
  CHECK(found.failure.kind == Kind::timeout);
}

TEST_CASE("a name is read though the rest of its line is lost") {
  std::string text =
      GENERATE("FAIL: LLVM :: MC/a.s (12 of\n", "FAIL: LLVM :: MC/a.s (1",
               "TEST 'LLVM :: MC/a.s' FAILED\n", "******************** TEST 'LLVM :: MC/a.s' FAI",
               "...\n  LLVM :: MC/a.s\nTesting Time: 1.00s\n  Failed: 1 (0.10%)\n");
  CHECK(only_failure(text).test == "MC/a.s");
}

TEST_CASE("a list without its heading shows no failure unless the counts do") {
  CHECK(facts_in("...\n  LLVM :: MC/a.s\nTesting Time: 1.00s\n  Unsupported: 1 (0.10%)\n") ==
        "no failure\n");
}

TEST_CASE("a banner in the output of one of lit's own tests is no failure") {
  CHECK(only_failure("**** TEST 'lit :: shell.py' FAILED ****\n"
                     "# | ******************** TEST 'inner :: a.txt' FAILED ********************\n")
            .test == "shell.py");
}

TEST_CASE("backticks around pasted lines change no fact") {
  std::string text = GENERATE("FAIL: LLVM :: MC/a.s", "LLVM ERROR: no slot",
                              "Failed Tests (2):\n  LLVM :: MC/a.s\n  LLVM :: MC/b.s",
                              "llc: a.cpp:3: void f(): Assertion `Slot' failed.",
                              "command timed out: 60 seconds without output running [b'ninja']");
  REQUIRE(facts_in(text + "\n").starts_with("failure\n"));
  CHECK(facts_in("`" + text + "`\n") == facts_in(text + "\n"));
}

TEST_CASE("a message keeps its own backticks") {
  CHECK(only_failure("`-ReturnStmt\nLLVM ERROR: no type for `x`\n").failure.message ==
        "no type for `x`");
}

TEST_CASE("a suite's name may have two parts") {
  reports::ReportedFailure found =
      only_failure("FAIL: libomptarget :: nvptx64-nvidia-cuda :: api/free.c (1 of 2)\n");
  CHECK(found.suite == "libomptarget :: nvptx64-nvidia-cuda");
  CHECK(found.test == "api/free.c");
}

TEST_CASE("a generated test is known by its path within the suite") {
  std::string build = GENERATE("/b/test/runtimes-bins/libcxx", R"(C:\b\libcxx)");
  CHECK(only_failure("FAIL: llvm-libc++-shared.cfg.in :: " + build +
                     "/test/libcxx/headers.gen.py/map.pass.cpp (1 of 2)\n")
            .test == "libcxx/headers.gen.py/map.pass.cpp");
}

TEST_CASE("an output of a Windows build has the name that it has on Linux") {
  CHECK(only_failure("FAILED: lib\\IR\\Core.dir\\a.cpp.obj \n").output ==
        "lib/IR/Core.dir/a.cpp.o");
  CHECK(only_failure("FAILED: bin/llc.exe \n").output == "bin/llc");
  CHECK(only_failure("FAILED: lib/LLVMCore.lib \n").output == "lib/libLLVMCore.a");
}

TEST_CASE("a build's link is read from behind a mail filter's") {
  CHECK(reports::read_report("https://filter.example.com/?url=https%3A%2F%2Flab.example.org%2F%23"
                             "%2Fbuilders%2F7%2Fbuilds%2F88&data=1\n")
            .build_url == "https://lab.example.org/#/builders/7/builds/88");
}

} // namespace culprit::testing
