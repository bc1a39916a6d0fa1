// predict REPO COMMIT STATE_DIR TABLE [-DOPTION|EXCLUDED]...: what finding each known culprit would
// cost.
//
// With $PREDICT_EXPLAIN set, each probe goes to standard error.
//
// The real investigation runs with real in-memory reverts. Only COMMIT's llc is built, for X86,
// with these CMake options and without the EXCLUDED folders. A probe fails if it holds the culprit,
// and its cost comes from that build's graph and times. TABLE has a header line, then: commits,
// good, bad, culprit.
#include "builds/build_store.hpp"
#include "builds/graph.hpp"
#include "builds/needs.hpp"
#include "culprit/bisect/investigate.hpp"
#include "culprit/bisect/planner.hpp"
#include "git_history.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

using namespace culprit;
using namespace culprit::bisect;

namespace {

const Failure crash{.kind = Kind::crash, .tool = "llc", .message = "It has failed."};

/// What the predictions rest on.
struct Measured {
  BuildGraph graph;
  double clean_seconds = 0; ///< for a clean build whose objects are all cached
};

Measured measure(const Repository &repository, const Id &tree, const BuildSettings &settings) {
  Progress silent;
  BuildStore store(repository, settings, silent);
  StoredNeeds needs = needs_to_store(repository, tree, {"llc"}, {"X86"}, settings);
  store.use(needs.config);
  auto build = [&] {
    std::optional<fs::path> folder = store.compiled_folder(tree, needs.targets, "");
    if (!folder)
      throw std::runtime_error("llc does not build");
    return *folder;
  };
  build();
  while (std::optional<fs::path> kept = store.folder_of(tree))
    BuildFolder{*kept}.discard();
  double before = cpu_seconds();
  fs::path folder = build();
  double clean_seconds = cpu_seconds() - before;
  return {{Layout::of(repository, tree),
           store.source(),
           folder,
           {"llc"},
           store.work_times(),
           store.precompiles()},
          clean_seconds};
}

/// Adds up what a sequence of trees costs over one ccache, starting with bad or good built.
class Meter {
public:
  Meter(const Survey &survey, double clean_seconds, bool has_bad)
      : survey_(survey), costs_(survey, has_bad), clean_seconds_(clean_seconds),
        last_(has_bad ? costs_.without({}) : costs_.only({})) {}

  void build(const Applied &tree, bool clean) {
    bool changes = false;
    for (size_t i = 0; i < tree.size(); ++i)
      changes = changes || (tree[i] != last_[i] && survey_.changes_tool[i]);
    if (clean && !cleanly_built_.insert(tree).second)
      return; // its folder is kept
    if (clean)
      seconds += clean_seconds_;
    if (changes)
      seconds += costs_.cost(tree);
    costs_.built(last_ = tree);
  }
  bool has_built_clean(const Applied &tree) const { return cleanly_built_.contains(tree); }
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
  PredictingLab(const Repository &repository, GitHistory &history, const Measured &measured,
                const Timeline &timeline, const Id &culprit, bool has_bad)
      : repository_(repository), history_(history), graph_(measured.graph),
        range_(timeline.commits.begin() + 1, timeline.commits.end()), culprit_(index_of(culprit)),
        has_bad_(has_bad), clean_seconds_(measured.clean_seconds),
        survey_(PredictingLab::survey(range_)), meter_(survey_, measured.clean_seconds, has_bad) {}

  Observation observe(const Probe &probe, unsigned runs) override {
    if (std::holds_alternative<GitHistory::Stuck>(history_.tree_of(probe)))
      return {Observation::State::conflict};
    Applied tree = tree_of(probe);
    meter_.build(tree, probe.clean);
    if (tree[culprit_])
      return {.failures = {{crash, runs}}};
    return {.passes = runs};
  }

  bool is_at_hand(const Probe &probe) override { return meter_.has_built_clean(tree_of(probe)); }

  std::optional<Id> conflicting(const Probe &probe) override { return history_.conflicting(probe); }

  Survey survey(const std::vector<Id> &commits) override {
    return history_.survey(graph_, commits, repository_.commit(range_.back()).tree);
  }

  double seconds() const { return meter_.seconds; }

  /// What the culprit and its parent alone cost, below which no confirmed answer can be.
  double least_seconds() const {
    Meter meter(survey_, clean_seconds_, has_bad_);
    Applied tree = meter.costs().up_to(culprit_);
    meter.build(tree, true);
    tree[culprit_] = false;
    meter.build(tree, true);
    return meter.seconds;
  }

  /// `git bisect` halves all commits, builds incrementally, and confirms nothing.
  double seconds_of_git_bisect() const {
    Meter meter(survey_, 0, has_bad_);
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
  Applied tree_of(const Probe &probe) const {
    Applied tree(range_.size(), false);
    if (has(range_, probe.commit))
      tree = meter_.costs().up_to(index_of(probe.commit));
    for (const Id &id : probe.reverts)
      tree[index_of(id)] = false;
    for (const Id &id : probe.applies)
      tree[index_of(id)] = true;
    return tree;
  }

  size_t index_of(const Id &id) const {
    return static_cast<size_t>(std::ranges::find(range_, id) - range_.begin());
  }

  const Repository &repository_;
  GitHistory &history_;
  const BuildGraph &graph_;
  std::vector<Id> range_;
  size_t culprit_;
  bool has_bad_;
  double clean_seconds_;
  Survey survey_;
  Meter meter_;
};

/// Notes the cost so far when the culprit is first confirmed.
class Confirmation : public Progress {
public:
  explicit Confirmation(const PredictingLab &lab) : lab_(lab) {}

  void note(std::string_view text) override {
    if (std::getenv("PREDICT_EXPLAIN") != nullptr)
      fmt::print(stderr, "{:6.0f} s  {}\n", lab_.seconds(), text);
    if (!seconds && text.starts_with("on clean builds"))
      seconds = lab_.seconds();
  }

  std::optional<double> seconds;

private:
  const PredictingLab &lab_;
};

/// Costs as shares of `git bisect`'s.
struct Shares {
  std::vector<double> all;

  std::string describe() const {
    double logarithms = 0;
    for (double share : all)
      logarithms += std::log(share);
    return fmt::format(
        "{:.3f} as a geometric mean, at most {:.2f}, and over 1.1 in {} of {} rows",
        std::exp(logarithms / static_cast<double>(all.size())), std::ranges::max(all),
        std::ranges::count_if(all, [](double share) { return share > 1.1; }), all.size());
  }
};

void run(const Strings &arguments) {
  Repository repository(arguments[0]);
  const Strings back_ends{"X86"};
  BuildSettings settings{.state_dir = arguments[2]};
  for (const std::string &more : std::span(arguments).subspan(4))
    (more.starts_with("-D") ? settings.cmake_args : settings.exclude).push_back(more);
  const Measured measured =
      measure(repository, repository.commit(repository.resolve(arguments[1])).tree, settings);
  fmt::print("A clean build with all objects cached takes {:.1f} s of CPU (measured).\n\n",
             measured.clean_seconds);
  std::string table = read_file(arguments[3]);
  std::vector<std::string_view> rows = lines_of(table);
  std::map<std::string, Shares> shares;
  size_t ranked_high = 0;
  fmt::print("commits\tculprit\trank\treverts\tpredicted CPU seconds of git bisect and of 1 to 4 "
             "below, with good built and then with bad built\n");
  for (std::string_view row : std::span(rows).subspan(1)) {
    std::vector<std::string_view> cells = split(row, '\t');
    auto commit = [&](size_t column) { return repository.resolve(std::string(cells.at(column))); };
    Timeline timeline = repository.timeline(commit(1), commit(2), std::nullopt, 0);
    GitHistory history(repository, timeline, {back_ends}, {});

    std::vector<Suspicion> ranking =
        rank(repository, {timeline.commits.begin() + 1, timeline.commits.end()}, {back_ends});
    auto place = std::ranges::find(ranking, commit(3), &Suspicion::commit) - ranking.begin() + 1;
    ranked_high += place <= (ranking.size() <= 32 ? 5 : 10) ? 1 : 0;
    fmt::print("{}\t{}\t{}\t{}", ranking.size(), cells[3], place,
               history.conflicting({.commit = commit(2), .reverts = {commit(3)}}) ? "no" : "yes");
    for (bool has_bad : {false, true}) {
      Request request{.timeline = timeline, .reported = crash, .quick = true, .explain = true};
      PredictingLab early(repository, history, measured, timeline, commit(3), has_bad);
      PredictingLab whole(repository, history, measured, timeline, commit(3), has_bad);
      Progress silent;
      Id first = investigate(request, history, early, silent).culprit;
      request.quick = false;
      Confirmation confirmation(whole);
      if (investigate(request, history, whole, confirmation).culprit != commit(3) ||
          first != commit(3))
        throw std::runtime_error("the culprit is not found");
      double peer = early.seconds_of_git_bisect();
      fmt::print("\t{:.0f}", peer);
      for (const auto &[what, seconds] :
           {std::pair{"1. the early answer", early.seconds()},
            {"2. the confirmed culprit", confirmation.seconds.value()},
            {"3. that with bad and the revert", whole.seconds()},
            {"4. the least for a confirmed culprit", early.least_seconds()}}) {
        fmt::print("\t{:.0f}", seconds);
        shares[fmt::format("With {} built, {}", has_bad ? "bad" : "good", what)].all.push_back(
            seconds / peer);
      }
    }
    fmt::print("\n");
  }
  fmt::print("\n");
  for (const auto &[what, share] : shares)
    fmt::print("{}, as a share of git bisect: {}.\n", what, share.describe());
  fmt::print("The culprit is among the first 5 of up to 32 commits, or else the first 10, in {} of "
             "{} rows.\n",
             ranked_high, rows.size() - 1);
}

} // namespace

int main(int argc, char **argv) try {
  if (argc < 5)
    throw std::invalid_argument(
        "usage: predict REPO COMMIT STATE_DIR TABLE [-DOPTION|EXCLUDED]...");
  run({argv + 1, argv + argc});
} catch (const std::exception &error) {
  std::fputs(error.what(), stderr);
  return 2;
}
