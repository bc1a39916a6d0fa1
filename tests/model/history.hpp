// An invented history in which the truth is known. A tree is a row of slots, each of which stands
// for one line of a real repository, so a revert conflicts here exactly where git's does.
#pragma once

#include "culprit/bisect/repository.hpp"

#include <array>
#include <optional>

namespace culprit::model {

inline constexpr size_t code_slots = 24;
inline constexpr size_t test_count = 4;

struct Code {
  enum class Does : std::uint8_t {
    nothing,
    crash,       ///< on tests that have one of the constructs in `what`
    early_crash, ///< the same, before the other kind of crash can happen
    guard,       ///< keeps the code in the slot `what` from crashing
    feature,     ///< changes the output, by the bits in `what`
    syntax_error,
    define, ///< the symbol `what`
    use,
    exhaust_memory, ///< of the machine that builds it
  };
  Does does = Does::nothing;
  unsigned what = 0;
  unsigned revision = 0; ///< an edit that changes nothing else

  bool operator==(const Code &) const = default;
};

struct Test {
  bool exists = false;
  unsigned constructs = 0;
  unsigned needs = 0;   ///< features, without which it is a mismatch
  unsigned forbids = 0; ///< and those with which it is
  bool xfail = false;
  bool unsupported = false;
  unsigned revision = 0;

  bool operator==(const Test &) const = default;
};

struct Tree {
  std::array<Code, code_slots> code;
  std::array<Test, test_count> tests;
  std::array<unsigned, test_count> names{}; ///< how often each test has been renamed

  bool operator==(const Tree &) const = default;
};

enum class Result : std::uint8_t {
  passes,
  crashes,
  crashes_early,
  mismatches,
  xpasses,
  xfails,
  unsupported,
  absent,
  unbuildable,
  machine_fails
};

bool is_failure(Result result);
/// Whether a builder would be green on it.
bool is_green(Result result);
Result result_of(const Tree &tree, size_t test);
/// The reasons for which a test would have a failure if nothing else were in the way, as bits.
std::uint64_t causes_of(const Tree &tree, size_t test, Result failure);

struct History {
  /// Interleaves a few stories of things that happen in any week of LLVM, and picks a range at
  /// whose end some test fails.
  explicit History(unsigned seed);

  std::vector<Tree> trees;                   ///< one for each commit
  std::vector<std::optional<size_t>> undoes; ///< the commit that each says that it reverts
  size_t good = 0;
  size_t bad = 0;
  bool premerge = false;

  /// A line for each commit that changes something, with each test's result after it.
  std::string describe() const;
  size_t tip() const { return trees.size() - 1; }
  std::vector<size_t> failing_tests() const;
  bool changes_code(size_t commit) const;
  bool changes_test(size_t commit, size_t test) const;
  /// Nothing on a conflict. `only_test` leaves all other tests as they are.
  std::optional<Tree> revert(const Tree &tree, size_t commit,
                             std::optional<size_t> only_test = std::nullopt) const;
  /// Makes the commit's changes to the code and to one test. Nothing on a conflict.
  std::optional<Tree> apply(const Tree &tree, size_t commit, size_t test) const;
};

} // namespace culprit::model
