// A share of the histories of tests/bench/histories.cpp, whose model checks the culprit, the advice
// and each person's comment.
#include "model/simulation.hpp"
#include "support/catch.hpp"

using namespace culprit;

TEST_CASE("with steady runs nothing untrue is said, and no advice does harm") {
  model::Tally tally = model::simulate(0, 4'000, false);
  INFO(tally.describe());
  CHECK(tally.faults.empty());
  CHECK(tally.applied >= 50);
  CHECK(tally.applied_in_vain <= tally.applied / 20);
  CHECK(tally.named >= 0.95 * tally.knowable);
  for (const char *answer :
       {"regression/revert", "regression/fix-forward", "regression/investigate",
        "regression/fix-test", "fixed/none", "collision/fix-test", "bad-test/fix-test",
        "preexisting/none", "own-change/fix-forward"})
    CHECK(tally.answers[answer] >= 10);
}

TEST_CASE("nor in rare histories in which one cause hides another") {
  unsigned seed = GENERATE(728, 4'187, 28'446, 33'300, 38'535, 51'418, 62'910, 63'820, 74'829,
                           83'233, 90'411, 1'017'113);
  model::Tally tally = model::simulate(seed, 1, false);
  INFO(tally.describe());
  CHECK(tally.faults.empty());
}

TEST_CASE("with flaky runs too") {
  model::Tally tally = model::simulate(0, 2'000, true);
  INFO(tally.describe());
  CHECK(tally.faults.empty());
}
