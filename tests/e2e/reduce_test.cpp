#include "workbench.hpp"

#include <csignal>

using namespace culprit;
using namespace culprit::testing;

namespace {

std::string program_ir(const std::string &clang, const Strings &flags) {
  return output_of(Strings{clang, "-S", "-emit-llvm", "-O1", "-g", "-o", "-", "--target=i386",
                           "-msse2", source_path("tests/fixtures/flush.c")} +
                   flags);
}

} // namespace

TEST_CASE("a crash becomes a bare test, the same for any number of jobs, from text or bitcode") {
  Workbench bench(program_ir(llvm_tool("clang"), {}));
  if (GENERATE(false, true))
    output_of({llvm_tool("llvm-as"), bench.input, "-o", bench.input});
  std::string before = read_file(bench.input);
  Invocation run = bench.reduce(
      {llvm_tool("llc"), "-mtriple=i386", "-verify-machineinstrs", "-mattr=-sse2,+cmov", "@@"},
      {"-j", GENERATE("1", "3")});
  CHECK(bench.result() ==
        "define void @f(ptr %a) {\n  call void @llvm.x86.sse2.clflush(ptr %a)\n  ret void\n}\n\n"
        "declare void @llvm.x86.sse2.clflush(ptr)\n");
  CHECK(run.list("/command") == Strings{llvm_tool("llc"), "-mtriple=i386", "@@"});
  CHECK(run["/finished"] == "true");
  CHECK(read_file(bench.input) == before);
}

TEST_CASE("the result keeps the first failure, where a second hides behind it") {
  Workbench bench("define i32 @f(ptr %p, i32 %a) {\n  call void @llvm.x86.sse2.clflush(ptr %p)\n  "
                  "%v = load volatile i32, ptr %p\n"
                  "  %c = call i32 @llvm.x86.sse42.crc32.32.32(i32 %a, i32 %v)\n  ret i32 %c\n}\n");
  CHECK_THAT(bench.replay(bench.reduce(without_sse2())).err, has_text("crc32"));
  CHECK_THAT(bench.result(), !has_text("clflush"));
}

TEST_CASE("with --good the result passes on the good tool") {
  Workbench bench(replace_all(clflush_ir, "i32 %line) {",
                              R"(i32 %line) nounwind "target-features"="+sse2,+cx8" {)"));
  Strings command{bench.wrapper(R"(sed -i 's/+sse2/+sse/' $input)"), "-mtriple=i386", "@@", "-o",
                  "/dev/null"};
  REQUIRE(bench.reduce(command, {"--good", llvm_tool("llc")}).status == 0);
  CHECK_THAT(bench.result(), has_text(R"(= { "target-features"="+sse2" })"));
  Invocation never_worked = bench.reduce(without_sse2(), {"--good", release_tool(19, "llc")});
  CHECK(never_worked.status == 1);
  CHECK_THAT(never_worked.errors, has_text("in the same way on the good tool"));
}

TEST_CASE("typed pointers from clang 14 are reduced for llc 14, in their own dialect") {
  Workbench bench(program_ir(release_tool(14, "clang"), {}));
  if (GENERATE(false, true))
    output_of({release_tool(14, "llvm-as"), bench.input, "-o", bench.input});
  Invocation run = bench.reduce(without_sse2(release_tool(14, "llc")));
  CHECK(run["/instructions"] == "2");
  CHECK_THAT(bench.result(), has_text("clflush(i8* %a)") && !has_text("!"));
  CHECK_THAT(bench.replay(run).err, has_text(std::string(clflush_message)));
}

TEST_CASE("syntax that our LLVM rejects and the tool accepts is reduced as text") {
  Workbench bench(program_ir(release_tool(14, "clang"), {}) +
                  "\n@old = global i32 udiv (i32 ptrtoint (i32* @old to i32), i32 3)\n");
  REQUIRE_FALSE(run({llvm_tool("llvm-as"), bench.input, "-o", "/dev/null"}).ending.succeeded());
  CHECK(bench.reduce(without_sse2(release_tool(14, "llc")))["/instructions"] == "2");

  // A tool that is newer than ours, and whose failure needs its new flag.
  write_file(bench.input, replace_all(program_ir(llvm_tool("clang"), {}), "call void @llvm.x86",
                                      "call newflag void @llvm.x86"));
  Invocation run = bench.reduce(
      without_sse2(bench.wrapper("grep -q newflag $input || exit 0; sed -i s/newflag// $input")));
  CHECK(run["/instructions"] == "2");
  CHECK_THAT(bench.result(), has_text("newflag"));
}

TEST_CASE("a hang is reduced with a short limit, and confirmed with the full one") {
  Workbench bench(
      "target triple = \"thumbv8.1m.main\"\n" +
      replace_all(clflush_ir, "llvm.x86.sse2.clflush", "other") +
      "define <2 x double> @peak(ptr %p, <2 x double> %a) {\n  %b = load <2 x double>, ptr %p\n"
      "  %c = call <2 x double> @llvm.maximum.v2f64(<2 x double> %a, <2 x double> %b)\n  ret <2 x "
      "double> %c\n}\n");
  Invocation run = bench.reduce({llvm_tool("llc"), "-mcpu=cortex-m55", "@@", "-o", "/dev/null"},
                                {"--timeout", "1"});
  CHECK(run["/signature"] == "timeout");
  CHECK(run["/instructions"] == "2");
}

TEST_CASE("a candidate that is only slow does not pass for the hang") {
  Workbench bench;
  std::string tool = bench.wrapper("grep -q 'call.*clflush' $input || exit 0; grep -q 'add i32' "
                                   "$input && sleep 100; sleep 0.4; exit 0");
  REQUIRE(bench.reduce({tool, "@@"}, {"--timeout", "0.8"}).status == 0);
  CHECK_THAT(bench.result(), has_text("add i32") && has_text("clflush"));
}

TEST_CASE("an opt pipeline comes down to the failing pass, and --lit writes a test that lit runs") {
  Workbench bench(read_file(source_path("tests/fixtures/catchswitch.ll")));
  Invocation run =
      bench.reduce({llvm_tool("opt"), "-passes=globaldce,function(instnamer,reg2mem),strip", "@@",
                    "-disable-output"},
                   {"--lit"});
  CHECK(bench.result().starts_with("; RUN: opt -passes=reg2mem %s -disable-output\n"));
  CHECK_THAT(run["/signature"], has_text("crash in 'verify': The unwind destination"));
  bench.input = std::exchange(bench.output, bench.folder / "again.ll");
  CHECK(bench.reduce({})["/signature"] == run["/signature"]);
}

TEST_CASE("a mismatch is cut down to its function, and with a good tool to the difference") {
  Workbench bench("; RUN: llc -mtriple=x86_64 < %s | FileCheck %s --check-prefix=OK\n"
                  "; RUN: llc -mtriple=i386 < %s | FileCheck %s\n"
                  "define void @first() {\n; CHECK-LABEL: first:\n; OK: retq\n  ret void\n}\n\n"
                  "define double @second(double %a, ptr %p) {\n; CHECK-LABEL: second:\n; CHECK: "
                  "sqrtsd\n; OK: retq\n"
                  "  store i32 1, ptr %p\n  call void @first()\n  %b = call double "
                  "@llvm.sqrt.f64(double %a)\n  ret double %b\n}\n\n"
                  "define void @third() {\n; CHECK-LABEL: third:\n  ret void\n}\n");
  Invocation run = bench.reduce({});
  CHECK_THAT(bench.result(), has_text("; CHECK: sqrtsd") && has_text("declare void @first()") &&
                                 !has_text("third") && !has_text("OK"));
  CHECK_THAT(bench.replay(run).err, has_text("CHECK: expected string not found"));

  run = bench.reduce({}, {"--good", bench.wrapper("set -- \"$@\" -mattr=+sse2")});
  CHECK_THAT(bench.result(), has_text("sqrt") && !has_text("store") && !has_text("CHECK"));
  CHECK_THAT(run["/difference"], has_text("- sqrtsd") && has_text("+ fsqrt"));
}

TEST_CASE("IR is taken from Markdown and from a hunk") {
  std::string ir(clflush_ir);
  Workbench bench(
      GENERATE_COPY("It crashes:\n\n```\n$ llc -mtriple=i386 -mattr=-sse2 bug.ll\n```\n\n```llvm" +
                        ir + "```\nThanks\n",
                    "@@ -0,0 +1,9 @@\n+; RUN: llc -mtriple=i386 -mattr=-sse2 < %s\n+; XFAIL: *" +
                        replace_all(ir, "\n", "\n+") + "\n-----\nA remark\n"));
  CHECK(bench.reduce({})["/instructions"] == "2");
}

TEST_CASE("a RUN line's tool comes from --llvm-bin") {
  Workbench bench("; RUN: llc -mtriple=i386 -mattr=-sse2 < %s\n" + std::string(clflush_ir));
  std::string own = bench.wrapper("", "bin/llc");
  CHECK(bench.reduce({}, {"--llvm-bin", bench.folder / "bin"})["/command/0"] == own);
  CHECK(bench.reduce({})["/command/0"] == llvm_tool("llc"));
}

TEST_CASE("an XFAIL test that only fails in the parser is called that") {
  Workbench bench("@@ -0,0 +1,4 @@\n+; RUN: llc < %s\n+; XFAIL: *\n+define void @f() { ret void "
                  "}\n+define void @f() { ret void }\n");
  for (const Invocation &run : {bench.reduce({}), Invocation({"triage", bench.input})}) {
    CHECK(run.status == 1);
    CHECK_THAT(run.errors, has_text("only fails in the parser") && has_text("redefinition"));
  }
}

TEST_CASE("clang's crash files become IR, and their script is never run") {
  Workbench bench;
  bool front_end = GENERATE(false, true);
  write_file(bench.folder / "bug.c",
             front_end ? "#pragma clang __debug parser_crash\n"
                       : "void flush(void *) __asm__(\"llvm.x86.sse2.clflush\");\nvoid f(char *p) "
                         "{ flush(p + *p); }\n");
  run({llvm_tool("clang"), "-c", "-O1", "--target=i386", "-mno-sse2",
       "-fcrash-diagnostics-dir=crash", "bug.c"},
      bench.folder.path());
  bench.input =
      fs::path(fs::directory_iterator(bench.folder / "crash")->path()).replace_extension(".sh");
  write_file(bench.input,
             "touch " + (bench.folder / "ran").string() + "\n" + read_file(bench.input));
  Invocation done = bench.reduce({});
  CHECK_FALSE(fs::exists(bench.folder / "ran"));
  if (front_end) {
    CHECK(done.status == 1);
    CHECK_THAT(done.errors, has_text("front end"));
  } else {
    CHECK(done["/instructions"] == "2");
    CHECK_THAT(bench.replay(done).err, has_text(std::string(clflush_message)));
  }
}

TEST_CASE("--test runs an llvm-reduce script") {
  Workbench bench;
  fs::path script = write_script(bench.folder / "test.sh", R"(grep -q "$1" "$2")");
  CHECK(bench.reduce({}, {"--test", script, "--test-arg", "= add"})["/instructions"] == "2");
  CHECK(bench.reduce({}, {"--test", script, "--test-arg", "= mul"}).status == 1);
}

TEST_CASE("an input that fails only sometimes is reduced and reported as flaky") {
  Workbench bench;
  std::string turn = bench.folder / "turn";
  if (GENERATE(false, true))
    write_file(turn, "");
  Invocation run = bench.reduce(without_sse2(bench.wrapper(fmt::format(
                                    "if [ -e {0} ]; then rm {0}; exit 0; fi; : > {0}", turn))),
                                {"-j", "1"});
  CHECK(run["/flaky"] == "true");
  CHECK(run["/instructions"] == "2");
  CHECK_THAT(run.errors, has_text("only sometimes"));
}

TEST_CASE("an interrupt leaves the best result so far, and no child") {
  Workbench bench;
  std::string pid = bench.folder / "pid";
  std::string tool =
      bench.wrapper(fmt::format("grep -q call $input || {{ echo $$ > {}; sleep 600; }}", pid));
  Ending ending = interrupt_culprit(
      Strings{"reduce", bench.input, "-o", bench.output, "-j", "1", "--"} + without_sse2(tool),
      [&] { return fs::exists(pid) && read_file(pid).ends_with('\n'); });
  CHECK(ending == Ending{Ending::How::signalled, SIGINT});
  CHECK_FALSE(is_running(std::stoi(read_file(pid))));
  CHECK_THAT(bench.result(), has_text("call void @llvm.x86.sse2.clflush") && !has_text("@sum"));
}

TEST_CASE("what cannot be reduced is refused, with the cause") {
  Workbench bench;
  auto refuses = [](const Invocation &run, int status, const std::string &cause) {
    CHECK(run.status == status);
    CHECK_THAT(run.errors, has_text(cause));
  };
  refuses(bench.reduce({llvm_tool("llc"), "-mtriple=x86_64", "@@"}), 1, "does not fail");
  refuses(bench.reduce({llvm_tool("llc"), "-no-such-flag", "@@"}), 2, "whatever its input");
  refuses(bench.reduce({llvm_tool("llc")}), 2, "has no @@");
  refuses(bench.reduce({"no-such-tool", "@@"}), 2, "is missing");
  write_file(bench.input, "not IR\n");
  refuses(bench.reduce(without_sse2()), 2, "cannot parse");
  fs::resize_file(bench.input, max_input_size + 1);
  refuses(bench.reduce(without_sse2()), 2, "larger than the limit of 2 GiB");
  CHECK_FALSE(fs::exists(bench.output));
  bench.output = bench.input;
  refuses(bench.reduce(without_sse2()), 2, "is the input itself");
}
