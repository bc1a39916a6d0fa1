// predict REPO SOURCE BUILD TABLE [TARGET]: what finding each known culprit would cost.
//
// The real investigation runs with real in-memory reverts. Nothing is built: a probe fails if it
// holds the culprit, and its cost comes from the graph and log of BUILD, a folder in which llc has
// been built from SOURCE. TABLE has a header line, then: commits, good, bad, culprit.
#include "builds/graph.hpp"
#include "culprit/bisect/investigate.hpp"
#include "culprit/bisect/planner.hpp"
#include "git_history.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

using namespace culprit;
using namespace culprit::bisect;

namespace {

/// Adds up what a sequence of trees costs over one ccache, starting with bad built.
class Meter {
public:
  Meter(const Survey &survey, double clean_seconds)
      : survey_(survey), costs_(survey), clean_seconds_(clean_seconds), last_(costs_.without({})) {}

  void build(const Applied &tree, bool clean) {
    bool changes = false;
    for (size_t i = 0; i < tree.size(); ++i)
      changes = changes || (tree[i] != last_[i] && survey_.changes_tool[i]);
    if (clean && cleanly_built_.insert(tree).second)
      seconds += clean_seconds_;
    if (changes)
      seconds += costs_.cost(tree);
    costs_.built(last_ = tree);
  }
  const CostModel &costs() const { return costs_; }

  double seconds = 0;

private:
  const Survey &survey_;
  CostModel costs_;
  double clean_seconds_;
  Applied last_;
  std::set<Applied> cleanly_built_{last_};
};

class PredictingLab : public Lab {
public:
  PredictingLab(const Repository &repository, GitHistory &history, const BuildGraph &graph,
                const Timeline &timeline, const Id &culprit)
      : repository_(repository), history_(history), graph_(graph),
        range_(timeline.commits.begin() + 1, timeline.commits.end()), culprit_(index_of(culprit)),
        survey_(PredictingLab::survey(range_)), meter_(survey_, graph.uncached_seconds()) {}

  Observation observe(const Probe &probe, unsigned runs) override {
    if (std::holds_alternative<GitHistory::Stuck>(history_.tree_of(probe)))
      return {Observation::State::conflict};
    Applied tree(range_.size(), false);
    if (has(range_, probe.commit))
      tree = meter_.costs().up_to(index_of(probe.commit));
    for (const Id &id : probe.reverts)
      tree[index_of(id)] = false;
    meter_.build(tree, probe.clean);
    if (tree[culprit_])
      return {.failures = {{{.kind = Kind::crash, .tool = "llc"}, runs}}};
    return {.passes = runs};
  }

  std::optional<Id> conflicting(const Probe &probe) override { return history_.conflicting(probe); }

  Survey survey(const std::vector<Id> &commits) override {
    return history_.survey(graph_, commits, repository_.commit(range_.back()).tree);
  }

  double seconds() const { return meter_.seconds; }

  /// `git bisect` halves all commits, builds incrementally, and confirms nothing.
  double seconds_of_git_bisect() const {
    Meter meter(survey_, 0);
    for (size_t first = 0, last = range_.size() - 1; first < last;) {
      size_t middle = std::midpoint(first, last);
      meter.build(meter.costs().up_to(middle), false);
      if (culprit_ <= middle)
        last = middle;
      else
        first = middle + 1;
    }
    return meter.seconds;
  }

private:
  size_t index_of(const Id &id) const {
    return static_cast<size_t>(std::ranges::find(range_, id) - range_.begin());
  }

  const Repository &repository_;
  GitHistory &history_;
  const BuildGraph &graph_;
  std::vector<Id> range_;
  size_t culprit_;
  Survey survey_;
  Meter meter_;
};

void run(const Strings &arguments) {
  Repository repository(arguments[0]);
  Strings back_ends{arguments.size() > 4 ? arguments[4] : "X86"};
  std::string table = read_file(arguments[3]);
  std::vector<std::string_view> rows = lines_of(table);
  std::optional<BuildGraph> graph;
  std::array<double, 2> log_ratios{};
  size_t ranked_high = 0;
  fmt::print("commits\tculprit\trank\tgit bisect\tearly\tconfirmed (predicted CPU seconds)\n");
  for (std::string_view row : std::span(rows).subspan(1)) {
    std::vector<std::string_view> cells = split(row, '\t');
    auto commit = [&](size_t column) { return repository.resolve(std::string(cells.at(column))); };
    Timeline timeline = repository.timeline(commit(1), commit(2), std::nullopt, 0);
    GitHistory history(repository, timeline, {back_ends}, {});
    if (!graph)
      graph.emplace(history.layout(), arguments[1], arguments[2], Strings{"llc"});

    std::vector<Suspicion> ranking =
        rank(repository, {timeline.commits.begin() + 1, timeline.commits.end()}, {back_ends});
    auto place = std::ranges::find(ranking, commit(3), &Suspicion::commit) - ranking.begin() + 1;
    ranked_high += place <= (ranking.size() <= 32 ? 5 : 10) ? 1 : 0;
    fmt::print("{}\t{}\t{}", ranking.size(), cells[3], place);
    for (bool quick : {true, false}) {
      PredictingLab lab(repository, history, *graph, timeline, commit(3));
      Progress silent;
      Finding finding = investigate({.timeline = timeline, .quick = quick}, history, lab, silent);
      if (quick)
        fmt::print("\t{:.0f}", lab.seconds_of_git_bisect());
      fmt::print("\t{:.0f}{}", lab.seconds(), finding.culprit == commit(3) ? "" : " (not found)");
      log_ratios.at(quick ? 0 : 1) += std::log(lab.seconds() / lab.seconds_of_git_bisect());
    }
    fmt::print("\n");
  }
  auto count = static_cast<double>(rows.size() - 1);
  fmt::print("\nOf git bisect's cost, as a geometric mean: the early answer {:.3f}, the confirmed "
             "one {:.3f}.\n"
             "The culprit is among the first 5 of up to 32 commits, or else the first 10, in {} of "
             "{} rows.\n",
             std::exp(log_ratios[0] / count), std::exp(log_ratios[1] / count), ranked_high, count);
}

} // namespace

int main(int argc, char **argv) try {
  if (argc < 5)
    throw std::invalid_argument("usage: predict REPO SOURCE BUILD TABLE [TARGET]");
  run({argv + 1, argv + argc});
} catch (const std::exception &error) {
  std::fputs(error.what(), stderr);
  return 2;
}
