#include "model/history.hpp"

#include <fmt/core.h>

#include <deque>
#include <functional>
#include <random>

namespace culprit::model {
namespace {

using enum Code::Does;

/// No compiler has this feature.
constexpr unsigned impossible = 1U << 15U;
/// The slots that routine commits edit.
constexpr size_t busy_slots = 4;

struct Step {
  std::function<void(Tree &)> edit;
  bool undoes_last = false; ///< it reverts its story's step before
};
using Story = std::deque<Step>;

class Writer {
public:
  explicit Writer(unsigned seed) : random_(seed) {}

  size_t between(size_t low, size_t high) { return low + random_() % (high - low + 1); }
  bool chance(unsigned percent) { return between(0, 99) < percent; }

  void write(History &history) {
    slots_ = busy_slots;
    bits_ = test_count;
    start_ = {};
    for (size_t test = 0; test < test_count - 1; ++test)
      start_.tests.at(test) = {.exists = true, .constructs = 1U << test};
    std::vector<Story> stories{breakage()};
    for (size_t more = between(0, 3); more > 0; --more)
      stories.push_back(chance(45) ? breakage() : trouble());
    stories.emplace_back(between(4, 30), Step{});

    history.trees = {start_};
    history.undoes = {std::nullopt};
    std::vector<size_t> turns;
    for (size_t story = 0; story < stories.size(); ++story)
      turns.insert(turns.end(), stories[story].size(), story);
    std::vector<size_t> latest(stories.size());
    while (!turns.empty()) {
      auto turn = turns.begin() + static_cast<long>(between(0, turns.size() - 1));
      Step step = stories[*turn].front();
      stories[*turn].pop_front();
      Tree tree = history.trees.back();
      if (step.edit)
        step.edit(tree);
      else if (chance(60))
        ++tree.code.at(between(0, busy_slots - 1)).revision;
      history.undoes.push_back(step.undoes_last ? std::optional(latest[*turn]) : std::nullopt);
      latest[*turn] = history.trees.size();
      history.trees.push_back(tree);
      turns.erase(turn);
    }
  }

private:
  size_t slot() { return slots_++; }
  /// A construct, a feature or a symbol that nothing has yet.
  unsigned bit() { return 1U << bits_++; }
  size_t a_test() { return chance(60) ? 0 : between(0, test_count - 2); }
  unsigned some_constructs() {
    return (1U << a_test()) | (chance(25) ? static_cast<unsigned>(between(1, 7)) : 0);
  }

  static Step put(size_t at, Code::Does does, unsigned what = 0, unsigned revision = 0) {
    return {[=](Tree &tree) { tree.code.at(at) = {does, what, revision}; }};
  }
  static Step both(const Step &first, const Step &second) {
    return {[=](Tree &tree) {
      first.edit(tree);
      second.edit(tree);
    }};
  }
  static Step edit(size_t test, const std::function<void(Test &)> &change) {
    return {[=](Tree &tree) {
      if (tree.tests.at(test).exists)
        change(tree.tests.at(test));
    }};
  }
  static Step add_last(Test test) {
    test.exists = true;
    return {[=](Tree &tree) { tree.tests.back() = test; }};
  }
  /// A story may end after any step from `least` on.
  Story cut(Story story, size_t least = 1) {
    story.resize(between(least, story.size()));
    return story;
  }

  Story breakage() {
    size_t at = slot();
    unsigned hit = some_constructs();
    Step bug = put(at, crash, hit);
    size_t test = a_test();
    unsigned fresh = bit();
    switch (between(0, 11)) {
    case 0: // later commits edit the same line
      return cut({bug, put(at, crash, hit, 1), put(at, crash, hit, 2)});
    case 1: // it is fixed, and broken again there or elsewhere
      return cut({bug, put(at, nothing, 0, 1), put(chance(50) ? at : slot(), crash, hit, 2)}, 2);
    case 2: // it is reverted, and lands again
      return cut({bug, {put(at, nothing).edit, true}, bug}, 2);
    case 3: // it is fixed in another file
      return cut({bug, put(slot(), guard, static_cast<unsigned>(at)), put(slot(), crash, hit)}, 2);
    case 4: // later commits use a symbol of the culprit's
      return cut(
          {both(bug, put(slot(), define, fresh)), put(slot(), use, fresh), put(slot(), use, fresh)},
          2);
    case 5: // a later test needs a feature of the culprit's
      return {both(bug, put(slot(), feature, fresh)), add_last({.needs = fresh})};
    case 6: // the output changes, and the test is updated later or never
      start_.tests.at(test).forbids |= fresh;
      return cut({put(at, feature, fresh), update(test, fresh)});
    case 7: // a new or changed test meets an earlier crash, which may then be reverted
      return cut({put(at, crash, fresh),
                  chance(50) ? add_last({.constructs = fresh})
                             : edit(test, [=](Test &text) { text.constructs |= fresh; }),
                  put(at, nothing)},
                 2);
    case 8: { // a test that no compiler passes, with or without a change to the compiler
      Step hopeless = chance(50) ? add_last({.needs = impossible})
                                 : edit(test, [](Test &text) { text.needs |= impossible; });
      return {chance(70) ? hopeless : both(hopeless, put(at, nothing, 0, 1))};
    }
    case 9: // a known crash is fixed, and its XFAIL stays for a while
      start_.code.at(at) = {crash, fresh};
      start_.tests.at(test).constructs |= fresh;
      start_.tests.at(test).xfail = true;
      return cut({put(at, nothing), edit(test, [](Test &text) { text.xfail = false; })});
    default:
      return {bug};
    }
  }

  static Step update(size_t test, unsigned feature_bit) {
    return edit(test, [=](Test &text) {
      text.forbids &= ~feature_bit;
      text.needs |= feature_bit;
    });
  }

  Story trouble() {
    size_t at = slot();
    size_t test = a_test();
    auto mark = [&](bool Test::*flag, bool value) {
      return edit(test, [=](Test &text) { text.*flag = value; });
    };
    switch (between(0, 8)) {
    case 0:
      return cut({put(at, syntax_error), put(at, nothing, 0, 1)});
    case 1:
      return cut({put(at, early_crash, some_constructs()), put(at, nothing, 0, 1)});
    case 2: { // the output changes, and the test with it
      unsigned fresh = bit();
      start_.tests.at(test).forbids |= fresh;
      return {both(put(at, feature, fresh), update(test, fresh))};
    }
    case 3:
      return cut({mark(&Test::unsupported, true), mark(&Test::unsupported, false)});
    case 4:
      return cut({mark(&Test::xfail, true), mark(&Test::xfail, false)});
    case 5:
      return {edit(test, [](Test &text) { text = {}; })};
    case 6:
      return {{[=](Tree &tree) { tree.names.at(test) += tree.tests.at(test).exists ? 1 : 0; }}};
    case 7:
      return {edit(test, [](Test &text) { ++text.revision; })};
    default:
      return {put(at, exhaust_memory)};
    }
  }

  std::mt19937 random_;
  Tree start_;
  size_t slots_ = 0;
  unsigned bits_ = 0;
};

unsigned all_that(const Tree &tree, Code::Does does) {
  unsigned bits = 0;
  for (const Code &code : tree.code)
    bits |= code.does == does ? code.what : 0;
  return bits;
}

bool any_that(const Tree &tree, Code::Does does) {
  return std::ranges::count(tree.code, does, &Code::does) > 0;
}

template <typename Slot> bool undo(Slot &now, const Slot &before, const Slot &after) {
  if (before == after || now == before)
    return true;
  return std::exchange(now, before) == after;
}

} // namespace

bool is_failure(Result result) { return result > Result::passes && result <= Result::xpasses; }

bool is_green(Result result) {
  return result == Result::passes || (result >= Result::xfails && result <= Result::absent);
}

std::uint64_t causes_of(const Tree &tree, size_t test, Result failure) {
  const Test &text = tree.tests.at(test);
  if (!text.exists)
    return 0;
  if (failure == Result::xpasses)
    return text.xfail && causes_of(tree, test, Result::crashes) == 0 &&
                   causes_of(tree, test, Result::crashes_early) == 0 &&
                   causes_of(tree, test, Result::mismatches) == 0
               ? 1
               : 0;
  if (unsigned features = all_that(tree, feature); failure == Result::mismatches)
    return (text.needs & ~features) | (text.forbids & features);
  std::uint64_t slots = 0;
  for (size_t at = 0; at < code_slots; ++at)
    if (const Code &code = tree.code.at(at);
        code.does == (failure == Result::crashes ? crash : early_crash) &&
        (code.what & text.constructs) != 0 &&
        std::ranges::none_of(
            tree.code, [&](const Code &other) { return other.does == guard && other.what == at; }))
      slots |= std::uint64_t{1} << at;
  return slots;
}

Result result_of(const Tree &tree, size_t test) {
  const Test &text = tree.tests.at(test);
  if (any_that(tree, exhaust_memory))
    return Result::machine_fails;
  if (any_that(tree, syntax_error) || (all_that(tree, use) & ~all_that(tree, define)) != 0)
    return Result::unbuildable;
  if (!text.exists || text.unsupported)
    return text.exists ? Result::unsupported : Result::absent;
  for (Result failure : {Result::crashes_early, Result::crashes, Result::mismatches})
    if (causes_of(tree, test, failure) != 0)
      return text.xfail ? Result::xfails : failure;
  return text.xfail ? Result::xpasses : Result::passes;
}

History::History(unsigned seed) {
  Writer writer(seed);
  // NOLINTNEXTLINE(bugprone-infinite-loop): each turn changes the range
  for (unsigned tries = 0; bad == 0 || failing_tests().empty(); ++tries) {
    if (tries % 4 == 0)
      writer.write(*this);
    bad = writer.between(1, tip());
  }
  good = writer.between(0, bad - 1);
  // A builder's good is green, but a person's guess or a pull request's base need not be.
  if (size_t test = failing_tests().front(); writer.chance(75))
    while (good > 0 && !is_green(result_of(trees[good], test)))
      --good;
  premerge = writer.chance(20);
  if (premerge)
    trees.resize(bad + 1);
}

std::string History::describe() const {
  constexpr std::array deeds{"nothing",      "crash",  "early crash", "guard",         "feature",
                             "syntax error", "define", "use",         "exhaust memory"};
  constexpr std::string_view results = ".CEMPxu-BK"; // in the order of Result
  std::string text =
      fmt::format("good {}, bad {}, tip {}{}\n", good, bad, tip(), premerge ? ", premerge" : "");
  for (size_t commit = 0; commit <= tip(); ++commit) {
    const Tree &tree = trees[commit];
    const Tree &before = commit > 0 ? trees[commit - 1] : Tree();
    Strings changes;
    for (size_t at = busy_slots; at < code_slots; ++at)
      if (const Code &code = tree.code.at(at); code != before.code.at(at))
        changes.push_back(
            fmt::format("slot {}: {} {}", at, deeds.at(static_cast<size_t>(code.does)), code.what));
    std::string states;
    for (size_t test = 0; test < test_count; ++test) {
      states += results[static_cast<size_t>(result_of(tree, test))];
      if (changes_test(commit, test) || tree.names.at(test) != before.names.at(test))
        changes.push_back(fmt::format("test {}", test));
    }
    if (!changes.empty())
      text += fmt::format("{:3} {} {}{}\n", commit, states, join(changes, ", "),
                          undoes[commit] ? " (a revert)" : "");
  }
  return text;
}

std::vector<size_t> History::failing_tests() const {
  std::vector<size_t> tests;
  for (size_t test = 0; test < test_count; ++test)
    if (is_failure(result_of(trees[bad], test)))
      tests.push_back(test);
  return tests;
}

bool History::changes_code(size_t commit) const {
  return commit == 0 || trees[commit].code != trees[commit - 1].code;
}

bool History::changes_test(size_t commit, size_t test) const {
  return commit > 0 && trees[commit].tests.at(test) != trees[commit - 1].tests.at(test);
}

namespace {

std::optional<Tree> undo_step(Tree tree, const Tree &before, const Tree &after,
                              std::optional<size_t> only_test) {
  bool applies = true;
  for (size_t at = 0; at < code_slots; ++at)
    applies = undo(tree.code.at(at), before.code.at(at), after.code.at(at)) && applies;
  for (size_t at = 0; at < test_count; ++at)
    if (only_test.value_or(at) == at)
      applies = undo(tree.tests.at(at), before.tests.at(at), after.tests.at(at)) && applies;
  return applies ? std::optional(tree) : std::nullopt;
}

} // namespace

std::optional<Tree> History::revert(const Tree &tree, size_t commit,
                                    std::optional<size_t> only_test) const {
  return undo_step(tree, trees[commit - 1], trees[commit], only_test);
}

std::optional<Tree> History::apply(const Tree &tree, size_t commit, size_t test) const {
  return undo_step(tree, trees[commit], trees[commit - 1], test);
}

} // namespace culprit::model
