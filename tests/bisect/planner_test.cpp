#include "culprit/bisect/planner.hpp"
#include "support/catch.hpp"

#include <cmath>
#include <random>

using namespace culprit;
using namespace culprit::bisect;

namespace {

std::vector<Suspect> suspects(size_t count) {
  std::vector<Suspect> result;
  result.reserve(count);
  for (size_t i = 0; i < count; ++i)
    result.push_back({.commit = i, .can_revert = true});
  return result;
}

/// Each commit touches a file of its own, and some a header that everything includes.
Survey survey(size_t count, const std::vector<size_t> &header_commits) {
  Survey result{std::vector(count, true), {{1000, true, header_commits}}, 5};
  for (size_t i = 0; i < count; ++i)
    result.units.push_back({10, true, {i}});
  return result;
}

double seconds_to_find(size_t culprit, Position position, CostModel costs) {
  double seconds = 0;
  while (std::optional<Plan> next = plan(position, costs)) {
    Applied tree = tree_of(next->move, costs);
    seconds += next->seconds;
    costs.built(tree);
    if (!tree[culprit] && next->move == Move{Move::Kind::revert, {culprit}})
      return seconds;
    position = advance(position, *next, tree[culprit] ? ProbeResult::fails : ProbeResult::passes);
  }
  REQUIRE(position.suspects.size() == 1);
  REQUIRE(position.suspects.front().commit == culprit);
  return seconds;
}

double seconds_to_bisect(size_t culprit, size_t count, CostModel costs) {
  double seconds = 0;
  for (size_t first = 0, last = count - 1; first < last;) {
    size_t middle = (first + last) / 2;
    seconds += costs.cost(costs.up_to(middle));
    costs.built(costs.up_to(middle));
    if (culprit <= middle)
      last = middle;
    else
      first = middle + 1;
  }
  return seconds;
}

Survey equal_costs(size_t count) { return {std::vector(count, true)}; }

Move visit(size_t commit) { return {Move::Kind::visit, {commit}}; }

std::set<Move> moves_of(const std::vector<Plan> &round) {
  std::set<Move> moves;
  for (const Plan &next : round)
    moves.insert(next.move);
  return moves;
}

unsigned rounds_to_find(size_t culprit, Position position, const CostModel &costs,
                        unsigned workers) {
  for (unsigned rounds = 0;; ++rounds) {
    std::vector<Plan> round = plan_round(position, costs, workers);
    if (round.empty()) {
      REQUIRE(position.suspects.size() == 1);
      REQUIRE(position.suspects.front().commit == culprit);
      return rounds;
    }
    REQUIRE(moves_of(round).size() == round.size());
    REQUIRE(round.size() <= workers);
    for (const Plan &next : round)
      if (is_useful(position, next.move))
        position =
            advance(position, next,
                    tree_of(next.move, costs)[culprit] ? ProbeResult::fails : ProbeResult::passes);
  }
}

} // namespace

TEST_CASE("what has been built before costs only the link") {
  Survey facts = survey(8, {2, 6});
  CostModel costs(facts);
  CHECK(costs.cost(costs.without({5})) == 5 + 10);
  CHECK(costs.cost(costs.up_to(5)) == 5 + 1000 + 2 * 10);
  costs.built(costs.up_to(5));
  CHECK(costs.cost(costs.up_to(4)) == 5 + 10);
  CHECK(costs.cost(costs.without({})) == 5);
}

TEST_CASE("a likely suspect is reverted before any header is crossed") {
  Survey facts = survey(32, {8, 24});
  CostModel costs(facts);
  std::vector<Suspect> ranked = suspects(32);
  ranked[13].weight = 30;
  CHECK(plan(opening(ranked, costs), costs)->move == Move{Move::Kind::revert, {13}});
}

TEST_CASE("a likely suspect that conflicts is followed, and unlikely ones are left alone") {
  Survey facts = survey(128, {20, 50, 80, 110});
  CostModel costs(facts);
  std::vector<Suspect> ranked = suspects(128);
  ranked[70].weight = 200;
  ranked[70].can_revert = false;
  CHECK(seconds_to_find(70, opening(ranked, costs), costs) <
        1.25 * (costs.cost(costs.up_to(70)) + 15));
  ranked[70].blockers = {75, 77};
  CHECK(plan(opening(ranked, costs), costs)->move == Move{Move::Kind::revert, {70, 75, 77}});
}

TEST_CASE("predictions move toward what probes have cost") {
  Survey facts = survey(8, {});
  CostModel costs(facts);
  for (size_t commit = 0; commit < 6; ++commit)
    costs.built(costs.without({commit}), 5 + 40);
  CHECK(std::abs(costs.cost(costs.without({7})) - (5 + 40)) < 4);
}

TEST_CASE("with a misleading ranking the search costs at most twice plain bisection") {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): the test is to repeat
  for (int round = 0; round < 1000; ++round) {
    size_t count = 8 + random() % 120;
    std::vector<size_t> headers;
    std::vector<Suspect> ranked = suspects(count);
    for (Suspect &suspect : ranked) {
      suspect.weight = std::exp(random() % 8);
      if (random() % 10 == 0)
        headers.push_back(suspect.commit);
    }
    size_t culprit = random() % count;
    ranked[culprit].weight = 1e-6;
    Survey facts = survey(count, headers);
    CostModel costs(facts);
    CAPTURE(round, count, culprit);
    REQUIRE(seconds_to_find(culprit, opening(ranked, costs), costs) <=
            2 * seconds_to_bisect(culprit, count, costs));
  }
}

TEST_CASE("three workers cut equal suspects into quarters") {
  Survey facts = equal_costs(16);
  CostModel costs(facts);
  Position position = opening(suspects(16), costs);
  CHECK(moves_of(plan_round(position, costs, 3)) == std::set{visit(3), visit(7), visit(11)});
  CHECK(moves_of(plan_round(position, costs, 1)) == std::set{plan(position, costs)->move});
}

TEST_CASE("workers that could learn nothing more stay idle") {
  Survey facts = equal_costs(4);
  CostModel costs(facts);
  std::vector<Suspect> few = suspects(4);
  for (Suspect &suspect : few)
    suspect.can_revert = false;
  few[0].can_visit = false;
  CHECK(moves_of(plan_round(opening(few, costs), costs, 8)) == std::set{visit(1), visit(2)});
}

TEST_CASE("an answer makes the probes on its far side useless") {
  Survey facts = equal_costs(16);
  CostModel costs(facts);
  Position position = advance(opening(suspects(16), costs), {visit(7)}, ProbeResult::fails);
  CHECK(is_useful(position, visit(3)));
  CHECK(is_useful(position, {Move::Kind::revert, {7, 9}}));
  CHECK_FALSE(is_useful(position, visit(7)));
  CHECK_FALSE(is_useful(position, visit(11)));
  CHECK_FALSE(is_useful(position, {Move::Kind::revert, {9}}));
}

TEST_CASE("a search that resumes asks for all that it had begun, and for nothing new") {
  Survey facts = equal_costs(16);
  CostModel costs(facts);
  Position position = opening(suspects(16), costs);
  position.free = {visit(2), visit(13)};
  CHECK(moves_of(plan_round(position, costs, 4)) == std::set{visit(2), visit(13)});
}

TEST_CASE("with a misleading ranking two workers take no more rounds than plain bisection") {
  std::mt19937 random(2); // NOLINT(bugprone-random-generator-seed): the test is to repeat
  for (int trial = 0; trial < 500; ++trial) {
    size_t count = 2 + random() % 120;
    std::vector<Suspect> ranked = suspects(count);
    for (Suspect &suspect : ranked)
      suspect.weight = std::exp(random() % 8);
    size_t culprit = random() % count;
    ranked[culprit].weight = 1e-6;
    Survey facts = equal_costs(count);
    CostModel costs(facts);
    CAPTURE(trial, count, culprit);
    REQUIRE(rounds_to_find(culprit, opening(ranked, costs), costs, 2) <=
            std::ceil(std::log2(count)));
  }
}
