#include "reports/damage.hpp"
#include "reports/facts.hpp"
#include "reports/fixture.hpp"
#include "reports/limits.hpp"
#include "support/catch.hpp"
#include "support/tools.hpp"

namespace culprit::testing {
namespace {

namespace limits = reports::limits;

void check_refused(const std::string &text, const std::string &cause) {
  std::string error = error_of([&] { reports::read_report(text); });
  INFO("expected: " << cause << "\ngot: " << error);
  CHECK(contains(error, cause));
}

std::string repeated(const std::string &text, size_t count) {
  std::string result;
  for (; count > 0; --count)
    result += text;
  return result;
}

} // namespace

TEST_CASE("a report whose only test is outside the repository is refused in every form") {
  std::string path = GENERATE(as<std::string>(), "../x.ll", "CodeGen/../../x.ll", "/etc/x.ll",
                              "C:/x/y.ll", R"(CodeGen\..\..\x.ll)");
  for (const std::string &text : {
           "FAIL: LLVM :: " + path + " (1 of 1)\n",
           "******************** TEST 'LLVM :: " + path + "' FAILED ********************\n",
           "Failed Tests (1):\n  LLVM :: " + path + "\n",
           "<summary>LLVM." + path + "</summary>\n",
           R"({"tests": [{"code": "FAIL", "name": "LLVM :: )" + replace_all(path, "\\", "\\\\") +
               "\"}]}",
           R"(<testcase classname="LLVM.)" + path + R"(" name="a.ll"><failure/></testcase>)",
       })
    check_refused(text, "outside the repository");
}

TEST_CASE("dots within a name do not leave the repository") {
  CHECK(reports::read_report("FAIL: LLVM :: a..b/c...ll (1 of 1)\n").failures.at(0).test ==
        "a..b/c...ll");
}

TEST_CASE("a file over the size limit is refused before it is read") {
  TempDir dir;
  write_file(dir / "log", "");
  fs::resize_file(dir / "log", limits::size + 1);
  CHECK(contains(error_of([&] { reports::read_report_file(dir / "log"); }), "limit of 2 GiB"));
}

TEST_CASE("a folder and a missing file are named") {
  TempDir dir;
  CHECK(contains(error_of([&] { reports::read_report_file(dir.path()); }), "it is a folder"));
  CHECK(contains(error_of([&] { reports::read_report_file(dir / "gone"); }), "gone: No such file"));
}

TEST_CASE("a line over the limit is refused where the report shows no failure") {
  std::string line(limits::line_length, 'x');
  CHECK(reports::read_report(line + "\nLLVM ERROR: late\n").failures.size() == 1);
  check_refused(line + "x\n", "limit of 16 MiB");
  check_refused(repeated(std::string(4096, 'x') + "\n", 4097), "limit of 16 MiB");
  check_refused("<testcase name=\"a\">\n" + repeated(std::string(1023, 'x') + "\n", 16384),
                "limit of 16 MiB");
}

TEST_CASE("failures beyond the limit are counted, each once") {
  size_t more = GENERATE(0, 1, 2500);
  std::string text;
  std::string summary = "Failed Tests (1):\n";
  for (size_t i = 0; i < limits::failures + more; ++i) {
    text += fmt::format("FAIL: LLVM :: {}.ll (1 of 1)\n", i);
    summary += fmt::format("  LLVM :: {}.ll\n", i);
  }
  reports::Report report = reports::read_report(text + summary);
  REQUIRE(report.failures.size() == limits::failures);
  CHECK(report.failures.front().test == "0.ll");
  CHECK(report.more_failures == more);

  SECTION("a unit test's shard and its case are one") {
    text += "FAIL: LLVM-Unit :: IR/./IRTests/3/9 (1 of 1)\n"
            "**** TEST 'LLVM-Unit :: IR/./IRTests/3/9' FAILED ****\n"
            "Script:\n--\n/b/IRTests --gtest_filter=A.B\n--\n";
    summary += "  LLVM-Unit :: IR/./IRTests/A/B\n";
    CHECK(reports::read_report(text + summary).more_failures == more + 1);
  }
  SECTION("a fault of the machine is kept, however late") {
    report = reports::read_report(text + summary + "tar: No space left on device\n");
    REQUIRE(report.failures.size() == limits::failures);
    CHECK(report.failures.back().failure.kind == Kind::infrastructure);
    CHECK(report.more_failures == more + 1);
  }
}

TEST_CASE("a test outside the repository loses its name, and costs the others nothing") {
  reports::Report report =
      reports::read_report("XPASS: LLVM :: ../a.ll (1 of 2)\nFAIL: LLVM :: b.ll (2 of 2)\n"
                           "Unexpectedly Passed Tests (1):\n  LLVM :: ../a.ll\n");
  REQUIRE(report.failures.size() == 2);
  CHECK(report.failures[0].test == "b.ll");
  CHECK(report.failures[1].test.empty());
  CHECK(report.failures[1].suite == "LLVM");
  CHECK(report.failures[1].failure.kind == Kind::xpass);
}

TEST_CASE("a test that cannot be read costs the others nothing") {
  auto tests_in = [](const std::string &text) {
    Strings tests;
    for (const reports::ReportedFailure &found : reports::read_report(text).failures)
      tests.push_back(found.test);
    return tests;
  };
  Strings all{"x/a.ll", "x/b.ll", "x/c.ll"};
  CHECK(tests_in("FAIL: LLVM :: x/a.ll\nFAIL: LLVM :: x/b.ll\n" +
                 std::string(limits::line_length + 9, 'x') + "\nFAIL: LLVM :: x/c.ll\n") == all);

  std::string json = R"({"tests": [{"code": "FAIL", "name": "LLVM :: x/a.ll"},)"
                     R"({"code": "FAIL", "name": "LLVM :: x/b.ll", "output": "\q"},)"
                     R"({"code": "FAIL", "name": "LLVM :: x/c.ll"}]})";
  CHECK(tests_in(json) == all);
  CHECK(tests_in(replace_all(json, "{", "\n{\n")) == all);

  auto element = [](const std::string &name, const std::string &output) {
    return fmt::format("<testcase classname=\"LLVM.x\" name=\"{}\">\n"
                       "<failure><![CDATA[{}]]></failure>\n</testcase>\n",
                       name, output);
  };
  CHECK(tests_in(element("a.ll", "") +
                 element("b.ll", repeated(std::string(1023, 'x') + "\n", 16400)) +
                 element("c.ll", "")) == all);
}

TEST_CASE("a file of results in one line that is too long is refused") {
  check_refused(R"({"tests": [{"code": "FAIL", "name": "LLVM :: a.ll"}, ")" +
                    std::string(limits::line_length, 'x'),
                "limit of 16 MiB");
}

TEST_CASE("deep or broken JSON is refused") {
  check_refused("{\"tests\": " + std::string(1000, '['), "limit of 64 levels");
  check_refused("{\"tests\": [oops]}\n", "looks like lit's JSON");
}

TEST_CASE("a brace in a log does not make it JSON") {
  CHECK(reports::read_report("{\nLLVM ERROR: after a brace\n").failures.size() == 1);
}

TEST_CASE("quotation may have any depth") {
  CHECK(reports::read_report(repeated("> ", 100'000) + "LLVM ERROR: deep\n").failures.size() == 1);
}

TEST_CASE("gzip") {
  Fixture crash = fixture("lit/internal-crash");
  std::string packed = gzipped(crash.text);
  SECTION("that expands without end is refused") {
    std::string member = gzipped(repeated(std::string(63, ' ') + " ", 16383) + "\n");
    check_refused(repeated(member, 4096), "limit of 500 times");
    check_refused(gzipped(repeated(member, 4096)), "limit of 500 times");
  }
  SECTION("may be nested up to the limit") {
    std::string thrice = gzipped(gzipped(packed));
    CHECK(describe(reports::read_report(thrice)) == crash.expected);
    check_refused(gzipped(thrice), "limit of 3 layers");
  }
  SECTION("may have several members, and padding") {
    size_t middle = crash.text.find("Cannot select");
    CHECK(describe(reports::read_report(gzipped(crash.text.substr(0, middle)) +
                                        gzipped(crash.text.substr(middle)) +
                                        std::string(512, '\0'))) == crash.expected);
  }
  SECTION("that stops early is a cut log") {
    CHECK(describe(reports::read_report(packed.substr(0, packed.size() - 20))) == crash.expected);
  }
  SECTION("that is damaged is refused") {
    packed[packed.size() - 6] ^= 1;
    check_refused(packed, "gzip data is damaged");
  }
}

} // namespace culprit::testing
