#include "fork_server/runner.hpp"
#include "support/catch.hpp"
#include "support/inputs.hpp"
#include "support/tools.hpp"

using namespace culprit;
using namespace culprit::reducer;
using namespace culprit::testing;

TEST_CASE("the fork server gives the failure of a plain run, without the stack trace") {
  Runner runner({"input.ll", CULPRIT_FORK_SERVER});
  Strings command{llvm_tool("llc"), "-mtriple=i386", "-mattr=-sse2", "@@", "-o", "/dev/null"};
  ProcessResult plain = runner.run_plain(command, clflush_ir, default_tool_limits, false);
  CHECK(runner.run_fast(command, "", default_tool_limits, nullptr).ending.succeeded());
  ProcessResult fast = runner.run_fast(command, clflush_ir, default_tool_limits, nullptr);
  CHECK(fast.ending == plain.ending);
  CHECK(describe(interpret("llc", fast.ending, fast.err)) ==
        describe(interpret("llc", plain.ending, plain.err)));
  CHECK_THAT(plain.err, has_text("libLLVM"));
  CHECK_THAT(fast.err, !has_text("libLLVM"));
}

TEST_CASE("scripts, static programs and sanitizer builds get a plain run by themselves") {
  TempDir folder;
  write_file(folder / "tool.c", "#include <stdio.h>\n#include <unistd.h>\n"
                                "int main(int n, char **a) { printf(\"%d\", getppid()); return "
                                "fgetc(fopen(a[1], \"r\")); }\n");
  auto [flag, is_served] = GENERATE(table<std::string, bool>({{"-O0", true},
                                                              {"-static", false},
                                                              {"-fsanitize=undefined", false},
                                                              {"-fsanitize=address", false},
                                                              {"script", false}}));
  CAPTURE(flag);
  output_of({"gcc", flag == "script" ? "-O0" : flag, "tool.c", "-o", "tool"}, folder.path());
  fs::path tool = flag == "script" ? write_script(folder / "script",
                                                  "exec " + (folder / "tool").string() + " $1")
                                   : folder / "tool";
  Runner runner({"input.ll", CULPRIT_FORK_SERVER, true});
  ProcessResult first = runner.run_fast({tool, "@@"}, "A", default_tool_limits, nullptr);
  ProcessResult second = runner.run_fast({tool, "@@"}, "B", default_tool_limits, nullptr);
  CHECK(first.ending.code == 'A');
  CHECK(second.ending.code == 'B');
  CHECK((first.out == second.out) == is_served); // one parent for both
}
