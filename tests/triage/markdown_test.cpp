#include "support/catch.hpp"
#include "triage/comment.hpp"
#include "triage/json.hpp"
#include "triage/markdown.hpp"

using namespace culprit;
using namespace culprit::triage;

TEST_CASE("text closes no fence, starts no markup and mentions nobody") {
  CHECK(code_block("a\n```\nb", "sh", 100) == "````sh\na\n```\nb\n````\n");
  CHECK(code_span("`a`\n# b") == "`` `a` # b ``");
  CHECK(escaped("<img> [a](b) @all\n_c_d") == "\\<img\\> \\[a\\](b) @\u200ball \\_c_d");
}

TEST_CASE("a comment stays within GitHub's limit, with its fences closed") {
  triage::Diagnosis one{.tests = {std::string(100'000, 't')}};
  one.finding.notes.assign(100, std::string(5000, '*'));
  one.finding.candidates.assign(100, std::string(5000, '`'));
  one.reproducer = triage::Reproducer{.text = std::string(1'000'000, '`')};
  std::string text = comment(std::vector(50, one));
  CHECK(text.size() <= max_comment_bytes);
  CHECK_THAT(text, has_text("did not fit"));
}

TEST_CASE("JSON stays valid whatever bytes a tool prints") {
  CHECK_THAT(to_json(reducer::Result{.signature = "caf\xC3\xA9 \xFF\xE2"}),
             has_text("\"signature\":\"caf\xC3\xA9 \uFFFD\uFFFD\","));
}
