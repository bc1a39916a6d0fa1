// What `culprit reduce` may and may not do to files, and the lit tests that it writes.
#include "workbench.hpp"

using namespace culprit;
using namespace culprit::testing;

namespace {

/// llc 19 cannot select this for X86, and llc 22 can.
constexpr std::string_view canonicalize_ir = R"(target triple = "x86_64-unknown-linux-gnu"
define i64 @other(i64 %a) {
  %b = mul i64 %a, %a
  ret i64 %b
}
define double @settle(double %a, double %b) {
  %c = fmul double %a, %b
  %d = call double @llvm.canonicalize.f64(double %c)
  ret double %d
}
declare double @llvm.canonicalize.f64(double)
)";

ProcessResult in_shell(const Workbench &bench, const std::string &line) {
  return run({"sh", "-c", replace_all(line, "CULPRIT", CULPRIT_PROGRAM)}, bench.folder.path());
}

} // namespace

TEST_CASE("a command's own outputs never reach the user's files") {
  Workbench bench;
  write_file(bench.folder / "keep.s", "kept");
  Strings command =
      Strings{llvm_tool("llc"), "-mtriple=i386", "-mattr=-sse2", bench.input} +
      GENERATE_REF(Strings{"-o", bench.input}, Strings{"-o=" + (bench.folder / "keep.s").string()},
                   Strings{"-pass-remarks-output", bench.folder / "keep.s"});
  Invocation done = bench.reduce(command);
  CHECK(done["/instructions"] == "2");
  CHECK_THAT(bench.replay(done).err, has_text(std::string(clflush_message)));
  CHECK(read_file(bench.input) == clflush_ir);
  CHECK(read_file(bench.folder / "keep.s") == "kept");
}

TEST_CASE("nor do those of a compiler, whatever wraps it") {
  Workbench bench(
      "void flush(void *p) __asm(\"llvm.x86.sse2.clflush\");\nvoid f(char *p) { flush(p); }\n",
      ".c");
  write_file(bench.folder / "keep", "kept");
  auto [wrapper, flags] = GENERATE(table<std::string, std::string>({{"", "-okeep"},
                                                                    {"", "-Wp,-MMD,keep"},
                                                                    {"timeout 60", "-MD -MF keep"},
                                                                    {"env A=1 nice", "-okeep"}}));
  ProcessResult done =
      in_shell(bench, fmt::format("CULPRIT reduce {} -o small.c -- {} {} -m32 -mno-sse2 -c {} @@",
                                  bench.input.string(), wrapper, llvm_tool("clang"), flags));
  CHECK_THAT(done.out, has_text("clflush"));
  CHECK(read_file(bench.folder / "keep") == "kept");
}

TEST_CASE("the output never replaces a script, or the source of clang's crash") {
  Workbench bench;
  const std::string script = "clang -cc1 -emit-obj -x c a.c\n";
  write_script(bench.folder / "a.sh", script);
  write_file(bench.folder / "a.c", "int a;\n");
  ProcessResult done =
      in_shell(bench, GENERATE("CULPRIT reduce a.sh -o a.c", "CULPRIT reduce a.c -o a.sh",
                               "CULPRIT reduce in.ll -o a.sh --test ./a.sh"));
  CHECK(done.ending.code == 2);
  CHECK_THAT(done.err, has_text("never changed"));
  CHECK(read_file(bench.folder / "a.c") == "int a;\n");
  CHECK_THAT(read_file(bench.folder / "a.sh"), has_text(script));
}

TEST_CASE("an excerpt that clang only rejects is no crash, and neither is IR that it cannot read") {
  Workbench bench;
  write_file(bench.folder / "issue.md",
             "`clang -O2 a.c` crashes on:\n```c\nint f() { return absent; }\n```\n");
  write_file(bench.folder / "broken.ll", "define void @f() {\n  ret i32\n}\n");
  CHECK_THAT(in_shell(bench, "CULPRIT reduce issue.md -o small.c").err, has_text("does not crash"));
  CHECK_THAT(
      in_shell(bench, "CULPRIT reduce broken.ll -o small.ll -- " + llvm_tool("clang") + " -c @@")
          .err,
      has_text("cannot parse"));
  CHECK_FALSE(fs::exists(bench.folder / "small.c"));
  CHECK_FALSE(fs::exists(bench.folder / "small.ll"));
}

TEST_CASE("the input comes from standard input and the result goes to standard output") {
  Workbench bench;
  ProcessResult done = in_shell(bench, "CULPRIT reduce - -o - -- " + llvm_tool("llc") +
                                           " -mtriple=i386 -mattr=-sse2 @@ < in.ll");
  CHECK(done.out.starts_with("define void @f(ptr %a) {\n  call void @llvm.x86.sse2.clflush"));
  CHECK_THAT(done.err, has_text("2 instructions"));
  CHECK_FALSE(fs::exists(bench.folder / "-"));
}

TEST_CASE("input that the verifier rejects is refused, whichever way the tool says so") {
  Workbench bench(
      "define i32 @f(i32 %a) {\n  %b = add i32 %c, 1\n  %c = mul i32 %a, 3\n  ret i32 %b\n}\n");
  Invocation done =
      bench.reduce({GENERATE(release_tool(14, "llc"), release_tool(19, "llc"), llvm_tool("opt")),
                    "@@", "-o", "/dev/null"});
  CHECK(done.status == 2);
  CHECK_THAT(done.errors, has_text("not valid IR"));
  CHECK_FALSE(fs::exists(bench.output));
}

TEST_CASE("a script gets bitcode with its summary, and one that ignores its file is refused") {
  Workbench bench(clflush_ir, ".bc");
  output_of({llvm_tool("opt"), "-mtriple=i386", "-module-summary", bench.input, "-o",
             bench.folder / "summary.bc"});
  bench.input = bench.folder / "summary.bc";
  fs::path script = write_script(
      bench.folder / "test.sh",
      fmt::format("{} -dump $1 | grep -q GLOBALVAL_SUMMARY && {} $1 -o - | grep -q 'call.*clflush'",
                  llvm_tool("llvm-bcanalyzer"), llvm_tool("llvm-dis")));
  Invocation done = bench.reduce({}, {"--test", script});
  CHECK(done["/instructions"] == "2");
  CHECK(done["/bytes"] == std::to_string(fs::file_size(bench.output)));
  CHECK(run({script, bench.output}).ending.succeeded());
  CHECK_THAT(bench.reduce({}, {"--test", write_script(script, "true")}).errors,
             has_text("even an empty file"));
}

TEST_CASE("numbered globals of an old release go, and a vector becomes a scalar") {
  Workbench old("@0 = global i32 0\n@1 = global i32 1\n@2 = global i32 2\n@3 = global i64 udiv "
                "(i64 ptrtoint (i32* @2 to i64), i64 3)\n");
  old.reduce({release_tool(14, "llc"), "@@"});
  CHECK(lines_of(old.result()).size() == 2);
  Workbench wide("define <16 x float> @f(<16 x float> %a) {\n  %b = call <16 x float> "
                 "@llvm.exp.v16f32(<16 x float> %a)\n  ret <16 x float> %b\n}\n");
  wide.reduce({llvm_tool("llc"), "-mtriple=nvptx64", "@@"});
  CHECK_THAT(wide.result(), has_text("call float @llvm.exp.f32(float"));
}

TEST_CASE("with a good tool, --lit writes checks that lit fails now and passes after the fix") {
  Workbench bench(canonicalize_ir);
  REQUIRE(
      bench.reduce({release_tool(19, "llc"), "-O1", "@@"}, {"--lit", "--good", llvm_tool("llc")})
          .status == 0);
  CHECK(bench.result().starts_with("; RUN: llc -mtriple=x86_64 < %s | FileCheck %s\n"));
  CHECK_THAT(bench.result(), has_text("; CHECK-LABEL: f:") && has_text("entry:\n  %call = ") &&
                                 !has_text("target triple"));
  CHECK(bench.lit_code(release_tool(19, "")) == "FAIL");
  CHECK(bench.lit_code(CULPRIT_LLVM_BIN) == "PASS");
}

TEST_CASE("the checks come from the update script of the tree that the good tool was built from") {
  Workbench bench(canonicalize_ir);
  std::string good = bench.wrapper("", "build/bin/llc");
  write_file(bench.folder / "build/CMakeCache.txt",
             "LLVM_SOURCE_DIR:STATIC=" + (bench.folder / "llvm").string() + "\n");
  auto [check, is_right] =
      GENERATE(table<std::string, bool>({{"retq", true}, {"no such text", false}}));
  write_file(
      bench.folder / "llvm/utils/update_llc_test_checks.py",
      fmt::format("import sys\nassert sys.argv[1:3] == ['--llc-binary', '{}']\nopen(sys.argv[3], "
                  "'a').write('; NOTE: generated\\n; CHECK: {}\\n')\n",
                  good, check));
  bench.reduce({release_tool(19, "llc"), "@@"}, {"--lit", "--good", good});
  CHECK(contains(bench.result(), "NOTE: generated") == is_right);
  CHECK(bench.lit_code(CULPRIT_LLVM_BIN) == "PASS");
}

TEST_CASE("the test of a mismatch tells the two tools apart, and without a good tool a note says "
          "why it stays") {
  Workbench bench("; RUN: llc -mtriple=x86_64 < %s | FileCheck %s\n; CHECK: popcnt\ndefine i32 "
                  "@bits(i32 %a, ptr %p) {\n  store i32 1, ptr %p\n"
                  "  %b = call i32 @llvm.ctpop.i32(i32 %a)\n  ret i32 %b\n}\n");
  CHECK_THAT(bench.reduce({})["/notes/0"], has_text("give --good"));
  bench.reduce({}, {"--lit", "--good", bench.wrapper("set -- \"$@\" -mattr=+popcnt", "good/llc")});
  CHECK_THAT(bench.result(), !has_text("store"));
  CHECK(bench.lit_code(CULPRIT_LLVM_BIN) == "FAIL");
  CHECK(bench.lit_code(bench.folder / "good") == "PASS");
}
