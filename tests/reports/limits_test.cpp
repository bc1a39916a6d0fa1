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

TEST_CASE("a test outside the repository is refused in every form") {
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

TEST_CASE("a line may be as long as the limit and no longer") {
  std::string line(limits::line_length, 'x');
  CHECK(reports::read_report(line + "\nLLVM ERROR: late\n").failures.size() == 1);
  check_refused(line + "x\n", "limit of 16 MiB");
  check_refused(repeated(std::string(4096, 'x') + "\n", 4097), "limit of 16 MiB");
  check_refused("<testcase name=\"a\">\n" + repeated(std::string(1023, 'x') + "\n", 16384),
                "limit of 16 MiB");
}

TEST_CASE("there may be as many failures as the limit and no more") {
  std::string text = "Failed Tests (1):\n";
  for (size_t i = 0; i < limits::failures; ++i)
    text += fmt::format("  LLVM :: {}.ll\n", i);
  CHECK(reports::read_report(text).failures.size() == limits::failures);
  check_refused(text + "  LLVM :: more.ll\n", "limit of 10000 failures");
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
