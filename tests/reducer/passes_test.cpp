// Properties of the passes, on modules from llvm-stress. Our own LLVM stands in for the tool.
#include "ir/ir_reducer.hpp"
#include "ir/module.hpp"
#include "language.hpp"
#include "support/catch.hpp"
#include "support/tools.hpp"
#include "text/passes.hpp"
#include "text/text_reducer.hpp"

#include <rapidcheck.h>

using namespace culprit;
using namespace culprit::reducer;
using namespace culprit::testing;

namespace {

/// llvm-stress makes one function and nothing else, so a second module brings all the rest.
std::string stress_module(int seed) {
  std::string text =
      output_of({llvm_tool("llvm-stress"), "-size=40", fmt::format("-seed={}", seed)});
  text =
      read_file(source_path("tests/fixtures/every_entity.ll")) + text.substr(text.find("define"));
  return *to_text(*to_bitcode(text));
}

bool is_valid(const std::string &text) {
  std::optional<std::string> bitcode = to_bitcode(text);
  return bitcode && to_text(*bitcode);
}

Range some_of(size_t count) {
  size_t begin = *rc::gen::resize(100, rc::gen::inRange<size_t>(0, count));
  return {begin, *rc::gen::resize(100, rc::gen::inRange(begin + 1, count + 1))};
}

/// Fails while the text is valid and holds a word.
class NeedsWord : public Judge {
public:
  explicit NeedsWord(std::string word) : word_(std::move(word)) {}
  Answer judge(size_t /*slot*/, const std::string &text, const Stop * /*stop*/) override {
    return {contains(text, word_) && is_valid(text)};
  }

private:
  std::string word_;
};

const Strings &modules() {
  static const Strings texts = [] {
    Strings result;
    for (int seed = 1; seed <= 8; ++seed)
      result.push_back(stress_module(seed));
    return result;
  }();
  return texts;
}

} // namespace

TEST_CASE("every pass over IR yields valid IR, whichever of its items are cut") {
  const IrPass &pass =
      *GENERATE(Catch::Generators::map([](size_t i) { return &ir_passes()[i]; },
                                       Catch::Generators::range(size_t{0}, ir_passes().size())));
  CAPTURE(pass.name);
  // Early returns wait for a small module.
  std::string small = read_file(source_path("tests/fixtures/every_entity.ll"));
  CHECK(rc::check([&] {
    ParsedModule module(pass.alternatives ? small : *rc::gen::elementOf(modules()));
    size_t count = count_items(module, pass, {});
    RC_PRE(count > 0U);
    std::optional<std::string> text = cut_items(module, pass, some_of(count), {}, nullptr);
    RC_ASSERT(text.has_value());
    RC_ASSERT(is_valid(*text));
  }));
}

TEST_CASE("the text reducer's cuts of instructions and branches yield valid IR") {
  auto *cut = GENERATE(text::instructions, text::instructions_keeping_values, text::exits,
                       text::first_successors, text::last_successors, text::merge_blocks);
  CHECK(rc::check([&] {
    Clues clues;
    std::string source = *rc::gen::elementOf(modules());
    text::Document document(source);
    text::Draft counting(document, clues);
    Selection none({});
    cut(counting, none);
    RC_PRE(none.count() > 0U);
    text::Draft draft(document, clues);
    Selection selection(some_of(none.count()));
    cut(draft, selection);
    std::string text = draft.finish();
    RC_LOG(text);
    RC_ASSERT(is_valid(text));
  }));
}

TEST_CASE("reduction ends, with little more than what is needed") {
  const std::string &text = modules().at(GENERATE(0U, 1U, 2U));
  std::string word = GENERATE("= shufflevector", "= select", "= phi");
  bool as_text = GENERATE(false, true);
  REQUIRE(contains(text, word));
  NeedsWord judge(word);
  Progress silent;
  Engine engine(text, cost_of, judge, 1, [](const std::string &) {}, silent);
  (as_text ? reduce_text : ir_language.shrink)(engine, {});
  CAPTURE(as_text, engine.text());
  CHECK(contains(engine.text(), word));
  CHECK(engine.cost().instructions <= 5);
}

TEST_CASE("an edit that crashes loses only its own candidate") {
  ParsedModule module(modules().front());
  IrPass crashing{"crashing", [](Editor &, Selection &) { std::abort(); }};
  CHECK(count_items(module, crashing, {}) == 0);
  CHECK_FALSE(cut_items(module, crashing, everything, {}, nullptr));
  CHECK(cut_items(module, ir_passes().front(), everything, {}, nullptr));
}
