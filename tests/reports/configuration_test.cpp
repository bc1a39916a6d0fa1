// The builder's CMake command, and the cases of unit tests.
#include "reports/report.hpp"
#include "support/catch.hpp"

#include <map>

namespace culprit::testing {

using Options = std::map<std::string, std::string>;

TEST_CASE("a CMake command is read in each form that builders print") {
  std::string command = GENERATE(
      "cmake -G Ninja ../llvm '-DLLVM_ENABLE_PROJECTS=clang;lld' -DLLVM_ENABLE_ASSERTIONS:BOOL=ON",
      "+ /usr/bin/cmake -DLLVM_ENABLE_PROJECTS='clang;lld' -DLLVM_ENABLE_ASSERTIONS=ON llvm",
      "Running: cmake -S llvm -D LLVM_ENABLE_PROJECTS=\"clang;lld\" -D LLVM_ENABLE_ASSERTIONS=ON",
      "$ cmake -DLLVM_ENABLE_PROJECTS=clang\\;lld \\\r\n    -DLLVM_ENABLE_ASSERTIONS=ON",
      "\"C:\\Program Files\\cmake.exe\" \"-DLLVM_ENABLE_PROJECTS=clang;lld\" "
      "-DLLVM_ENABLE_ASSERTIONS=ON",
      " argv: [b'cmake', b'-DLLVM_ENABLE_PROJECTS=clang;lld', b'-DLLVM_ENABLE_ASSERTIONS=ON']");
  BuilderConfiguration found =
      reports::read_report("cmake -DSTAGE=1 ../llvm\n" + command +
                           "\n-- The CXX compiler identification is GNU 11.4.0\n"
                           "cmake -E env -DNOT=THIS\nFAIL: LLVM :: a.ll (1 of 1)\n"
                           "cmake -DTEST_SUITE=ON ../test-suite\n")
          .configuration;
  CHECK(found.options ==
        Options{{"LLVM_ENABLE_PROJECTS", "clang;lld"}, {"LLVM_ENABLE_ASSERTIONS", "ON"}});
  CHECK(found.compiler == "GNU 11.4.0");
}

TEST_CASE("a shard of a unit test is known by its cases") {
  auto names = [](const std::string &output, const std::string &summary) {
    Strings found;
    std::string log = "******************** TEST 'LLVM-Unit :: IR/./IRTests/3/9' FAILED "
                      "********************\n" +
                      output + "********************\nFailed Tests (1):\n" + summary;
    for (const reports::ReportedFailure &failure : reports::read_report(log).failures)
      found.push_back(reports::stable_name(failure));
    return found;
  };
  CHECK(names("Script:\n--\n/b/IRTests --gtest_filter=A.B\n--\n"
              "Script:\n--\n/b/IRTests --gtest_filter=Wide/A.C/0\n--\n",
              "  LLVM-Unit :: IR/./IRTests/A/B\n  LLVM-Unit :: IR/./IRTests/Wide/A/C/0\n") ==
        Strings{"IR/./IRTests/A/B", "IR/./IRTests/Wide/A/C/0"});
  CHECK(
      names("[ RUN      ] A.Sound\n[       OK ] A.Sound (0 ms)\n[ RUN      ] A.Dies\nStack dump:\n",
            "  LLVM-Unit :: IR/./IRTests/3/9\n") == Strings{"IR/./IRTests/A/Dies"});
  CHECK(names("...\n", "  LLVM-Unit :: IR/./IRTests/A/B\n") == Strings{"IR/./IRTests/A/B"});
}

} // namespace culprit::testing
