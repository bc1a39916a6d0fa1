#include "support/catch.hpp"
#include "support/project.hpp"
#include "triage/track_record.hpp"

using namespace culprit;
using namespace culprit::triage;
using culprit::testing::Files;
using culprit::testing::Project;

namespace {

/// Makes a commit and a build for each letter: `.` passes, `F` fails as reported, `o` otherwise.
/// A commit changes a file of its own, and those in `changes` under its index.
std::optional<Diagnosis> verdict_on(std::string_view builds,
                                    const std::map<size_t, Files> &changes = {}) {
  Project project;
  TrackRecord record{"x86", {.suite = "LLVM", .test = "CodeGen/X86/flush.ll"}};
  for (size_t i = 0; i < builds.size(); ++i) {
    Files files = changes.contains(i) ? changes.at(i) : Files();
    files[fmt::format("lib/{}.cpp", i)] = "";
    using enum PastResult::Kind;
    const std::map<char, PastResult::Kind> kinds{{'.', passed}, {'F', same_failure}, {'o', other}};
    record.results.push_back({kinds.at(builds[i]), project.commit(files)});
  }
  return comes_and_goes(record, bisect::Repository(project.path()));
}

} // namespace

TEST_CASE("a failure that has come and gone twice across unrelated commits is flaky") {
  Diagnosis found = verdict_on(".F.FF.F").value();
  CHECK(found.finding.verdict == bisect::Verdict::flaky);
  CHECK(found.finding.culprit.empty());
  CHECK_THAT(found.finding.reason, has_text("4 of 7 builds"));
}

TEST_CASE("history calls nothing flaky that a commit could explain") {
  const Files bug{{"lib/ISel.cpp", "bug"}};
  const Files fix{{"lib/ISel.cpp", "fix"}};
  const Files new_test{{Project::test_path, "; RUN: true\n"}};
  CHECK_FALSE(verdict_on(".F..F"));
  CHECK_FALSE(verdict_on(".o.o.F"));
  CHECK_FALSE(verdict_on(".F.F.FFF"));
  CHECK_FALSE(verdict_on(".FFF.FFF.F"));
  CHECK_FALSE(verdict_on(".F.F.F", {{1, bug}, {2, fix}}));
  CHECK_FALSE(verdict_on(".F.F.F", {{5, new_test}}));
  CHECK_FALSE(verdict_on(".F.F...F", {{5, new_test}}));
}

TEST_CASE("a test's file is known in every kind of suite") {
  auto [suite, test, path, is_its] = GENERATE(table<std::string, std::string, std::string, bool>({
      {"LLVM", "Other/a.ll", "llvm/test/Other/a.ll", true},
      {"LLVM", "Other/a.ll", "llvm/test/Another/a.ll", false},
      {"LLVM-Unit", "IR/./IRTests/Use/Sort", "llvm/unittests/IR/UseTest.cpp", true},
      {"LLVM-Unit", "IR/./IRTests/Use/Sort", "llvm/unittests/ADT/MapTest.cpp", false},
      {"lldb-unit", "Host/./HostTests/Pipe/Read", "lldb/unittests/Host/PipeTest.cpp", true},
      {"Scudo-Unit", "./ScudoUnitTest/A/B", "compiler-rt/lib/scudo/tests/a_test.cpp", true},
  }));
  CHECK(is_file_of_test(path, {suite, test}) == is_its);
}
