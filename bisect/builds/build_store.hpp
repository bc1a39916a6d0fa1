// Gives the tools of a tree, from a kept build or by building with CMake, Ninja and ccache. It does
// not know what a test is.
//
// One checkout feeds a pool of build folders. A folder is pristine while it has only ever built one
// tree, and over a warm ccache a new one is a cheap clean build. Pristine folders are kept, under a
// size cap, and serve later investigations too.
#pragma once

#include "builds/build_config.hpp"
#include "culprit/bisect/cache_use.hpp"
#include "culprit/core/progress.hpp"

#include <optional>
#include <set>
#include <variant>

namespace culprit::bisect {

struct BuildFolder {
  fs::path path;
  Id origin; ///< the tree that it built first
  bool pristine = true;
  Strings built;      ///< the targets that are up to date for `origin`
  std::string digest; ///< of their files, when it was pristine

  static std::optional<BuildFolder> load(const fs::path &path);
  void save() const;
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

class BuildStore {
public:
  /// Waits while another process uses the same repository's workspace.
  BuildStore(const Repository &repository, BuildSettings settings, Progress &progress);

  const fs::path &workspace() const { return workspace_; }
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
  /// A folder that began with `origin`, to read the build graph from.
  std::optional<fs::path> folder_of(const Id &origin) const;
  /// The result holds until this is asked about another folder.
  const NinjaOutputs &outputs_of(const fs::path &folder);
  /// Those of `targets` that a configured folder has.
  Strings targets_in(const fs::path &folder, Strings targets);

private:
  std::vector<BuildFolder> pool() const;
  BuildFolder new_folder(const Id &tree);
  void trim_pool();
  bool is_intact(const BuildFolder &folder);
  bool builds_alike(const Id &a, const Id &b) const;
  BuildResult build_in(BuildFolder &folder, const Id &tree, const Strings &targets,
                       const std::string &label);
  BuildResult run_build(const fs::path &folder, const Id &tree, const Strings &targets,
                        const std::string &label);
  Command command(Strings argv) const;
  fs::path scripts() const { return workspace_ / "probe"; }
  fs::path precompiled_headers() const { return workspace_ / "precompiled"; }
  fs::path statistics() const { return workspace_ / "ccache-statistics.log"; }

  const Repository &repository_;
  BuildSettings settings_;
  Progress &progress_;
  fs::path workspace_;
  Fd lock_;
  BuildConfig config_;
  Compiler compiler_;
  Strings cmake_args_;
  std::string key_;
  Id checked_out_;
  fs::path working_;                  ///< the folder of the incremental builds
  std::map<fs::path, Id> last_built_; ///< by this process, in each folder
  std::set<fs::path> verified_;       ///< the folders whose tools this process has built or checked
  std::string outputs_version_;       ///< the Ninja file that `outputs_` is of
  NinjaOutputs outputs_;
  unsigned builds_ = 0;
  bool shares_objects_ = false;
};

} // namespace culprit::bisect
