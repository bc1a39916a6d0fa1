#include "command/pipeline.hpp"
#include "judges/difference.hpp"
#include "search/engine.hpp"
#include "support/catch.hpp"
#include "text/text_reducer.hpp"

#include <rapidcheck.h>

#include <numeric>

using namespace culprit;
using namespace culprit::reducer;

namespace {

/// Fails while all the needed lines are there, and records what it is shown.
class NeedsLines : public Judge {
public:
  explicit NeedsLines(std::set<int> needed) : needed_(std::move(needed)) {}

  Answer judge(size_t /*slot*/, const std::string &text, const Stop * /*stop*/) override {
    std::scoped_lock lock(mutex_);
    shown.push_back(text);
    return {std::ranges::all_of(
        needed_, [&](int line) { return contains(text, "<" + std::to_string(line) + ">"); })};
  }

  Strings shown;

private:
  std::set<int> needed_;
  std::mutex mutex_;
};

std::string numbered(const auto &numbers) {
  std::string text;
  for (int number : numbers)
    text += "<" + std::to_string(number) + ">\n";
  return text;
}

std::string reduce_lines(int count, Judge &judge, size_t jobs) {
  std::vector<int> all(static_cast<size_t>(count));
  std::iota(all.begin(), all.end(), 0);
  Progress silent;
  Engine engine(numbered(all), cost_of, judge, jobs, [](const std::string &) {}, silent);
  engine.run({line_pass(engine, [](std::string_view) { return true; })});
  return engine.text();
}

} // namespace

TEST_CASE("exactly the needed items are left, for any number of jobs, and none is tried twice") {
  CHECK(rc::check([] {
    int count = *rc::gen::inRange(1, 100);
    auto needed = *rc::gen::container<std::vector<int>>(*rc::gen::inRange<size_t>(0, 6),
                                                        rc::gen::inRange(0, count));
    std::set<int> lines(needed.begin(), needed.end());
    NeedsLines judge(lines);
    RC_ASSERT(reduce_lines(count, judge, *rc::gen::inRange<size_t>(1, 5)) == numbered(lines));
    RC_ASSERT(std::set(judge.shown.begin(), judge.shown.end()).size() == judge.shown.size());
  }));
}

TEST_CASE("one needed item in a thousand takes at most two tries for each halving") {
  NeedsLines judge({GENERATE(0, 333, 1023)});
  reduce_lines(1024, judge, 1);
  CHECK(judge.shown.size() <= 2 * 10 + 1);
}

TEST_CASE("an adaptor goes with its last pass") {
  Selection selection({1, 3});
  CHECK(without_passes("a,function<x>(b,loop(c)),cgscc(d<e;f>)", selection) == "a,cgscc(d<e;f>)");
  CHECK(innermost_pass("cgscc(function(d<e;f>))") == "d<e;f>");
}

TEST_CASE("a difference is of opcodes, and not of comments or registers elsewhere") {
  Difference whole = Difference::between("\tleal 1, %eax # a\n\timull %ecx\n\tret\n",
                                         "\taddl 1, %eax\n\tshll %ecx\n\tret\n");
  CHECK(Difference::between("\tleal 2, %edx\n", "\taddl 2, %edx\n").is_part_of(whole));
  CHECK_FALSE(Difference::between("\tleal 2, %edx\n", "\txorl 2, %edx\n").is_part_of(whole));
  CHECK_FALSE(Difference::between("\tret # a\n", "\tret # b\n").is_part_of(whole));
  CHECK(diff("\tleal 1\n\tret\n", "\taddl 1\n\tret\n") ==
        "--- good\n+++ bad\n- leal 1\n+ addl 1\n  ret\n");
}
