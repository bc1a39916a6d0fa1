// Failures whose cause is not in the test's own message: the machine, the loader or a sanitizer.
#include "reports/report.hpp"
#include "support/catch.hpp"

#include <fmt/core.h>

namespace culprit::testing {
namespace {

Failure only_failure(std::string_view text) {
  INFO(text);
  reports::Report report = reports::read_report(text);
  REQUIRE(report.failures.size() == 1);
  return report.failures[0].failure;
}

/// A test under an external shell, in which llc prints `line` and FileCheck gets no input.
std::string test_that_prints(const std::string &line) {
  return "**** TEST 'LLVM :: a.ll' FAILED ****\nExit Code: 2\nCommand Output (stderr):\n--\n"
         "RUN: at line 1: /b/llc a.ll | /b/FileCheck a.ll\n+ /b/llc a.ll\n+ /b/FileCheck a.ll\n" +
         line + "\nFileCheck error: '<stdin>' is empty.\n--\n********************\n";
}

std::string silent_test(const std::string &name, const std::string &tool, int status = -6) {
  return fmt::format("**** TEST 'LLVM :: {0}' FAILED ****\nExit Code: {2}\n# RUN: at line 1\n"
                     "/b/{1} {0}\n# executed command: /b/{1} {0}\n"
                     "# error: command failed with exit status: {2}\n--\n********************\n",
                     name, tool, status);
}

std::string sanitizer_report(const std::string &tool, const std::string &bug) {
  return fmt::format(
      "=={}==77==ERROR: AddressSanitizer: {}\n    #0 0x55d0 in llvm::fold() a.cpp:8\n", tool, bug);
}

} // namespace

TEST_CASE("a full disk is known by each system's words, wherever it strikes") {
  std::string reason = GENERATE(
      "No space left on device", "There is not enough space in the file system",
      "There is not enough space on the disk", "no space on device", "Disc quota exceeded");
  std::string line =
      GENERATE("LLVM ERROR: IO failure on output stream: @.", "cp: cannot write a: @",
               "as: cannot close a.o: '@'", "OSError: [WinError 112] @: 'a'", "write: EDC5133I @.",
               "ccache: cannot store a (@)", "@");
  line = replace_all(line, "@", reason);
  for (const std::string &text :
       {line + "\n", "FAILED: a.o\n" + line + "\nninja: build stopped: subcommand failed.\n",
        "FAILED: a.o\n" + line,
        "ninja: build stopped: Error writing to build log: " + reason + ".\n",
        test_that_prints(line)}) {
    INFO(text);
    Failure failure = only_failure(text);
    CHECK(failure.kind == Kind::infrastructure);
    CHECK(failure.message == reason);
  }
}

TEST_CASE("source text that speaks of a full disk is no fault") {
  std::string line = GENERATE("// CHECK: No space left on device",
                              "12 | fail(\"write: No space left on device\");",
                              "a.cpp:3:1: note: expected the text No space left on device");
  CHECK(only_failure("FAILED: a.o\n" + line + "\na.cpp:4:1: error: no such name\n").kind ==
        Kind::build);
}

TEST_CASE("a step's timeout is read from its summary, and from prose") {
  std::string text = GENERATE(
      "Step 7 (test) failure: 900 seconds without output running [b'ninja'], attempting to kill\n",
      "Step 7 (test) failure: 900 seconds\nwithout output running [b'ninja']\n",
      "BUILD FAILED: failed 900 seconds elapsed running [b'ninja'], attempting to kill\n",
      "Step 2 (annotate) failure: 'python steps.py' (failure) (timed out)\n",
      "It ends with `command timed out: 900 seconds without output` each time.\n");
  CHECK(only_failure(text).kind == Kind::infrastructure);
}

TEST_CASE("a compiler cache whose server is gone is a fault of the machine") {
  std::string line = "sccache: error: failed to execute compile\n";
  CHECK(only_failure(line).kind == Kind::infrastructure);
  CHECK(only_failure("FAILED: a.o\n" + line).kind == Kind::infrastructure);
}

TEST_CASE("a fault in a step's log outranks the timeout in its summary") {
  CHECK(only_failure("Step 7 (test) failure: 900 seconds without output running [b'ninja']\n"
                     "tar: No space left on device\n")
            .message == "No space left on device");
}

TEST_CASE("a tool that cannot start is the failure, and not FileCheck's empty input") {
  std::string line =
      GENERATE("/b/llc: error while loading shared libraries: libLLVM.so: cannot open it",
               "/b/llc: symbol lookup error: /b/libLLVM.so: undefined symbol: fold",
               "/b/llc: /lib/libc.so.6: version `GLIBC_2.38' not found (required by /b/llc)",
               "/b/a.script: line 1: llc: command not found",
               "dyld[512]: Library not loaded: @rpath/libLLVM.dylib",
               "exec(): 0509-036 Cannot load program /b/llc because of the following errors:");
  Failure failure = only_failure(test_that_prints(line));
  CHECK(failure.kind == Kind::error);
  CHECK(failure.tool == "llc");
  CHECK(failure.message == line);
  CHECK(only_failure(test_that_prints("3 spills")).kind == Kind::mismatch);
}

TEST_CASE("a sanitizer's report explains a silent test, after it or before") {
  std::string report = sanitizer_report("clang-22", "heap-use-after-free");
  std::string test = silent_test("a.c", "clang++");
  for (const std::string &text : {test + report, report + test, join({test, report, report}, "")}) {
    Failure failure = only_failure(text);
    CHECK(failure.kind == Kind::sanitizer);
    CHECK(failure.tool == "clang++");
    CHECK(failure.message == "AddressSanitizer: heap-use-after-free");
    CHECK(failure.frames == Strings{"llvm::fold"});
  }
}

TEST_CASE("sanitizer reports go to the tests of their tools") {
  reports::Report report = reports::read_report(
      silent_test("a.ll", "llc") + silent_test("b.ll", "opt", 1) + silent_test("c.ll", "lli") +
      "==> /b/logs/report.opt.5 <==\na.cpp:3:9: runtime error: division by zero\n"
      "==> /b/logs/report.llc.77 <==\n" +
      sanitizer_report("llc", "stack-overflow"));
  REQUIRE(report.failures.size() == 3);
  CHECK(report.failures[0].failure.message == "AddressSanitizer: stack-overflow");
  CHECK(report.failures[1].failure.message == "runtime error: division by zero");
  CHECK(report.failures[2].failure.kind == Kind::crash);
}

TEST_CASE("different reports of one tool are listed, and given to no test") {
  reports::Report report =
      reports::read_report(silent_test("a.ll", "llc") + sanitizer_report("llc", "stack-overflow") +
                           sanitizer_report("llc", "double-free"));
  REQUIRE(report.failures.size() == 3);
  CHECK(report.failures[0].failure.kind == Kind::crash);
  CHECK(report.failures[1].failure.message == "AddressSanitizer: stack-overflow");
  CHECK(report.failures[2].failure.tool == "llc");
  CHECK(report.failures[2].test.empty());
}

} // namespace culprit::testing
