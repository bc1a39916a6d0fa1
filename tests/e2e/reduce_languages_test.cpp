// `culprit reduce` on MIR, on C, and on programs that are miscompiled.
#include "workbench.hpp"

using namespace culprit;
using namespace culprit::testing;

namespace {

constexpr std::string_view settle_c = R"(#include "scale.h"
struct pair { int first, second; };
static int larger(struct pair p) { return p.first > p.second ? p.first : p.second; }
double settle(double *v, long n, struct pair p) {
  double sum = larger(p);
  for (long i = 0; i < n; ++i)
    sum = v[i] < 0 ? sum * SCALE : sum + v[i];
  return __builtin_canonicalize(sum / 3);
}
)";

struct SourceBench : Workbench {
  SourceBench() : Workbench(settle_c, ".c") {
    write_file(folder / "scale.h", "#include <stdio.h>\n#define SCALE 2.5\n");
  }
};

/// MIR with its IR, a loop and debug locations, as llc prints it before the legalizer.
std::string settle_mir() {
  SourceBench bench;
  output_of({llvm_tool("clang"), "-O1", "-g", "-ffp-contract=off", "-S", "-emit-llvm", "in.c"},
            bench.folder.path());
  return output_of({llvm_tool("llc"), "-global-isel", "-stop-before=legalizer", "in.ll", "-o", "-"},
                   bench.folder.path()) +
         "\n";
}

/// One of the benchmark's miscompiles, with a `main`, as clang 14 gives it to the optimizer.
std::string program_ir(const std::string &name) {
  Workbench bench(read_file(source_path("tests/bench/corpus/miscompiles/" + name + ".c")) +
                      "int printf(const char *, ...);\nint main(void) { printf(\"%d\\n\", 10 * "
                      "miscompiled()); }\n",
                  ".c");
  return output_of({release_tool(14, "clang"), "-O2", "-Xclang", "-disable-llvm-passes", "-S",
                    "-emit-llvm", bench.input, "-o", "-"});
}

} // namespace

TEST_CASE("MIR comes down to the failing instruction, and keeps its stage and properties") {
  Workbench bench(settle_mir(), ".mir");
  Strings command{llvm_tool("llc"),          "-mtriple=x86_64",       "-O1", "-global-isel",
                  "-start-before=legalizer", "-stop-after=legalizer", "@@"};
  Invocation done = bench.reduce(command, {"--lit"});
  CHECK(done["/instructions"] == "3");
  CHECK_THAT(bench.result(), has_text("# RUN: llc -mtriple=x86_64 -global-isel "
                                      "-start-before=legalizer -stop-after=legalizer %s") &&
                                 has_text("tracksRegLiveness: true") &&
                                 has_text("G_FCANONICALIZE") && !has_text("define"));
  output_of({llvm_tool("llc"), "-mtriple=x86_64", "-run-pass=none", "-verify-machineinstrs",
             bench.output, "-o", "/dev/null"});
  CHECK(bench.lit_code(CULPRIT_LLVM_BIN) == "FAIL");

  bench.output = bench.folder / "out.ll";
  Invocation misnamed = bench.reduce(command);
  CHECK_THAT(misnamed.errors, has_text("end the output's name in .mir"));
  CHECK_FALSE(fs::exists(bench.output));
}

TEST_CASE("a mismatch in MIR keeps only its function, and with a good tool only the difference") {
  std::string test = "# RUN: llc -mtriple=aarch64 -run-pass=legalizer %s -o - | FileCheck %s\n";
  for (std::string_view name : {"first", "second"})
    test += fmt::format("---\nname: {0}\ntracksRegLiveness: true\nbody: |\n  bb.0:\n"
                        "    liveins: $w0\n    ; CHECK-LABEL: name: {0}\n    ; CHECK: {1}\n"
                        "    %0:_(s32) = COPY $w0\n    %1:_(s32) = G_MUL %0, %0\n"
                        "    %2:_(s32) = G_ABS %1\n    $w0 = COPY %2\n"
                        "    RET_ReallyLR implicit $w0\n...\n",
                        name, name == "first" ? "G_MUL" : "G_ABS");
  Workbench bench(test, ".mir");
  bench.reduce({});
  CHECK_THAT(bench.result(), has_text("name: second") && !has_text("first"));
  CHECK(bench.lit_code(CULPRIT_LLVM_BIN) == "FAIL");
  bench.reduce({}, {"--lit", "--good", bench.wrapper("set -- \"$@\" -mattr=+cssc", "good/llc")});
  CHECK_THAT(bench.result(), !has_text("G_MUL %"));
  CHECK(bench.lit_code(CULPRIT_LLVM_BIN) == "FAIL");
  CHECK(bench.lit_code(bench.folder / "good") == "PASS");
}

TEST_CASE("C is preprocessed and reduced to valid source, or to IR, and nothing is left behind") {
  SourceBench bench;
  fs::create_directory(bench.folder / "temp");
  auto reduce = [&](const std::string &output, const std::string &clang) {
    return run({"env", "TMPDIR=" + (bench.folder / "temp").string(), CULPRIT_PROGRAM, "reduce",
                "in.c", "-o", output, "--", clang, "-O1", "-MD", "-c", "in.c"},
               bench.folder.path());
  };
  CHECK(reduce("out.c", llvm_tool("clang")).ending.code == 1);
  REQUIRE(reduce("out.c", release_tool(14, "clang")).ending.succeeded());
  CHECK(bench.result().size() < 80);
  CHECK_THAT(bench.result(), has_text("__builtin_canonicalize"));
  output_of({llvm_tool("clang"), "-fsyntax-only", bench.output});
  CHECK_THAT(reduce("out.ll", release_tool(14, "clang")).out,
             has_text("2 instructions") && has_text(release_tool(14, "llc")));
  CHECK(fs::is_empty(bench.folder / "temp"));
  CHECK(std::distance(fs::directory_iterator(bench.folder.path()), {}) == 5);
}

TEST_CASE("C-Vise goes on where cutting by brackets ends, and a note says if it is missing") {
  // Only a parser can put a type in the place of its typedef.
  std::string source = "typedef long word;\n";
  for (char name = 'a'; name <= 'k'; ++name)
    source += fmt::format("word {} = 1;\n", name);
  Workbench bench(source, ".c");
  fs::path script = write_script(bench.folder / "test.sh",
                                 "PATH=/usr/bin:/bin\n[ $(tr -cd = < in.c | wc -c) = 11 ] && " +
                                     llvm_tool("clang") +
                                     " -fsyntax-only -Werror -Xclang -ast-dump in.c > ast && "
                                     "[ $(grep -c \"VarDecl.*'long'\" ast) = 11 ]");
  auto reduce_with_path = [&](const std::string &path) {
    return run({"env", "PATH=" + path, CULPRIT_PROGRAM, "reduce", bench.input, "-o", bench.output,
                "--test", script});
  };
  CHECK_THAT(reduce_with_path("/nonexistent").err, has_text("C-Vise is not installed"));
  CHECK_THAT(bench.result(), has_text("typedef"));

  // All of C-Vise's passes take minutes, so it is given only the one that is needed.
  write_file(bench.folder / "passes.json",
             R"({"first": [], "last": [], "main": [)"
             R"({"pass": "clang", "arg": "replace-simple-typedef", "c": true}]})");
  write_script(bench.folder / "bin/cvise", fmt::format("exec /usr/bin/cvise --pass-group-file {} "
                                                       "\"$@\"",
                                                       (bench.folder / "passes.json").string()));
  CHECK_THAT(reduce_with_path((bench.folder / "bin").string() + ":/usr/bin:/bin").err,
             !has_text("may not be minimal"));
  CHECK_THAT(bench.result(), !has_text("typedef"));
}

TEST_CASE("a miscompile comes down to a few instructions and the guilty pass") {
  Workbench bench(program_ir("tagged_index"));
  Invocation done = bench.reduce({release_tool(16, "opt"), "-O2", "@@"}, {"--wrong-code", "--lit"});
  CHECK(done["/pass"] == "instcombine");
  CHECK(done.list("/command") == Strings{release_tool(16, "opt"), "-passes=instcombine", "@@"});
  CHECK(std::stoi(done["/instructions"]) <= 12);
  CHECK(bench.lit_code(release_tool(16, "")) == "FAIL");
  CHECK(bench.lit_code(CULPRIT_LLVM_BIN) == "PASS");

  Invocation search({"bisect", "--toolchains", release_tool(19, "") + "," + release_tool(16, ""),
                     "--input", bench.input, "--wrong-code", "--", "opt", "-O2", "@@"});
  CHECK(search["/verdict"] == "regression");
  CHECK(search["/culprit"] == release_tool(16, ""));
}

TEST_CASE("llc's miscompile is linked and run") {
  Workbench bench(program_ir("freight"));
  Invocation done = bench.reduce({release_tool(19, "llc"), "-O2", "@@"},
                                 {"--wrong-code", "--good", llvm_tool("llc")});
  CHECK_THAT(done["/pass"], has_text("Instruction Selection"));
  CHECK_THAT(bench.result(), has_text("fmul x86_fp80") && !has_text("printf"));
  CHECK_THAT(bench.reduce({llvm_tool("llc"), "-O2", "@@"}, {"--wrong-code"}).errors,
             has_text("does not fail"));
}

TEST_CASE("a difference that undefined behaviour makes is not wrong code") {
  Workbench bench("@big = global i32 2147483647\ndefine i32 @main() {\n  %a = load i32, ptr @big\n "
                  " %b = add nsw i32 %a, 1\n"
                  "  %c = icmp sgt i32 %b, %a\n  %d = zext i1 %c to i32\n  ret i32 %d\n}\n");
  for (const Invocation &done :
       {bench.reduce({llvm_tool("opt"), "-O2", "@@"}, {"--wrong-code"}),
        Invocation({"bisect", "--toolchains", release_tool(19, "") + "," + CULPRIT_LLVM_BIN,
                    "--input", bench.input, "--wrong-code", "--", "opt", "-O2", "@@"})}) {
    CHECK(done.status == 1);
    CHECK_THAT(done.errors, has_text("exits with poison"));
  }
}

TEST_CASE("llubi judges what the interpreter cannot run") {
  Workbench bench(
      "declare i32 @getpid()\ndefine i32 @main() {\n  call i32 @getpid()\n  ret i32 0\n}\n");
  write_script(bench.folder / "bin/llubi",
               "echo 'Immediate UB detected: Division by zero.' >&2; exit 1");
  fs::create_symlink(llvm_tool("opt"), bench.folder / "bin/opt");
  ProcessResult done =
      run({"env", "PATH=" + (bench.folder / "bin").string(), CULPRIT_PROGRAM, "reduce", bench.input,
           "-o", bench.output, "--wrong-code", "--", "opt", "-O2", "@@"});
  CHECK_THAT(done.err, has_text("llubi finds undefined behaviour"));
}
