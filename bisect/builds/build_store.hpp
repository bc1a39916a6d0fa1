// Gives the tools of a tree, from a kept build or by building with CMake, Ninja and ccache. It does
// not know what a test is.
//
// One checkout feeds a pool of build folders. A folder is pristine while it has only ever built one
// tree, and over a warm ccache a new one is a cheap clean build. Pristine folders are kept, under a
// size cap, and serve later investigations too. The tools of many more commits fit into the store
// of snapshots, from which a folder is unpacked when it is wanted.
#pragma once

#include "builds/build_config.hpp"
#include "builds/work_times.hpp"
#include "culprit/bisect/cache_use.hpp"
#include "culprit/core/progress.hpp"
#include "stored/snapshot_store.hpp"

#include <optional>
#include <set>
#include <variant>

namespace culprit::bisect {

struct BuildFolder {
  enum class State : std::uint8_t {
    pristine, ///< it has only ever built `origin`
    used,
    unpacked, ///< from a snapshot; it has no objects, so nothing is built in it
  };

  fs::path path;
  Id origin; ///< the tree that it built first
  State state = State::pristine;
  Strings built;      ///< the targets that are up to date for `origin`
  std::string digest; ///< of their files, when it was pristine

  static std::optional<BuildFolder> load(const fs::path &path);
  void save() const;
  /// The source files that its builds have read, in order. Empty unless it is pristine and they are
  /// all known.
  Strings inputs() const;
  void set_inputs(const Strings &paths) const;
  /// Records that these targets are up to date, as far as the tree `has` them.
  void add_built(const Strings &wanted, const Strings &had);
  void discard() const;
};

/// All that Ninja can make in a build folder, with the rule for each.
using NinjaOutputs = std::map<std::string, std::string, std::less<>>;

/// A build folder in which some targets are up to date. Any other program in it may be stale.
struct Tools {
  fs::path folder;
  Strings targets; ///< those of the wanted targets that the tree has
  std::string log; ///< empty if an earlier build was at hand
};
struct BuildFailed {
  std::string log;
  Strings outputs; ///< that Ninja reports as failed
  fs::path log_file;
};
using BuildResult = std::variant<Tools, BuildFailed>;

BuildFailed failure_in(std::string log);

/// What becomes of the build folder whose tools have been stored.
enum class AfterStoring : std::uint8_t { discard, keep };

class FileReads;

class BuildStore {
public:
  /// Waits while other processes use all of the repository's workspaces.
  BuildStore(const Repository &repository, BuildSettings settings, Progress &progress);

  const fs::path &workspace() const { return workspace_; }
  /// The same for all of a repository's workspaces.
  const fs::path &journals() const { return journals_; }
  fs::path source() const { return workspace_ / "src"; }
  const BuildSettings &settings() const { return settings_; }
  /// Covers all that goes into a build but the tree: the compiler, the options and the exclusions.
  const std::string &settings_key() const { return key_; }
  unsigned builds() const { return builds_; }

  /// Later builds are made in this configuration.
  void use(const BuildConfig &config);
  const BuildConfig &config() const { return config_; }
  const Compiler &compiler() const { return compiler_; }
  /// Whether the tools are compiled without optimization, and so are several times slower.
  bool is_unoptimized() const;
  /// Whether later builds use the remote cache, if there is one. Starts its counts anew.
  void share_objects(bool shares);
  CacheUse cache_use() const;
  void check_out(const Id &tree);

  // Each of these checks the tree out, and builds those of `targets` that it has. `label` names
  // the tree in progress lines.

  BuildResult build_clean(const Id &tree, const Strings &targets, const std::string &label);
  /// Builds on top of a folder that began as a clean build of `origin`.
  BuildResult build_on(const Id &origin, const Id &tree, const Strings &targets,
                       const std::string &label);
  /// Builds `tree` right after a clean build of `before`, and nothing else.
  BuildResult build_step(const Id &before, const Id &tree, const Strings &targets,
                         const std::string &label);
  /// A configured folder that began with `origin`.
  std::optional<fs::path> folder_of(const Id &origin) const;
  /// A folder in which `targets` have been compiled, to read the build graph from.
  std::optional<fs::path> compiled_folder(const Id &tree, const Strings &targets,
                                          const std::string &label);
  WorkTimes work_times() const { return read_work_times(work_times_file()); }
  /// Whether sources are compiled with a precompiled header.
  bool precompiles() const {
    return config_.flags == BuildConfig::Flags::probe && compiler_.is_clang();
  }

  /// Whether a clean build would compile nothing, as a kept folder or the store has it.
  bool is_at_hand(const Id &tree, const Strings &targets);
  /// Null unless the store has the tree with these targets.
  std::shared_ptr<const Snapshot> stored(const Id &tree, const Strings &targets);
  /// A configuration that covers `wanted`, in which the store has one of these trees.
  std::optional<BuildConfig> stored_config(const BuildConfig &wanted, const std::vector<Id> &trees);
  /// Puts a commit's tools into the store. Returns the failure if they do not build.
  std::optional<BuildFailed> store(const Commit &commit, const Strings &targets,
                                   AfterStoring after);
  /// The tools from the store, in a folder that no build changes. It checks nothing out.
  std::optional<Tools> unpack(const Id &tree, const Strings &targets, const std::string &label);
  std::uint64_t stored_bytes() const { return snapshots_.bytes(); }
  /// Whether the two trees differ only in tests and documentation that no build is known to read.
  /// A build may show that it does read one, so a caller that builds one for the other asks again.
  bool builds_alike(const Id &a, const Id &b) const { return builds_alike(a, b, {}); }

  /// The result holds until this is asked about another folder.
  const NinjaOutputs &outputs_of(const fs::path &folder);
  /// Those of `targets` that a configured folder has.
  Strings targets_in(const fs::path &folder, Strings targets);

private:
  std::vector<BuildFolder> pool() const;
  BuildFolder new_folder(const Id &tree);
  void trim_pool();
  bool is_intact(const BuildFolder &folder);
  /// `inputs` are the files that a clean build of `a` has read, if they are known.
  bool builds_alike(const Id &a, const Id &b, const Strings &inputs) const;
  std::optional<Tools> tools_in(const BuildFolder &folder, const Strings &targets);
  BuildResult compile_clean(const Id &tree, const Strings &targets, const std::string &label);
  bool share_entry(const Commit &commit, const Strings &targets);
  LinkCommands links_in(const fs::path &folder);
  bool configure(const fs::path &folder, const Id &tree, FileReads *reads,
                 const std::function<bool(const Strings &)> &run);
  BuildResult build_in(BuildFolder &folder, const Id &tree, const Strings &targets,
                       const std::string &label);
  BuildResult run_build(const fs::path &folder, const Id &tree, const Strings &targets,
                        const std::string &label, FileReads *reads);
  Command command(Strings argv) const;
  fs::path scripts() const { return workspace_ / "probe"; }
  fs::path precompiled_headers() const { return workspace_ / "precompiled"; }
  fs::path work_times_file() const { return journals_.parent_path() / ("times-" + key_); }
  fs::path statistics() const { return workspace_ / "ccache-statistics.log"; }

  const Repository &repository_;
  BuildSettings settings_;
  Progress &progress_;
  fs::path workspace_;
  fs::path journals_;
  Fd lock_;
  SnapshotStore snapshots_;
  BuildConfig config_;
  Compiler compiler_;
  Strings cmake_args_;
  std::string key_;
  Id checked_out_;
  fs::path working_;                  ///< the folder of the incremental builds
  Id working_origin_;                 ///< the tree that they start from
  std::map<fs::path, Id> last_built_; ///< by this process, in each folder
  std::set<fs::path> verified_;       ///< the folders whose tools this process has built or checked
  std::set<std::string> ever_read_;   ///< by any build that this process has made or used
  std::string outputs_version_;       ///< the Ninja file that `outputs_` is of
  NinjaOutputs outputs_;
  unsigned builds_ = 0;
  bool shares_objects_ = false;
};

} // namespace culprit::bisect
