#include "model/simulation.hpp"

#include "publish/audience.hpp"
#include "triage/share.hpp"

#include <fmt/core.h>

#include <cmath>
#include <random>

namespace culprit::model {
namespace {

using namespace bisect;

Failure failure_of(Result result) {
  switch (result) {
  case Result::mismatches:
    return {.kind = Kind::mismatch, .directive = "CHECK"};
  case Result::xpasses:
    return {.kind = Kind::xpass};
  default:
    return {.kind = Kind::crash, .message = result == Result::crashes ? "late" : "early"};
  }
}

/// A history as the search sees it. A test's path is its index.
class World : public bisect::History, public Lab {
public:
  World(const model::History &history, unsigned seed, bool flaky)
      : history_(history), random_(seed), flaky_test_(history.failing_tests().front()) {
    timeline = {.good = history.good, .bad = history.bad, .premerge = history.premerge};
    for (size_t commit = 0; commit <= history.tip(); ++commit) {
      timeline.commits.push_back(std::to_string(commit));
      suspicion_.push_back(std::exp(random_() % 9));
      seconds_.push_back(random_() % 10 == 0 ? 600 : 10);
    }
    rate_ = flaky ? static_cast<double>(10 + random_() % 81) / 100 : 1;
    if (random_() % 20 == 0)
      stale_after_ = 2 + random_() % 5;
    if (random_() % 20 == 0)
      missing_from_graph_ = *guilty_commits(history, flaky_test_).begin();
    // Half of the histories have no build at hand; the others have good, the tip, some or all.
    unsigned stored = seed % 8;
    for (size_t commit = 0; commit <= history.tip(); ++commit)
      at_hand_.push_back((stored == 4 && commit == history.good) ||
                         (stored == 5 && commit == history.tip()) ||
                         (stored == 6 && random_() % 3 == 0) || stored == 7);
  }

  Timeline timeline;
  size_t test = 0; ///< the one under investigation

  TestCopy test_at(const Id &commit) override {
    const Test &text = history_.trees[index_of(commit)].tests.at(test);
    if (!text.exists)
      return {.usable = false};
    return {fmt::format("{} {} {} {} {} {}", text.constructs, text.needs, text.forbids, text.xfail,
                        text.unsupported, text.revision),
            !text.xfail || at_bad().tests.at(test).xfail};
  }
  double suspicion(const Id &commit, const Failure & /*failure*/) override {
    return suspicion_[index_of(commit)];
  }
  bool undoes(const Id &later, const Id &commit) override {
    return history_.undoes[index_of(later)] == index_of(commit);
  }
  /// Two neighbouring slots are lines of one file.
  bool overlaps(const Id &later, const Id &commit) override {
    return (files_of(index_of(later)) & files_of(index_of(commit))) != 0;
  }
  bool is_intact_at(const Id &later, const Id &commit) override {
    const Tree &tree = history_.trees[index_of(later)];
    return history_.apply(tree, index_of(commit), test) == tree;
  }
  Strings tests_changed_by(const Id &commit) override {
    return others([&](size_t other) { return history_.changes_test(index_of(commit), other); });
  }
  Strings neighbours_at(const Id &commit) override {
    return others(
        [&](size_t other) { return history_.trees[index_of(commit)].tests.at(other).exists; });
  }

  std::optional<Id> conflicting(const Probe &probe) override {
    auto tree = tree_of(probe);
    const auto *stuck = std::get_if<Id>(&tree);
    return stuck != nullptr ? std::optional(*stuck) : std::nullopt;
  }

  Observation observe(const Probe &probe, unsigned runs) override {
    auto made = tree_of(probe);
    const auto *tree = std::get_if<Tree>(&made);
    if (tree == nullptr)
      return {Observation::State::conflict};
    Result result = result_of(*tree, test);
    // Once the incremental tree is stale, the failure of bad sticks to it.
    if (!probe.clean && stale_after_ && ++incremental_builds_ >= *stale_after_ &&
        result == Result::passes)
      result = result_of(at_bad(), test);
    return run(*tree, test, result, runs, at_bad().tests.at(test).xfail);
  }

  std::vector<Observation> observe_others(const Probe &probe, const OtherTests &tests) override {
    std::vector<Observation> seen;
    Tree tree = std::get<Tree>(tree_of(probe));
    for (const std::string &path : tests.paths)
      seen.push_back(run(tree, index_of(path), result_of(tree, index_of(path)), tests.runs, true));
    return seen;
  }

  bool is_at_hand(const Probe &probe) override { return at_hand_[index_of(probe.commit)]; }

  Survey survey(const std::vector<Id> &commits) override {
    Survey result{.seconds_per_probe = 5};
    for (size_t i = 0; i < commits.size(); ++i) {
      size_t commit = index_of(commits[i]);
      result.changes_tool.push_back(history_.changes_code(commit) && commit != missing_from_graph_);
      if (result.changes_tool.back())
        result.units.push_back({seconds_[commit], true, {i}});
    }
    return result;
  }

private:
  const Tree &at_bad() const { return history_.trees[history_.bad]; }

  template <typename Wanted> Strings others(const Wanted &is_wanted) const {
    Strings paths;
    for (size_t other = 0; other < test_count; ++other)
      if (other != test && is_wanted(other))
        paths.push_back(std::to_string(other));
    return paths;
  }

  std::uint64_t files_of(size_t commit) const {
    std::uint64_t files = 0;
    for (size_t at = 0; at < code_slots && commit > 0; ++at)
      if (history_.trees[commit].code.at(at) != history_.trees[commit - 1].code.at(at))
        files |= std::uint64_t{1} << (at / 2);
    for (size_t at = 0; at < test_count; ++at)
      if (history_.changes_test(commit, at))
        files |= std::uint64_t{1} << (code_slots + at);
    return files;
  }

  /// The tree, or the commit that has a conflict.
  std::variant<Tree, Id> tree_of(const Probe &probe) const {
    std::optional<Tree> tree = history_.trees[index_of(probe.commit)];
    std::optional<size_t> only_test;
    if (!probe.whole_revert)
      only_test = probe.test_from.empty() ? test : test_count;
    for (const Id &commit : probe.reverts)
      if (tree = index_of(commit) == 0 ? std::nullopt
                                       : history_.revert(*tree, index_of(commit), only_test);
          !tree)
        return commit;
    for (const Id &commit : probe.applies)
      if (tree = history_.apply(*tree, index_of(commit), test); !tree)
        return commit;
    if (!probe.test_from.empty())
      tree->tests.at(test) = history_.trees[index_of(probe.test_from)].tests.at(test);
    return *tree;
  }

  Observation run(const Tree &tree, size_t which, Result result, unsigned runs, bool xfail_passes) {
    using enum Observation::State;
    if (result == Result::absent)
      return {no_test};
    if (result == Result::machine_fails || result == Result::unbuildable)
      return {result == Result::unbuildable ? unbuildable : broken_host};
    if (result == Result::unsupported || (result == Result::xfails && !xfail_passes))
      return {.state = not_run, .is_disabled = true};
    if (!is_failure(result))
      return {.passes = runs};
    double rate = which == flaky_test_ && result == Result::crashes ? rate_ : 1;
    unsigned failures = std::binomial_distribution(runs, rate)(random_);
    Observation seen{.passes = runs - failures};
    if (failures > 0)
      seen.failures.push_back({failure_of(result), failures});
    if (seen.passes > 0 && causes_of(tree, which, Result::mismatches) != 0)
      seen.failures.push_back({failure_of(Result::mismatches), std::exchange(seen.passes, 0)});
    return seen;
  }

  const model::History &history_;
  std::mt19937 random_;
  size_t flaky_test_;
  std::vector<double> suspicion_;
  std::vector<double> seconds_;
  std::vector<bool> at_hand_;
  double rate_ = 1;
  std::optional<size_t> stale_after_;
  size_t incremental_builds_ = 0;
  std::optional<size_t> missing_from_graph_;
};

/// What is untrue in the comments. Each commit is the pull request of its index plus one, and
/// Buildbot has blamed all of the range.
std::string fault_in_comments(const model::History &history,
                              const std::vector<triage::Diagnosis> &diagnoses, bool flaky) {
  if (history.premerge) {
    std::optional<publish::Message> message = publish::premerge_message(diagnoses);
    for (size_t commit = history.good + 1; message && commit <= history.bad; ++commit)
      if (contains(lower(message->text), "not your change") &&
          !may_be_cleared(history, commit, flaky))
        return "a guilty pull request is cleared";
    return "";
  }
  std::vector<publish::Blamed> blamed;
  for (size_t commit = history.good + 1; commit <= history.bad; ++commit)
    blamed.push_back({static_cast<long>(commit) + 1, std::to_string(commit)});
  auto pull_request_of = [](const Id &id) { return static_cast<long>(index_of(id)) + 1; };
  for (const auto &[number, message] : publish::messages(diagnoses, blamed, pull_request_of)) {
    auto commit = static_cast<size_t>(number - 1);
    bool is_cleared = contains(lower(message.text), "not your change");
    if (is_cleared && !may_be_cleared(history, commit, flaky))
      return fmt::format("the guilty {} is cleared", commit);
    if (!is_cleared && std::ranges::none_of(diagnoses, [&](const triage::Diagnosis &one) {
          return one.finding.culprit == std::to_string(commit);
        }))
      return fmt::format("{} is told of another's failure", commit);
    bool has_changed_only_tests = !history.changes_code(commit);
    if (!is_cleared && has_changed_only_tests && contains(message.text, " broke `"))
      return fmt::format("{} is said to have broken what it has only tested", commit);
  }
  return "";
}

bool fails_alone(const model::History &history, size_t test, const Finding &finding) {
  const Tree &base = history.trees[index_of(finding.fails_on.value().commit)];
  std::optional<Tree> with = history.apply(base, index_of(finding.culprit), test);
  return with && !is_failure(result_of(base, test)) && is_failure(result_of(*with, test)) &&
         finding.advice == Advice::investigate;
}

std::string simulate_one(unsigned seed, bool flaky, Tally &tally) {
  const model::History history(seed);
  World world(history, seed, flaky);
  std::vector<size_t> tests = history.failing_tests();
  auto reported = [&](size_t i) {
    return failure_of(result_of(history.trees[history.bad], tests[i]));
  };
  std::vector<Kind> kinds;
  kinds.reserve(tests.size());
  for (size_t i = 0; i < tests.size(); ++i)
    kinds.push_back(reported(i).kind);

  Request request{.timeline = world.timeline, .quick = seed % 3 == 0};
  std::vector<triage::Diagnosis> diagnoses;
  std::string fault;
  triage::take_in_turn(kinds, [&](size_t first, const triage::Members &others) {
    Progress silent;
    world.test = tests[first];
    request.reported = reported(first);
    Finding finding = investigate(request, world, world, silent);
    if (!finding.culprit.empty())
      request.leads.push_back(finding.culprit);
    std::vector<Sibling> siblings;
    for (size_t other : others)
      siblings.push_back({std::to_string(tests[other]), reported(other)});
    std::vector<bool> shares = share_verdict(finding, siblings, world);
    for (size_t i = 0; i <= others.size(); ++i)
      if (size_t test = tests[i == 0 ? first : others[i - 1]]; i == 0 || shares[i - 1])
        if (std::string found = tally.count(history, test, finding); fault.empty())
          fault = found;
    // A rare failure can hide from all the runs, and then nobody is told anything.
    if (flaky && finding.verdict == Verdict::not_reproduced && contains(fault, "is denied"))
      fault.clear();
    if (!flaky && finding.verdict == Verdict::flaky)
      fault = "a steady failure is called flaky";
    diagnoses.push_back({.tests = {std::to_string(world.test)}, .finding = finding});
    return shares;
  });
  if (fault.empty())
    fault = fault_in_comments(history, diagnoses, flaky);
  for (const ProbeRecord &record :
       fault.empty() ? std::vector<ProbeRecord>() : diagnoses.front().finding.probes)
    fault += fmt::format("\n    {}{}: {}", record.probe.describe(),
                         record.probe.clean ? " (clean)" : "", record.describe());
  return fault;
}

} // namespace

std::string Tally::count(const model::History &history, size_t test, const Finding &finding) {
  ++answers[fmt::format("{}/{}", name_of(finding.verdict), name_of(finding.advice))];
  // Where a test was flaky before the range, the verdict for that names no commit.
  if (can_be_known(history, test) && (finding.verdict != Verdict::flaky ||
                                      *guilty_commits(history, test).begin() > history.good)) {
    ++knowable;
    named += finding.culprit.empty() ? 0 : 1;
  }
  std::string fault = fault_in(history, test, finding);
  if (finding.evidence == Evidence::apply) {
    ++applied;
    if (!fault.empty() && fails_alone(history, test, finding)) {
      ++applied_in_vain;
      fault.clear();
    }
  }
  return fault.empty() ? ""
                       : fmt::format("test {}: {} ({}, culprit {}: {})", test, fault,
                                     name_of(finding.verdict), finding.culprit, finding.reason);
}

std::string Tally::describe() const {
  std::string text = fmt::format(
      "{} histories: {} with a wrong answer; a commit is named for {} of the {} failing tests "
      "where one can be known ({:.2f}%)\n",
      histories, faults.size(), named, knowable, 100.0 * named / std::max(knowable, 1U));
  text +=
      fmt::format("{} of {} early answers by an apply name a commit that bad does not fail for\n",
                  applied_in_vain, applied);
  for (const auto &[answer, times] : answers)
    text += fmt::format("  {:6} {}\n", times, answer);
  constexpr size_t most_shown = 20;
  for (size_t i = 0; i < std::min(faults.size(), most_shown); ++i)
    text += faults[i] + "\n";
  return text;
}

Tally simulate(unsigned first_seed, unsigned histories, bool flaky) {
  Tally tally{.histories = histories};
  for (unsigned seed = first_seed; seed < first_seed + histories; ++seed)
    if (std::string fault = simulate_one(seed, flaky, tally); !fault.empty())
      tally.faults.push_back(
          fmt::format("seed {}: {}\n{}", seed, fault, model::History(seed).describe()));
  return tally;
}

} // namespace culprit::model
