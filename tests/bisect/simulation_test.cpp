// The real investigation, on invented histories in which the truth is known.
#include "culprit/bisect/investigate.hpp"
#include "support/catch.hpp"

#include <fmt/core.h>

#include <map>
#include <random>
#include <set>

using namespace culprit;
using namespace culprit::bisect;

namespace {

/// A commit's id is its index. A merge is a commit like any other on the line of first parents,
/// but one that touches much and seldom reverts cleanly.
class World : public History, public Lab {
public:
  World(unsigned seed, bool flaky, bool hostile) : random_(seed) {
    size_t range = between(2, 64);
    timeline.good = between(0, 6);
    timeline.bad = timeline.good + range;
    commits_.resize(timeline.bad + 1 + (hostile ? between(0, 3) : 0));
    for (size_t i = 0; i < commits_.size(); ++i) {
      timeline.commits.push_back(std::to_string(i));
      bool is_merge = chance(0.05);
      commits_[i] = {.seconds = is_merge || chance(0.1) ? 600.0 : 10.0,
                     .changes_tool = is_merge || chance(0.5),
                     .reverts = !chance(is_merge ? 0.7 : 0.1),
                     .suspicion = std::exp(static_cast<double>(between(0, 8)))};
    }
    culprit = in_range();
    plant(culprit, &Facts::bug, +1);
    commits_[culprit].suspicion = chance(0.5) ? 1e-3 : 1e4;
    rate_ = flaky ? static_cast<double>(between(10, 90)) / 100 : 1;
    if (hostile)
      add_trouble(flaky);
  }

  Timeline timeline;
  size_t culprit = 0;
  bool has_culprit = true;
  std::set<Probe> built;
  unsigned workers = 1;
  size_t most_at_once = 0;

  TestCopy test_at(const Id & /*commit*/) override { return {"the same"}; }
  double suspicion(const Id &commit, const Failure & /*failure*/) override {
    return at(commit).suspicion;
  }
  bool undoes(const Id &later, const Id &commit) override {
    return at(later).undoes == std::stoul(commit);
  }
  bool overlaps(const Id & /*later*/, const Id & /*commit*/) override { return false; }

  std::optional<Id> conflicting(const Probe &probe) override {
    auto stuck = std::ranges::find_if(probe.reverts, [&](const Id &id) { return !at(id).reverts; });
    return stuck != probe.reverts.end() ? std::optional(*stuck) : std::nullopt;
  }

  Observation observe(const Probe &probe, unsigned runs) override {
    if (conflicting(probe))
      return {Observation::State::conflict};
    built.insert(probe);
    if (sum(probe, &Facts::breaks_build) > 0)
      return {Observation::State::unbuildable};
    if (sum(probe, &Facts::other_bug) > 0)
      return {.failures = {{{.kind = Kind::crash, .message = "another"}, runs}}};
    bool is_stale = !probe.clean && stale_from_ && built.size() >= *stale_from_;
    double rate = sum(probe, &Facts::bug) > 0 || is_stale ? rate_ : base_rate_;
    unsigned failures = std::binomial_distribution(runs, rate)(random_);
    Observation seen{.passes = runs - failures};
    if (failures > 0)
      seen.failures.push_back({{.kind = Kind::crash, .message = "ours"}, failures});
    return seen;
  }

  Survey survey(const std::vector<Id> &commits) override {
    Survey result{.seconds_per_probe = 5};
    for (size_t i = 0; i < commits.size(); ++i) {
      result.changes_tool.push_back(at(commits[i]).changes_tool);
      if (at(commits[i]).changes_tool)
        result.units.push_back({at(commits[i]).seconds, true, {i}});
    }
    return result;
  }

  unsigned width() override { return workers; }
  void expect(const std::vector<Question> &questions) override {
    expected_ = questions.size();
    most_at_once = std::max(most_at_once, expected_);
  }
  /// Workers finish in any order.
  size_t first_answered() override { return expected_ > 1 ? between(0, expected_ - 1) : 0; }

private:
  struct Facts {
    double seconds = 0;
    bool changes_tool = false;
    bool reverts = true;
    double suspicion = 1;
    int bug = 0;
    int other_bug = 0;
    int breaks_build = 0;
    std::optional<size_t> undoes;
  };

  size_t between(size_t low, size_t high) {
    return std::uniform_int_distribution(low, high)(random_);
  }
  bool chance(double p) { return std::bernoulli_distribution(p)(random_); }
  size_t in_range() { return between(timeline.good + 1, timeline.bad); }
  const Facts &at(const Id &id) const { return commits_[std::stoul(id)]; }

  void plant(size_t commit, int Facts::*trait, int change) {
    commits_[commit].*trait += change;
    commits_[commit].changes_tool = true;
  }

  int sum(const Probe &probe, int Facts::*trait) const {
    int total = 0;
    for (size_t i = 0, last = std::stoul(probe.commit); i <= last; ++i)
      total += commits_[i].*trait;
    for (const Id &id : probe.reverts)
      total -= at(id).*trait;
    return total;
  }

  void add_trouble(bool flaky) {
    if (culprit > timeline.good + 2 && chance(0.25)) { // the culprit is a reland
      size_t first = between(timeline.good + 1, culprit - 2);
      size_t revert = between(first + 1, culprit - 1);
      plant(first, &Facts::bug, +1);
      plant(revert, &Facts::bug, -1);
      commits_[revert].undoes = first;
    }
    for (int Facts::*trait : {&Facts::breaks_build, &Facts::other_bug})
      if (size_t begin = in_range(); begin < timeline.bad && chance(0.35)) {
        plant(begin, trait, +1);
        plant(std::min(begin + between(1, 8), timeline.bad), trait, -1);
      }
    if (chance(0.05)) // the build graph lacks the dependency
      commits_[culprit].changes_tool = false;
    if (chance(0.05))
      stale_from_ = between(2, 6);
    if (flaky && chance(0.2)) {
      base_rate_ = rate_;
      has_culprit = false;
    }
  }

  std::mt19937 random_;
  std::vector<Facts> commits_;
  size_t expected_ = 0;
  double rate_ = 1;
  double base_rate_ = 0;
  std::optional<size_t> stale_from_;
};

Finding solve(World &world, bool quick) {
  Progress silent;
  return investigate({.timeline = world.timeline, .quick = quick}, world, world, silent);
}

struct Tally {
  unsigned right = 0;
  unsigned wrong = 0;
  unsigned silent = 0;
};

Tally simulate(unsigned histories, bool flaky, bool on_fleet = false) {
  Tally tally;
  for (unsigned seed = 0; seed < histories; ++seed) {
    World world(seed, flaky, true);
    world.workers = on_fleet ? 2 + seed % 7 : 1;
    Finding finding = solve(world, seed % 3 == 0);
    bool is_right = world.has_culprit ? finding.culprit == std::to_string(world.culprit)
                                      : finding.verdict == Verdict::flaky;
    if (is_right) {
      ++tally.right;
    } else if (finding.culprit.empty()) {
      ++tally.silent;
    } else {
      ++tally.wrong;
      UNSCOPED_INFO("seed " << seed << " blames " << finding.culprit << ": " << finding.reason);
    }
  }
  fmt::print("{} {} histories{}: {} right, {} wrong, {} with no commit named\n", histories,
             flaky ? "flaky" : "steady", on_fleet ? " on 2 to 8 workers" : "", tally.right,
             tally.wrong, tally.silent);
  return tally;
}

} // namespace

TEST_CASE("with steady runs no innocent commit is ever named") {
  Tally tally = simulate(10'000, false);
  CHECK(tally.wrong == 0);
  CHECK(tally.right > 9'000);
}

TEST_CASE("with flaky runs an innocent commit is named in under one history of a thousand") {
  Tally tally = simulate(10'000, true);
  CHECK(tally.wrong < 10);
  CHECK(tally.right > 9'000);
}

TEST_CASE("where every commit gives an answer, the culprit is always found and confirmed") {
  for (unsigned seed = 0; seed < 500; ++seed) {
    World world(seed, false, false);
    Finding finding = solve(world, false);
    CAPTURE(seed);
    REQUIRE(finding.culprit == std::to_string(world.culprit));
    REQUIRE(finding.evidence == Evidence::parent);
    REQUIRE(world.built.contains({.commit = std::to_string(world.culprit - 1), .clean = true}));
  }
}

TEST_CASE("several workers, finishing in any order, blame no more wrongly than one") {
  Tally steady = simulate(2'000, false, true);
  CHECK(steady.wrong == 0);
  CHECK(steady.right > 1'800);
  Tally flaky = simulate(2'000, true, true);
  CHECK(flaky.wrong < 2);
  CHECK(flaky.right > 1'800);
}

TEST_CASE("more workers take fewer rounds, and none is given two probes") {
  constexpr unsigned histories = 500;
  std::optional<unsigned> before;
  for (unsigned workers : {1, 2, 3, 8}) {
    unsigned rounds = 0;
    size_t most_at_once = 0;
    for (unsigned seed = 0; seed < histories; ++seed) {
      World world(seed, false, false);
      world.workers = workers;
      Finding finding = solve(world, false);
      CAPTURE(workers, seed);
      REQUIRE(finding.culprit == std::to_string(world.culprit));
      REQUIRE(finding.evidence == Evidence::parent);
      REQUIRE(size_t{finding.rounds} * workers >= world.built.size());
      rounds += finding.rounds;
      most_at_once = std::max(most_at_once, world.most_at_once);
    }
    fmt::print("{}: {:.1f} rounds on average\n", counted(workers, "worker"),
               static_cast<double>(rounds) / histories);
    CHECK(most_at_once == workers);
    CHECK(rounds < before.value_or(rounds + 1));
    before = rounds;
  }
}
