#include "publish/audience.hpp"
#include "support/catch.hpp"
#include "triage/comment.hpp"
#include "triage/markdown.hpp"

using namespace culprit;
using namespace culprit::publish;
using bisect::Verdict;
using triage::comment;
using triage::hyperlink;
using triage::joined;
using triage::max_comment_bytes;

namespace {

/// The commit "7" is that of pull request 7, and "0" was pushed directly.
long pull_request_of(const bisect::Id &id) { return std::stol(id); }

triage::Diagnosis found(Verdict verdict, const std::string &culprit = "",
                        const std::string &related = "") {
  return {.tests = {"a.ll"},
          .finding = {.verdict = verdict, .culprit = culprit, .related = related}};
}

std::vector<long> told(const std::vector<triage::Diagnosis> &findings,
                       const std::vector<Blamed> &blamed) {
  std::vector<long> numbers;
  for (const auto &[number, message] : messages(findings, blamed, pull_request_of))
    numbers.push_back(number);
  return numbers;
}

} // namespace

TEST_CASE("the culprit's author gets the verdict, and a wrongly blamed one is cleared") {
  auto all = messages({found(Verdict::regression, "7")}, {{7}, {8}}, pull_request_of);
  REQUIRE(all.size() == 2);
  CHECK(all[7].text.starts_with("**Verdict: regression.**"));
  CHECK(all[8].text.starts_with("**Not your change.**"));
  CHECK(told({found(Verdict::regression, "0")}, {{8}}) == std::vector{8L});
  CHECK(told({found(Verdict::stale_build)}, {{8, "8"}}) == std::vector{8L});
}

TEST_CASE("nobody is told anything that is unsure") {
  CHECK(told({found(Verdict::inconclusive)}, {{8}}).empty());
  CHECK(told({found(Verdict::not_reproduced)}, {{8}}).empty());
  CHECK(told({found(Verdict::regression, "7"), found(Verdict::inconclusive)}, {{8}}) ==
        std::vector{7L});
  CHECK(told({found(Verdict::fixed)}, {{8}}).empty());
  CHECK(told({found(Verdict::flaky)}, {{8, "8"}, {8, "", {found(Verdict::inconclusive)}}}).empty());
  CHECK_FALSE(premerge_message({found(Verdict::inconclusive)}));
}

TEST_CASE("neither side of a collision is cleared, and the author of a fix is not accused") {
  CHECK(told({found(Verdict::collision, "7", "6")}, {{6}}) == std::vector{7L});
  auto all = messages({found(Verdict::fixed, "7", "9")}, {}, pull_request_of);
  REQUIRE(all.size() == 1);
  CHECK_FALSE(all[7].news);
}

TEST_CASE("a builder's own fault is spoken of only where a comment has blamed someone") {
  triage::Diagnosis fault = found(Verdict::infrastructure);
  fault.finding.failure = {.kind = Kind::infrastructure, .message = "No space left on device"};
  CHECK(told({fault}, {{8, "8"}}).empty());
  CHECK(told({fault}, {{8}}) == std::vector{8L});
  // The change itself may hang the compiler, or fill the memory.
  fault.finding.failure->message =
      GENERATE("command timed out: 1200 seconds", "out of memory allocating 8", "");
  CHECK(told({fault}, {{8}}).empty());
  CHECK_FALSE(premerge_message({fault}));
}

TEST_CASE("a pull request is cleared only of failures that have an answer") {
  std::optional<Message> cleared = premerge_message({found(Verdict::preexisting)});
  CHECK(cleared->text.starts_with("**Not your change.**"));
  std::optional<Message> mixed =
      premerge_message({found(Verdict::preexisting), found(Verdict::own_change)});
  CHECK(mixed->text.starts_with("**Verdict: own-change.**"));
  CHECK_FALSE(premerge_message({found(Verdict::flaky), found(Verdict::inconclusive)}));
  CHECK_THAT(premerge_message({found(Verdict::own_change), found(Verdict::inconclusive)})->text,
             has_text("no answer for 1 other failure"));
}

TEST_CASE("joined comments fit GitHub's limit, and a link is a link alone") {
  triage::Diagnosis one = found(Verdict::regression, "7");
  one.finding.notes.assign(20, std::string(1000, 'n'));
  CHECK(joined(Strings(5, comment(std::vector(9, one)) + std::string(2000, 'f'))).size() <
        max_comment_bytes);
  CHECK(joined({"a\xFF"}) == "a\xEF\xBF\xBD");
  CHECK(hyperlink("a", "https://ci.example/#/builders/1/builds/2") ==
        "[a](https://ci.example/#/builders/1/builds/2)");
  for (const char *url :
       {"javascript:x", "https://a/b) @all (", "https://a/<b>", "https://a@b/", ""})
    CHECK(hyperlink("a", url).empty());
}
