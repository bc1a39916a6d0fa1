#include "culprit/core/lit.hpp"
#include "culprit/core/pattern.hpp"
#include "support/catch.hpp"
#include "support/inputs.hpp"
#include "support/tools.hpp"

using namespace culprit;
using namespace culprit::testing;

namespace {

lit::Replay replay_file(const fs::path &file) {
  auto test = lit::parse(read_file(file), lit::default_allowed_tools());
  if (const auto *refusal = std::get_if<CouldNotRun>(&test))
    return {.result = *refusal};
  lit::Setting setting{.file = file,
                       .source_root = file.parent_path(),
                       .extra_features = {"present"},
                       .environment = without_symbolizer()};
  for (const std::string &tool : std::get<lit::Test>(test).tools())
    setting.tools[tool] = llvm_tool(tool);
  return lit::replay(std::get<lit::Test>(test), setting);
}

lit::Replay replay_text(const std::string &text) {
  TempDir folder;
  write_file(folder / "test.ll", text + "\n" + std::string(clflush_ir));
  return replay_file(folder / "test.ll");
}

} // namespace

TEST_CASE("a replay gives the result of the real lit") {
  // OK compiles the test, CRASH dies on it, and ERROR exits with 1.
  Strings scripts{
      "RUN: OK < %s | FileCheck %s\n; CHECK: clflush",
      "RUN: OK < %s | FileCheck %s\n; CHECK: no_such_text",
      "RUN: OK %s \\\n; RUN:   -o - \\\n; RUN: | FileCheck %s\n; CHECK: clflush",
      "RUN: OK %s -o %t.s\n; RUN: FileCheck %s < %t.s\n; CHECK: clflush",
      "RUN: OK < %S/other.txt > %t && OK < %p/other.txt >> %t && FileCheck %s --input-file %t\n; "
      "CHECK-COUNT-2: other:",
      "RUN: OK < %s > %t && OK < %S/other.txt > %t && FileCheck %s < %t\n; CHECK: clflush",
      "RUN: CRASH < %s | count 0",
      "RUN: CRASH < %s 2>&1 | FileCheck %s\n; CHECK: Cannot select",
      "RUN: not --crash CRASH < %s 2>&1 | FileCheck %s\n; CHECK: Cannot select",
      "RUN: not --crash CRASH < %s 2> %t\n; RUN: FileCheck %s < %t\n; CHECK: Cannot select",
      "RUN: not not CRASH < %s",
      "RUN: not not OK < %s",
      "RUN: not --crash ERROR < %s",
      "RUN: not --crash OK < %s",
      "RUN: not ERROR < %s",
      "RUN: not OK < %s",
      "RUN: not ERROR < %s &> %t && FileCheck %s < %t\n; CHECK: error",
      "RUN: not ERROR < %s 2>&1 > /dev/null | FileCheck %s\n; CHECK: error",
      "RUN: not ERROR < %s > /dev/null 2>&1 | count 0",
      "RUN: ERROR < %s && OK < %s",
      "RUN: ERROR < %s || OK < %s",
      "RUN: ERROR < %s; OK < %s",
      "RUN: OK < %s\n; RUN: ERROR < %s\n; RUN: OK < %s",
      "RUN: OK < %s | env FILECHECK_OPTS=--check-prefix=A FileCheck %s\n; A: clflush",
      "RUN: OK < %s | not env A=1 FileCheck %s\n; CHECK: no_such_text",
      "RUN: OK < %s | FileCheck %s '-DA=clflush (' -DB=\"%%e\"a\\x\n; CHECK: [[B]]",
      "RUN: OK < %s\n; END.\n; RUN: ERROR < %s",
      "RUN: OK < %s\r\n; RUN: OK \\\r\n; RUN: < %s\r",
      "RUN: CRASH < %s\n; XFAIL: *",
      "RUN: OK < %s\n; XFAIL: *",
      "RUN: CRASH < %s\n; XFAIL: absent, present",
      "RUN: CRASH < %s\n; XFAIL: absent",
      "RUN: OK < %s\n; REQUIRES: absent",
      "RUN: OK < %s\n; REQUIRES: present, !absent && (absent || pre{{s.*}})",
      "RUN: OK < %s\n; UNSUPPORTED: absent || \\\n; UNSUPPORTED: present",
      "RUN: ERROR < %s\n; UNSUPPORTED: absent",
  };
  // The built-in shell of lit 19 lets a crash satisfy `not`, which the tool `not` never does.
  if (!output_of({CULPRIT_LIT, "--version"}).starts_with("lit 19."))
    scripts.emplace_back("RUN: not CRASH < %s");
  TempDir suite;
  write_file(suite / "other.txt", "define void @other() {\n  ret void\n}\n");
  write_file(suite / "lit.cfg",
             "import lit.formats\nconfig.name = 'T'\nconfig.suffixes = ['.ll']\n"
             "config.test_format = lit.formats.ShTest()\nconfig.available_features = {'present'}\n"
             "config.environment['LLVM_DISABLE_SYMBOLIZATION'] = '1'\n"
             "config.environment['PATH'] = '" CULPRIT_LLVM_BIN "'\n");
  for (size_t i = 0; i < scripts.size(); ++i) {
    std::string text = replace_all(scripts[i], "OK", "llc -mtriple=i386 -mattr=+sse2");
    text = replace_all(replace_all(text, "CRASH", "llc -mtriple=i386 -mattr=-sse2"), "ERROR",
                       "llc -mtriple=nonsense");
    write_file(suite / fmt::format("{}.ll", i), "; " + text + "\n" + std::string(clflush_ir));
  }
  std::string results = run({CULPRIT_LIT, "-j1", suite.path()}).out;
  const std::array codes{"PASS", "FAIL", "XFAIL", "XPASS", "UNSUPPORTED", "not replayed"};
  std::set<std::string> seen;
  for (size_t i = 0; i < scripts.size(); ++i) {
    CAPTURE(scripts[i]);
    std::string expected;
    REQUIRE(matches(results, Pattern(fmt::format(R"((?m)^(\w+): T :: {}\.ll)", i)), &expected));
    CHECK(codes.at(static_cast<size_t>(replay_file(suite / fmt::format("{}.ll", i)).code)) ==
          expected);
    seen.insert(expected);
  }
  CHECK(seen.size() == 5);
}

TEST_CASE("a form that is not replayed is named, and is neither a pass nor a failure") {
  auto [line, named] = GENERATE(table<std::string, std::string>({
      {"RUN: llc < %s | grep x", "`grep`"},
      {"RUN: not env A=1 sh -c true", "`sh`"},
      {"RUN: /bin/llc %s", "`/bin/llc`"},
      {"RUN: %llc_dwarf %s", "`%llc_dwarf`"},
      {"RUN: llc -mtriple=%target_triple %s", "`%target_triple`"},
      {"RUN: opt -x=a%shlibext %s", "`%shlibext`"},
      {"RUN: llc %s &", "`&`"},
      {"RUN: llc $(id)", "command substitution"},
      {"RUN: llc \"-x=$(id)\"", "command substitution"},
      {"RUN: opt -exec-on-ir-change=id %s", "starts another program"},
      {"RUN: opt -lowertypetests-write-summary=%S/x %s", "outside the scratch folder"},
      {"RUN: llc 'unclosed", "unclosed"},
      {"RUN: llc %s \\", "backslash"},
      {"RUN: opt -load-pass-plugin=x.so %s", "plug-in"},
      {"RUN: llc --load x.so %s", "plug-in"},
      {"RUN: llc @%S/flags %s", "response file"},
      {"RUN: env LD_PRELOAD=x.so llc %s", "LD_PRELOAD"},
      {"RUN: llc %s -o %S/out.s", "outside the scratch folder"},
      {"RUN: llc %s --o=../out.s", "outside the scratch folder"},
      {"RUN: llc %s -pass-remarks-output %S/x", "outside the scratch folder"},
      {"RUN: llc < %s > %t/../../../x", "outside the scratch folder"},
      {"RUN: llc < %S/../elsewhere.ll", "outside the repository"},
      {"DEFINE: %{x} = llc\n; RUN: %{x}", "DEFINE"},
      {"RUN: llc %s\n; REQUIRES: a &&", "malformed"},
      {"nothing", "no RUN line"},
  }));
  lit::Replay replay = replay_text("; " + line);
  REQUIRE(std::holds_alternative<CouldNotRun>(replay.result));
  CHECK_THAT(std::get<CouldNotRun>(replay.result).reason, has_text(named));
}

TEST_CASE("a crash outranks the complaint of the FileCheck behind it") {
  lit::Replay replay =
      replay_text("; RUN: llc -mtriple=i386 -mattr=-sse2 < %s 2>&1 | FileCheck %s\n; CHECK: retl");
  const Failure &failure = std::get<Failed>(replay.result).failure;
  CHECK(failure.kind == Kind::crash);
  CHECK(failure.function == "flush");
  CHECK(replay.invocation->argv ==
        Strings{"llc", "-mtriple=i386", "-mattr=-sse2", "@@", "-o", "/dev/null"});
}

TEST_CASE("a tool that writes beside its input leaves the test's folder alone") {
  TempDir folder;
  write_file(folder / "test.ll", "; RUN: llc -mtriple=x86_64 %s\n");
  CHECK(replay_file(folder / "test.ll").code == lit::Replay::Code::pass);
  CHECK_FALSE(fs::exists(folder / "test.s"));
}

TEST_CASE("features come from the tool under test") {
  CHECK(replay_text("; RUN: llc -mtriple=x86_64 < %s\n; REQUIRES: x86-registered-target").code ==
        lit::Replay::Code::pass);
  CHECK(lit::features_of("LLVM version 9\n  Optimized build with assertions.").contains("asserts"));
  CHECK_FALSE(lit::features_of("LLVM version 9\n  Optimized build.").contains("asserts"));
}

TEST_CASE("a check belongs to the function around it, or that its label names") {
  std::string text = "; CHECK-LABEL: _b:\n; CHECK: x\ndefine void @a() {\n; CHECK: y\n}\n; CHECK: "
                     "z\ndefine void @b() {\n}\n";
  CHECK(lit::function_checked_at(text, 2) == "b");
  CHECK(lit::function_checked_at(text, 4) == "a");
  CHECK(lit::function_checked_at(text, 6) == "b");
}

TEST_CASE("a RUN line is found by its number, also in a test that is not replayed") {
  std::string text = "; RUN: llc %s \\\n; text\n; RUN: -O0 | grep a\n; RUN: %python b\n";
  CHECK(lit::run_line_at(text, 1) == "llc %s  -O0 | grep a");
  CHECK(lit::run_line_at(text, 4) == "%python b");
  CHECK(lit::run_line_at(text, 2).empty());
  CHECK(lit::run_line_at(text, 0).empty());
}
