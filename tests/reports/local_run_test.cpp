// Triage goes on only if the failure in a report admits the one that it sees here.
#include "reports/report.hpp"
#include "support/catch.hpp"
#include "support/tools.hpp"

#include "culprit/core/lit.hpp"

namespace culprit::testing {
namespace {

constexpr std::string_view module = R"(
define void @flush(ptr %p) {
  call void @llvm.x86.sse2.clflush(ptr %p)
  ret void
}
)";

std::string lit_output(const fs::path &test, bool external_shell) {
  write_file(test.parent_path() / "lit.cfg.py",
             fmt::format("import lit.formats\n"
                         "config.name = 'LLVM'\n"
                         "config.suffixes = ['.ll']\n"
                         "config.test_format = lit.formats.ShTest({})\n"
                         "config.environment['PATH'] = '{}:/usr/bin:/bin'\n"
                         "config.environment['LLVM_DISABLE_SYMBOLIZATION'] = '1'\n",
                         external_shell ? "True" : "False", CULPRIT_LLVM_BIN));
  ProcessResult lit = run({CULPRIT_LIT, "-v", test});
  return lit.out + lit.err;
}

Failure local_failure(const fs::path &test) {
  lit::Setting setting{.file = test, .source_root = test.parent_path()};
  setting.environment = without_symbolizer();
  for (const char *tool : {"llc", "opt", "FileCheck"})
    setting.tools[tool] = llvm_tool(tool);
  auto parsed = std::get<lit::Test>(lit::parse(read_file(test), lit::default_allowed_tools()));
  return lit::replay(parsed, setting).first_failure.value().failure;
}

} // namespace

TEST_CASE("lit's report of a test has the facts of a local run") {
  auto [kind, directives] = GENERATE(table<Kind, std::string>({
      {Kind::crash, "; RUN: llc -mtriple=i386 -mattr=-sse2 < %s | FileCheck %s\n; CHECK: ret"},
      {Kind::crash, "; RUN: opt -passes=trigger-verifier-error -verify-each -S %s"},
      {Kind::error, "; RUN: llc -mtriple=x86_64 < %s | FileCheck %s\n; CHECK: ret\nnonsense"},
      {Kind::mismatch,
       "; RUN: not --crash llc -mtriple=i386 -mattr=-sse2 < %s 2>&1 | FileCheck %s\n"
       "; CHECK: LLVM ERROR: another message"},
  }));
  TempDir dir;
  write_file(dir / "a.ll", directives + std::string(module));
  Failure local = local_failure(dir / "a.ll");
  CHECK(local.kind == kind);
  for (bool external_shell : {false, true}) {
    std::string output = lit_output(dir / "a.ll", external_shell);
    INFO(output);
    reports::Report report = reports::read_report(output);
    REQUIRE(report.failures.size() == 1);
    const Failure &reported = report.failures[0].failure;
    CHECK(reported.kind == local.kind);
    CHECK(reported.tool == local.tool);
    CHECK(reported.message == local.message);
    CHECK(reported.pass == local.pass);
    CHECK(Signature(reported).admits(Signature(local)));
  }
}

} // namespace culprit::testing
