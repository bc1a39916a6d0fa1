// Choosing the next probe: the one with the least expected time to the answer. Pure.
#pragma once

#include "culprit/bisect/lab.hpp"

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

namespace culprit::bisect {

/// A tree, as the surveyed commits that it holds.
using Applied = std::vector<bool>;

/// Predicts the time to build a tree, given what has been built before and so is in ccache.
class CostModel {
public:
  /// Starts with the tree of all commits built, or else with the tree of none.
  explicit CostModel(const Survey &survey, bool starts_at_top = true);

  /// `imagined` are trees that count as built too.
  double cost(const Applied &tree, std::span<const Applied> imagined = {}) const;
  /// What a probe costs if it compiles nothing.
  double seconds_per_probe() const { return seconds_per_probe_; }
  void built(const Applied &tree);
  /// The same, and moves later predictions toward the time that this one has taken.
  void built(const Applied &tree, double measured_seconds);
  /// The tree that holds the commits up to and including `commit`.
  Applied up_to(size_t commit) const;
  /// The tree that holds all commits but these.
  Applied without(const std::vector<size_t> &commits) const;
  /// The tree that holds these commits and no others.
  Applied only(const std::vector<size_t> &commits) const;

private:
  double work(const Applied &tree, std::span<const Applied> imagined) const;
  std::uint64_t version(size_t unit, const Applied &tree) const;

  const Survey *survey_;
  double seconds_per_probe_;
  double scale_ = 1; ///< measured work, over what the survey says
  std::unordered_set<std::uint64_t> cached_;
  std::vector<std::uint64_t> current_;
};

struct Suspect {
  size_t commit = 0;        ///< its index among the surveyed commits
  double weight = 1;        ///< in proportion to its chance of being the culprit
  bool can_revert = false;  ///< on the failing tree, as far as is known
  bool can_visit = true;    ///< its own tree may still give an answer
  double plain_seconds = 0; ///< what plain bisection takes if this is the culprit; set by `opening`
  bool can_apply = false;   ///< to the passing tree before all suspects, as far as is known
  std::vector<size_t> blockers; ///< the later commits that have to be reverted with it
};

struct Move {
  enum class Kind : std::uint8_t { visit, revert, apply };
  Kind kind = Kind::visit;
  std::vector<size_t> commits; ///< the one to visit, or those to revert or apply, ascending

  auto operator<=>(const Move &) const = default;
};

enum class ProbeResult : std::uint8_t { passes, fails, unknown };

/// What a search knows. The last suspect's tree fails, and the tree before the first is taken to
/// pass; the search is over when no suspect in between can be visited.
struct Position {
  std::vector<Suspect> suspects; ///< in history's order
  std::set<Move> tried;
  std::vector<Move> free;            ///< moves whose answers are on record, or on their way
  std::vector<size_t> dead_ends;     ///< visited commits that gave no answer
  size_t max_group = 24;             ///< the most commits to revert at once
  std::vector<size_t> first_commits; ///< the suspects at the start, which plain bisection halves
  double gambled = 0;       ///< seconds spent on probes that plain bisection would not make
  bool stops_early = false; ///< the early answer ends the search, and nothing is confirmed
};

struct Plan {
  Move move;
  double chance = 0;   ///< that the probe passes
  double seconds = 0;  ///< predicted
  bool halves = false; ///< plain bisection would make this probe too
  bool spare = false;  ///< it goes to a worker that would be idle, and so costs no time

  std::string explain() const;
};

Position opening(std::vector<Suspect> suspects, const CostModel &costs);
/// A revert or an apply is a guess, and is made only if it shortens the expected way to the answer.
/// Gambles at most what plain bisection would cost for any culprit that is still possible, and then
/// makes only probes that plain bisection makes. So no ranking can more than double the cost.
std::optional<Plan> plan(const Position &position, const CostModel &costs);
/// Up to `workers` probes to make at once; none if the search is over. The first is that of `plan`,
/// and the second halves the suspects whatever their weights, so that no ranking can take more
/// rounds than plain bisection does. Moves that are on record make a round of their own.
std::vector<Plan> plan_round(const Position &position, const CostModel &costs, unsigned workers);
/// Whether a move's answer can still tell suspects apart.
bool is_useful(const Position &position, const Move &move);
/// Whether the result points to one commit: a revert of it passes, or an apply of it fails.
bool is_early_answer(const Move &move, ProbeResult result);
/// The position after a planned probe has shown `result`.
Position advance(Position position, const Plan &plan, ProbeResult result);
Applied tree_of(const Move &move, const CostModel &costs);

} // namespace culprit::bisect
