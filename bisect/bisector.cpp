#include "culprit/bisect/bisection.hpp"

#include "builds/needs.hpp"
#include "culprit/core/error.hpp"
#include "labs.hpp"
#include "reproduction.hpp"

namespace culprit::bisect {

namespace {

void require_cmake_project(const Repository &repository, const Id &commit) {
  Id tree = repository.commit(commit).tree;
  if (Layout::of(repository, tree).project.empty() &&
      repository.entry(tree, "CMakeLists.txt").id.empty())
    throw Error("{} has no CMakeLists.txt in llvm/ or at its root; give --repo a clone of LLVM",
                short_id(commit));
}

/// Puts the store into the configuration for these tools, and returns the targets to build.
Strings prepare_to_store(const Repository &repository, BuildStore &store,
                         const std::vector<Id> &commits, const ToolChoice &choice) {
  repository.require_files(commits, store.settings().exclude);
  require_cmake_project(repository, commits.back());
  StoredNeeds needs = needs_to_store(repository, repository.commit(commits.back()).tree,
                                     choice.tools, choice.back_ends, store.settings());
  store.share_objects(true);
  store.use(needs.config);
  return needs.targets;
}

/// A tree that does not configure cannot say which tools it has, and passes.
void require_tools(BuildStore &store, const Id &tree, const ToolChoice &choice) {
  if (choice.skips_absent)
    return;
  std::shared_ptr<const Snapshot> snapshot = store.stored(tree, {});
  std::optional<fs::path> folder = snapshot ? std::nullopt : store.folder_of(tree);
  for (const std::string &name : choice.tools)
    if (snapshot ? !has(snapshot->targets, target_of(name))
                 : folder && !store.outputs_of(*folder).contains(target_of(name)))
      throw Error("the tree has no target '{}'; name a tool such as llc, opt or clang", name);
}

/// Throws if the fault is this machine's.
std::string error_of(const BuildFailed &failed) {
  if (Observation seen = observation_of(failed); seen.state == Observation::State::broken_host)
    throw Error("{}", seen.detail);
  return fmt::format("{} (the log is {})", whole_build_error(failed.log), failed.log_file.string());
}

Stored store_commits(const Repository &repository, BuildStore &builds, Progress &progress,
                     const std::vector<Id> &commits, const ToolChoice &choice, AfterStoring after) {
  Strings targets = prepare_to_store(repository, builds, commits, choice);
  // Configuring is enough to refuse a misspelt name, and the builds use what it leaves.
  Id last = repository.commit(commits.back()).tree;
  if (!choice.skips_absent && !builds.stored(last, {}))
    builds.build_clean(last, {}, short_id(commits.back()));
  require_tools(builds, last, choice);

  Stored stored;
  for (size_t done = 0; const Id &id : commits) {
    unsigned builds_before = builds.builds();
    std::optional<BuildFailed> failed = builds.store(repository.commit(id), targets, after);
    bool was_built = builds.builds() > builds_before;
    stored.builds += was_built ? 1 : 0;
    if (failed)
      stored.unbuildable.emplace_back(id, error_of(*failed));
    if (failed || was_built)
      progress.note(fmt::format("{} ({} of {}) {}", short_id(id), done + 1, commits.size(),
                                failed ? "does not build" : "is built and stored"));
    ++done;
  }
  for (const Id &id : commits)
    if (!builds.stored(repository.commit(id).tree, targets) &&
        std::ranges::count(stored.unbuildable, id, &std::pair<Id, std::string>::first) == 0)
      stored.thinned_out.push_back(id);
  stored.bytes = builds.stored_bytes();
  return stored;
}

} // namespace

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
  require_cmake_project(repository, commits[timeline.bad]);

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

void Bisector::warm(const Id &commit) { warm(commit, ToolChoice::common()); }

void Bisector::warm(const Id &commit, const ToolChoice &choice) {
  for (const auto &[id, error] : store({commit}, choice).unbuildable)
    throw NoResult("{}", error);
}

Stored Bisector::store(const std::vector<Id> &commits, const ToolChoice &choice) {
  auto &[repository, settings, progress, builds, latest, journals] = *state_;
  return store_commits(repository, builds, progress, commits, choice, AfterStoring::discard);
}

fs::path Bisector::tools_of(const Id &commit, const ToolChoice &choice) {
  auto &[repository, settings, progress, builds, latest, journals] = *state_;
  Id tree = repository.commit(commit).tree;
  Strings targets = prepare_to_store(repository, builds, {commit}, choice);
  BuildConfig wanted = builds.config();
  BuildConfig stored = builds.stored_config(wanted, {tree}).value_or(wanted);
  // Here no list of back ends means all of them, and not any.
  builds.use(wanted.back_ends.empty() && !stored.back_ends.empty() ? wanted : stored);
  std::optional<Tools> tools = builds.unpack(tree, targets, short_id(commit));
  if (!tools) {
    // Someone who asks for one commit's tools is likely to search from there.
    Stored made = store_commits(repository, builds, progress, {commit}, choice, AfterStoring::keep);
    for (const auto &[id, error] : made.unbuildable)
      throw NoResult("{} does not build: {}", short_id(id), error);
    tools = builds.unpack(tree, targets, short_id(commit));
  }
  if (!tools)
    throw Error("the tools of {} do not fit into the store; raise build.keep_gib",
                short_id(commit));
  require_tools(builds, tree, choice);
  for (const std::string &name : choice.skips_absent ? Strings() : choice.tools)
    if (!is_program(tools->folder / "bin" / name))
      throw Error("the target '{0}' makes no bin/{0}; name a tool such as llc, opt or clang", name);
  return tools->folder / "bin";
}

void Bisector::finish() {
  for (const fs::path &journal : std::exchange(state_->journals, {}))
    fs::remove(journal);
}

} // namespace culprit::bisect
