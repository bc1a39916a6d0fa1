#include "culprit/bisect/bisection.hpp"

#include "culprit/core/error.hpp"
#include "reproduction.hpp"

namespace culprit::bisect {

struct Bisector::State {
  const Repository &repository;
  TestSettings settings;
  Progress &progress;
  BuildStore store;
  std::unique_ptr<Reproduction> latest;
  std::vector<fs::path> journals; ///< of the investigations that have ended
};

Bisector::Bisector(const Repository &repository, BuildSettings build, TestSettings test,
                   Progress &progress)
    : state_(std::make_unique<State>(State{repository, std::move(test), progress,
                                           BuildStore(repository, std::move(build), progress)})) {}

Bisector::~Bisector() = default;

Finding Bisector::investigate(const Subject &subject, const Request &request) {
  auto &[repository, settings, progress, store, latest, journals] = *state_;
  const Timeline &timeline = request.timeline;
  const std::vector<Id> &commits = timeline.commits;
  repository.require_files({commits.begin() + static_cast<long>(timeline.good), commits.end()},
                           store.settings().exclude);
  Id bad_tree = repository.commit(commits[timeline.bad]).tree;
  if (Layout layout = Layout::of(repository, bad_tree);
      layout.project.empty() && repository.entry(bad_tree, "CMakeLists.txt").id.empty())
    throw Error("{} has no CMakeLists.txt in llvm/ or at its root; give --repo a clone of LLVM",
                short_id(commits[timeline.bad]));

  unsigned builds_before = store.builds();
  // Code that nobody has reviewed must not put objects where other builds take them from.
  store.share_objects(!timeline.premerge);
  latest = std::make_unique<Reproduction>(repository, store, settings, subject, request, progress);
  Finding finding = latest->investigate();
  finding.builds = store.builds() - builds_before;
  store.cache_use().explain(finding.notes);
  if (finding.verdict != Verdict::infrastructure)
    std::ranges::copy(latest->journals(), std::back_inserter(journals));
  return finding;
}

std::vector<bool> Bisector::share_verdict(const Finding &finding,
                                          const std::vector<Sibling> &siblings) {
  return state_->latest->share_verdict(finding, siblings);
}

std::optional<Bench> Bisector::bench(const Probe &probe) { return bench(probe, {}); }

std::optional<Bench> Bisector::bench(const Probe &probe, const Strings &also) {
  return state_->latest->lab().bench(probe, also);
}

std::string Bisector::test_output(const Probe &probe) {
  return state_->latest->lab().test_output(probe);
}

void Bisector::warm(const Id &commit) {
  state_->store.use({});
  BuildResult result =
      state_->store.build_clean(state_->repository.commit(commit).tree,
                                {"llc", "opt", "FileCheck", "count"}, short_id(commit));
  if (const auto *failed = std::get_if<BuildFailed>(&result))
    throw Error("{} (the log is {})", whole_build_error(failed->log), failed->log_file.string());
}

void Bisector::finish() {
  for (const fs::path &journal : std::exchange(state_->journals, {}))
    fs::remove(journal);
}

} // namespace culprit::bisect
