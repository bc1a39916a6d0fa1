#include "culprit/bisect/bisection.hpp"

#include "culprit/core/error.hpp"
#include "local_lab.hpp"

namespace culprit::bisect {

struct Bisector::State {
  const Repository &repository;
  TestSettings settings;
  Progress &progress;
  Builder builder;
  std::unique_ptr<LocalLab> lab;
  std::vector<fs::path> journals; ///< of the investigations that have ended
};

Bisector::Bisector(const Repository &repository, BuildSettings build, TestSettings test,
                   Progress &progress)
    : state_(std::make_unique<State>(State{repository, std::move(test), progress,
                                           Builder(repository, std::move(build), progress)})) {}

Bisector::~Bisector() = default;

Finding Bisector::investigate(const Subject &subject, const Request &request) {
  auto &[repository, settings, progress, builder, lab, journals] = *state_;
  const Timeline &timeline = request.timeline;
  const std::vector<Id> &commits = timeline.commits;
  repository.require_files({commits.begin() + static_cast<long>(timeline.good), commits.end()},
                           builder.settings().exclude);
  Id bad_tree = repository.commit(commits[timeline.bad]).tree;
  if (Layout layout = Layout::of(repository, bad_tree);
      layout.project.empty() && repository.entry(bad_tree, "CMakeLists.txt").id.empty())
    throw Error("{} has no CMakeLists.txt in llvm/ or at its root; give --repo a clone of LLVM",
                short_id(commits[timeline.bad]));

  unsigned builds_before = builder.builds();
  // Code that nobody has reviewed must not put objects where other builds take them from.
  builder.share_objects(!timeline.premerge);
  lab = std::make_unique<LocalLab>(repository, builder, settings, subject, timeline, progress);
  Finding finding = bisect::investigate(request, lab->history(), *lab, progress);
  finding.builds = builder.builds() - builds_before;
  builder.cache_use().explain(finding.notes);
  if (finding.verdict != Verdict::infrastructure)
    journals.push_back(lab->journal());
  return finding;
}

std::optional<Bench> Bisector::bench(const Probe &probe) {
  auto prepared = state_->lab->prepare(probe);
  const auto *bench = std::get_if<Bench>(&prepared);
  return bench != nullptr ? std::optional(*bench) : std::nullopt;
}

void Bisector::warm(const Id &commit) {
  state_->builder.select_back_ends({});
  BuildResult result =
      state_->builder.build_clean(state_->repository.commit(commit).tree,
                                  {"llc", "opt", "FileCheck", "count"}, short_id(commit));
  if (const auto *failed = std::get_if<BuildFailed>(&result))
    throw Error("{}", first_build_error(failed->log));
}

void Bisector::finish() {
  for (const fs::path &journal : std::exchange(state_->journals, {}))
    fs::remove(journal);
}

} // namespace culprit::bisect
