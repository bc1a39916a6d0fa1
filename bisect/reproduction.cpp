#include "reproduction.hpp"

#include "builds/needs.hpp"
#include "culprit/core/pattern.hpp"
#include "search/head_start.hpp"
#include "search/observer.hpp"

#include <fmt/core.h>

namespace culprit::bisect {
namespace {

using enum Observation::State;
using Flags = BuildConfig::Flags;

bool has_hung(const Observation &seen) {
  return std::ranges::any_of(seen.failures,
                             [](const Sighting &one) { return one.failure.kind == Kind::timeout; });
}

/// Whether a tool says that a part of LLVM is not compiled in.
bool lacks_a_component(const Observation &seen) {
  static const Pattern complaint("unable to get target for|No available targets|invalid target '|"
                                 "no targets are registered|not compiled in");
  return !seen.failures.empty() && matches(seen.log, complaint);
}

bool has_missed_the_failure(const Finding &finding) {
  return finding.verdict == Verdict::not_reproduced ||
         (finding.verdict == Verdict::inconclusive && !finding.failure);
}

Id tree_of_bad(const Repository &repository, const Timeline &timeline) {
  return GitHistory(repository, timeline, {}, {}).own_tree(timeline.commits[timeline.bad]);
}

/// CMake refuses a project that is not in the checkout.
void drop_absent_projects(CMakeOptions &options, const Repository &repository, const Id &tree,
                          const Strings &exclude) {
  auto projects = options.find("LLVM_ENABLE_PROJECTS");
  if (projects == options.end())
    return;
  Strings names = words_of(replace_all(projects->second, ";", " "));
  std::erase_if(names, [&](const std::string &name) {
    return name == "all" ? !exclude.empty()
                         : has(exclude, name) || repository.entry(tree, name).id.empty();
  });
  projects->second = join(names, ";");
  if (names.empty())
    options.erase(projects);
}

} // namespace

Reproduction::Reproduction(const Repository &repository, BuildStore &store,
                           const TestSettings &settings, Subject subject, Request request,
                           Progress &progress)
    : repository_(repository), store_(store), settings_(settings), subject_(std::move(subject)),
      request_(std::move(request)), progress_(progress),
      bad_tree_(tree_of_bad(repository, request_.timeline)),
      smallest_(smallest_config(repository, bad_tree_, subject_, store.settings())),
      builder_(BuilderOptions::of(request_.builder, smallest_, store.settings().cmake_args)) {
  drop_absent_projects(builder_.behaviour, repository, bad_tree_, store.settings().exclude);
}

void Reproduction::open_lab(const BuildConfig &config) {
  lab_ = std::make_unique<LocalLab>(repository_, store_, config, settings_, subject_,
                                    request_.timeline, progress_);
  if (has(journals_, lab_->journal()))
    return;
  journals_.push_back(lab_->journal());
  if (size_t known = lab_->remembered().size(); known > 0)
    progress_.note(fmt::format("resuming after {}", counted(known, "probe")));
}

/// A larger configuration that the store has is cheaper than the smallest.
BuildConfig Reproduction::cheapest_config() {
  const Timeline &timeline = request_.timeline;
  std::vector<Id> trees{repository_.commit(timeline.commits.back()).tree};
  for (size_t commit = timeline.good; commit <= timeline.bad; ++commit)
    trees.push_back(repository_.commit(timeline.commits[commit]).tree);
  return store_.stored_config(smallest_, trees).value_or(smallest_);
}

Observation Reproduction::try_bad(BuildConfig config) {
  const Timeline &timeline = request_.timeline;
  Probe bad{.commit = timeline.commits[timeline.bad],
            .onto = timeline.premerge ? timeline.commits[timeline.good] : Id(),
            .clean = true};
  for (;;) {
    open_lab(config);
    Observation seen = lab_->peek(bad, runs_to_confirm);
    if (lab_->missing_project() == nullptr)
      return seen;
    progress_.note(
        fmt::format("the test also needs the project {}", lab_->missing_project()->name));
    config.enable(*lab_->missing_project());
  }
}

bool Reproduction::shows_failure(const Observation &seen) const {
  if (store_.is_unoptimized() && has_hung(seen))
    return false; // it may only be slow
  return std::ranges::any_of(seen.failures, [&](const Sighting &one) {
    return request_.reported ? Signature(*request_.reported).admits(Signature(one.failure))
                             : !lacks_a_component(seen);
  });
}

/// Tries only what has failed to build, so that a real error does not cost a second whole build.
bool Reproduction::builds_with_builders_flags(const BuildConfig &config) {
  Strings outputs = lab_->failed_outputs();
  store_.use(config);
  const Timeline &timeline = request_.timeline;
  if (outputs.empty())
    outputs = {"build.ninja"};
  return std::holds_alternative<Tools>(
      store_.build_clean(bad_tree_, outputs, short_id(timeline.commits[timeline.bad])));
}

Observation Reproduction::choose_first_config() {
  // The probe flags can hide a compile error, and cannot tell a hang from a slow test.
  if (std::holds_alternative<BuildOutput>(subject_) ||
      (request_.reported && request_.reported->kind == Kind::timeout)) {
    Observation seen = try_bad(builder_.as_the_builder(smallest_));
    if (seen.state != unbuildable || builder_.behaviour.empty())
      return seen;
    progress_.note("bad does not build here with the builder's options, so they are left out");
    for (const auto &[name, value] : std::exchange(builder_.behaviour, {}))
      builder_.refused.push_back(name);
    return try_bad(builder_.as_the_builder(smallest_));
  }

  Observation seen = try_bad(cheapest_config());
  BuildConfig config = store_.config();
  BuildConfig optimized = config;
  optimized.flags = Flags::builder;
  optimized.compiler = builder_.compiler;
  for (const auto &option : builder_.compiling)
    if (option.first == "LLVM_ENABLE_LLD" || option.first == "LLVM_USE_LINKER")
      optimized.options.insert(option);
  if (seen.state == unbuildable) {
    if (!builds_with_builders_flags(optimized)) {
      store_.use(config);
      return seen;
    }
    progress_.note("bad does not build with the probe flags, so a builder's flags are used");
    return try_bad(optimized);
  }
  if (has_hung(seen) && store_.is_unoptimized()) {
    progress_.note("the test is over its time limit, so the tools are built with optimization");
    return try_bad(optimized);
  }
  if (!seen.failures.empty() && !shows_failure(seen) &&
      (!config.back_ends.empty() || !config.static_analyzer)) {
    progress_.note("the test fails differently, so all of LLVM's back ends are built");
    tried_.push_back(describe_config());
    config.back_ends.clear();
    config.static_analyzer = true;
    return try_bad(config);
  }
  return seen;
}

/// Leaves out one option after another. Most of these builds are in ccache already, as they are
/// close to either the builder's configuration or the probe's.
void Reproduction::drop_needless_options() {
  BuildConfig config = store_.config();
  for (const auto &[name, value] : builder_.behaviour) {
    BuildConfig fewer = config;
    fewer.options.erase(name);
    if (fewer.options.empty())
      break;
    progress_.note(fmt::format("trying without the builder's {}", name));
    if (shows_failure(try_bad(fewer)))
      config = store_.config();
  }
  if (config != store_.config())
    try_bad(config);
}

bool Reproduction::find_builders_config(const BuildConfig &first, bool has_run) {
  std::vector<BuildConfig> candidates;
  BuildConfig with_options = first;
  with_options.options = builder_.behaviour;
  with_options.static_analyzer = true;
  if (first.flags == Flags::probe && !builder_.behaviour.empty())
    candidates.push_back(with_options);
  // Other flags cannot make lit run a test that it calls unsupported.
  if (has_run && first != builder_.as_the_builder(first) &&
      (store_.is_unoptimized() || first.flags == Flags::builder ||
       builder_.compiler == CompilerFamily::gcc))
    candidates.push_back(builder_.as_the_builder(first));
  // Each compiler rejects code that the other accepts.
  if (std::holds_alternative<BuildOutput>(subject_) &&
      builder_.compiler == CompilerFamily::system) {
    candidates.push_back(first);
    candidates.back().compiler =
        store_.compiler().is_clang() ? CompilerFamily::gcc : CompilerFamily::clang;
  }
  for (const BuildConfig &config : candidates) {
    add_new(tried_, {describe_config()});
    store_.use(config);
    progress_.note("the failure has not shown, so this is tried: " + describe_config());
    if (!shows_failure(try_bad(config))) {
      other_configs_.push_back(store_.config());
      continue;
    }
    if (config.flags == Flags::probe)
      drop_needless_options();
    return true;
  }
  add_new(tried_, {describe_config()});
  return false;
}

std::string Reproduction::describe_config() const {
  static const Pattern release(R"((\d+)\.\d+\.\d+)");
  const BuildConfig &config = store_.config();
  std::string number;
  matches(store_.compiler().version, release, &number);
  Strings parts{fmt::format("{} {}", store_.compiler().is_clang() ? "Clang" : "GCC", number)};
  if (!has_own_optimization(store_.settings().cmake_args))
    parts.emplace_back(store_.is_unoptimized() ? "no optimization" : "a builder's flags");
  if (!config.options.contains("LLVM_ENABLE_ASSERTIONS") &&
      !cmake_value(store_.settings().cmake_args, "LLVM_ENABLE_ASSERTIONS"))
    parts.emplace_back("assertions");
  if (!config.options.contains("LLVM_TARGETS_TO_BUILD") &&
      !cmake_value(store_.settings().cmake_args, "LLVM_TARGETS_TO_BUILD"))
    parts.push_back(config.back_ends.empty() ? "all back ends" : join(config.back_ends, " and "));
  if (!config.options.empty())
    parts.push_back("the builder's " + describe(config.options));
  return join(parts, ", ");
}

void Reproduction::explain(Finding &finding) const {
  const BuildConfig &config = store_.config();
  bool is_known = !request_.builder.options.empty();
  if (has_missed_the_failure(finding)) {
    if (finding.verdict == Verdict::not_reproduced || tried_.size() > 1)
      finding.notes.push_back(fmt::format("Tried with: {}.", join(tried_, "; ")));
  } else if (!tried_.empty() && config.flags == Flags::probe && !config.options.empty()) {
    finding.notes.push_back(fmt::format("It shows here only with the builder's {}. Built with: {}.",
                                        describe(config.options), describe_config()));
  } else if (!tried_.empty()) {
    finding.notes.push_back(fmt::format("Built with: {}. It does not show with: {}.",
                                        describe_config(), join(tried_, "; ")));
  } else if (is_known && finding.failure) {
    finding.notes.push_back(fmt::format(
        "Built with: {}.{}", describe_config(),
        config.options.empty() ? " It shows without any of the builder's CMake options." : ""));
  }
  if (!builder_.refused.empty())
    finding.notes.push_back(fmt::format("Not taken from the builder's configuration: {}.",
                                        join(builder_.refused, ", ")));
  if (!request_.builder.compiler.empty() && has_missed_the_failure(finding))
    finding.notes.push_back(
        fmt::format("The builder's compiler is {}.", request_.builder.compiler));
}

Finding Reproduction::investigate() {
  // If this misses the failure, bad has to show which configuration has it.
  open_lab(cheapest_config());
  if (has_head_start(request_, lab_->history(), *lab_))
    if (Finding finding = bisect::investigate(request_, lab_->history(), *lab_, progress_);
        !has_missed_the_failure(finding)) {
      explain(finding);
      return finding;
    }

  Observation seen = choose_first_config();
  is_unbuildable_ = seen.state == unbuildable;
  BuildConfig first = store_.config();
  Finding finding = bisect::investigate(request_, lab_->history(), *lab_, progress_);
  if (has_missed_the_failure(finding) && seen.state != no_test && seen.state != conflict &&
      (seen.state != unbuildable || std::holds_alternative<BuildOutput>(subject_))) {
    if (find_builders_config(first, seen.state == ran))
      finding = bisect::investigate(request_, lab_->history(), *lab_, progress_);
    else if (store_.config() != first)
      try_bad(first);
  }
  explain(finding);
  return finding;
}

std::vector<bool> Reproduction::share_verdict(const Finding &finding,
                                              const std::vector<Sibling> &siblings) {
  if (is_unbuildable_ || finding.verdict == Verdict::infrastructure)
    return std::vector<bool>(siblings.size(), true);
  std::vector<bool> shares = bisect::share_verdict(finding, siblings, *lab_);
  if (finding.verdict != Verdict::not_reproduced || !has(shares, true) || other_configs_.empty())
    return shares;
  // A sibling may fail in a configuration in which this test has passed too.
  BuildConfig first = store_.config();
  for (const BuildConfig &config : other_configs_) {
    try_bad(config);
    std::vector<bool> here =
        bisect::share_verdict({.proofs = {finding.proofs.front()}}, siblings, *lab_);
    for (size_t i = 0; i < shares.size(); ++i)
      shares[i] = shares[i] && here[i];
  }
  try_bad(first);
  return shares;
}

} // namespace culprit::bisect
