// The workspace, and running Ninja in it. pool.cpp chooses the folder, configure.cpp configures it,
// and stored_tools.cpp moves builds into the store and out of it.
#include "builds/build_store.hpp"

#include "builds/stand_ins.hpp"
#include "culprit/bisect/bisection.hpp"
#include "culprit/core/error.hpp"
#include "culprit/core/pattern.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cstdlib>
#include <thread>

namespace culprit::bisect {
namespace {

/// The names of all slots have one length, so that a snapshot can be unpacked in any.
fs::path workspace_of(const Repository &repository, const fs::path &state_dir, unsigned slot) {
  fs::path workspace =
      state_dir / "trees" /
      short_id(digest(repository.git_folder().string() + (slot == 0 ? "" : std::to_string(slot))));
  std::error_code error;
  fs::create_directories(workspace, error);
  if (error)
    throw Error("cannot create {}: {}; choose another --state-dir", workspace.string(),
                error.message());
  return fs::canonical(workspace);
}

std::pair<fs::path, Fd> claim_workspace(const Repository &repository, const BuildSettings &settings,
                                        Progress &progress) {
  for (bool told = false;; told = true) {
    fs::path workspace;
    for (unsigned slot = 0; slot < std::max(settings.slots, 1U); ++slot) {
      workspace = workspace_of(repository, settings.state_dir, slot);
      Fd lock = open_file(workspace / "lock", O_RDWR | O_CREAT);
      if (flock(lock.get(), LOCK_EX | LOCK_NB) == 0)
        return {workspace, std::move(lock)};
      if (errno != EWOULDBLOCK)
        throw Error("cannot lock {}: {}; choose another --state-dir", workspace.string(),
                    last_error());
    }
    if (!told)
      progress.note(
          fmt::format("waiting for another Culprit that works in {}", workspace.string()));
    wait_readable({}, Seconds(0.2));
  }
}

/// What CMake takes from outside its arguments.
std::string flags_from_environment() {
  std::string facts;
  for (const char *name : {"CC", "CXX", "CPPFLAGS", "CFLAGS", "CXXFLAGS", "LDFLAGS"})
    if (const char *value = std::getenv(name))
      facts += fmt::format("{}={}\n", name, value);
  return facts;
}

/// The files of builds/probe/, by their paths there.
const std::map<std::string_view, std::string_view> &probe_files() {
  static const std::map<std::string_view, std::string_view> files{
#include "probe_files.inc"
  };
  return files;
}

/// A file that is the same keeps its time, or else CMake would configure every folder again.
void install_probe_files(const fs::path &folder) {
  for (const auto &[name, text] : probe_files())
    if (fs::path file = folder / name; !fs::exists(file) || read_file(file) != text) {
      replace_file(file, text);
      fs::permissions(file, fs::perms::owner_all);
    }
}

} // namespace

BuildFailed failure_in(std::string log) {
  static const Pattern failed(R"(^FAILED: (?:\[code=\d+\] )?(.*))");
  BuildFailed result;
  for (std::string_view line : lines_of(log))
    if (std::string outputs; matches(line, failed, &outputs))
      for (std::string_view output : split(trim(outputs), ' '))
        result.outputs.emplace_back(output);
  result.log = std::move(log);
  return result;
}

fs::path ccache_folder(const BuildSettings &settings) {
  if (!settings.ccache_dir.empty())
    return fs::absolute(settings.ccache_dir);
  const char *given = std::getenv("CCACHE_DIR");
  return fs::absolute(given != nullptr && *given != 0 ? given : settings.state_dir / "ccache");
}

BuildStore::BuildStore(const Repository &repository, BuildSettings settings, Progress &progress)
    : repository_(repository), settings_(std::move(settings)), progress_(progress),
      snapshots_(fs::absolute(settings_.state_dir) / "store") {
  for (const char *tool : {"cmake", "ninja"})
    if (!find_program(tool))
      throw Error("the tool '{}' is missing from the PATH; install it (Debian: {})", tool,
                  std::string_view(tool) == "ninja" ? "ninja-build" : tool);
  if (!find_program("ccache"))
    progress.note("ccache is missing from the PATH, so every clean build compiles everything");
  journals_ = workspace_of(repository, settings_.state_dir, 0) / "journals";
  std::tie(workspace_, lock_) = claim_workspace(repository, settings_, progress);
  install_probe_files(scripts());
}

void BuildStore::use(const BuildConfig &config) {
  config_ = config;
  compiler_ = choose_compiler(config.compiler, settings_.cmake_args);
  cmake_args_ = cmake_arguments(config, compiler_, settings_.cmake_args, scripts());
  // All workspaces of one state folder have the same key, and so share their snapshots.
  std::string arguments = replace_all(join(cmake_args_, "\n"), workspace_.filename().native(), "");
  std::string key = short_id(digest(
      fmt::format("{}\n{}\n\n{}\n\n{}{}{}{}", workspace_.parent_path().string(), arguments,
                  join(settings_.exclude, "\n"), compiler_.identity, flags_from_environment(),
                  text_of_scripts(settings_.cmake_args), probe_files().at("probe.cmake"))));
  if (std::exchange(key_, key) != key)
    working_.clear();
}

bool BuildStore::is_unoptimized() const {
  return config_.flags == BuildConfig::Flags::probe && !has_own_optimization(settings_.cmake_args);
}

void BuildStore::share_objects(bool shares) {
  shares_objects_ = shares && !settings_.remote_cache.empty();
  fs::remove(statistics());
}

CacheUse BuildStore::cache_use() const {
  return fs::exists(statistics()) ? CacheUse::of(read_file(statistics())) : CacheUse();
}

void BuildStore::check_out(const Id &tree) {
  if (tree == checked_out_)
    return;
  std::vector<Change> removals;
  for (const std::string &path : settings_.exclude)
    removals.push_back({.path = path});
  checked_out_.clear();
  repository_.check_out(repository_.edit(tree, removals), workspace_);
  checked_out_ = tree;
}

Command BuildStore::command(Strings argv) const {
  // Paths relative to the workspace let all of its build folders share compiled objects.
  Environment environment{
      {"CCACHE_BASEDIR", workspace_},
      {"CCACHE_NOHASHDIR", "1"},
      // Nothing writes a header while it is read, however new it is.
      {"CCACHE_SLOPPINESS", "include_file_mtime,include_file_ctime"},
      // A header that ccache knows by its inode is not opened, and so not seen as an input.
      {"CCACHE_NOINODECACHE", "1"},
      {"PYTHONDONTWRITEBYTECODE", "1"},
      {"NINJA_STATUS", "[%f/%t] "},
      {"GIT_CEILING_DIRECTORIES", workspace_}};
  environment["CCACHE_DIR"] = ccache_folder(settings_);
  if (settings_.ccache_dir.empty() && std::getenv("CCACHE_DIR") == nullptr)
    environment["CCACHE_MAXSIZE"] = "20G";
  // Both may have the same flags, and an object that was compiled with a precompiled header must
  // not hide a missing include from a build that looks for one.
  if (config_.flags == BuildConfig::Flags::builder)
    environment["CCACHE_NAMESPACE"] = "builder-flags";
  if (precompiles()) {
    const char *path = std::getenv("PATH");
    // ccache splits a prefix at spaces, so it finds the scripts on the PATH.
    environment["PATH"] = fmt::format("{}:{}", scripts().string(), path != nullptr ? path : "");
    environment["CULPRIT_PCH_DIR"] = precompiled_headers();
    environment["CCACHE_NODEPEND"] = "1";
    environment["CCACHE_PREFIX_CPP"] = "culprit-preprocess";
    // Another prefix is distcc, or a sandbox's way to the trusted cache, which passes this one on.
    bool has_prefix = std::getenv("CCACHE_PREFIX") != nullptr;
    environment[has_prefix ? "CULPRIT_CCACHE_PREFIX" : "CCACHE_PREFIX"] = "culprit-compile";
  }
  if (shares_objects_) {
    environment["CCACHE_REMOTE_STORAGE"] = settings_.remote_cache;
    environment["CCACHE_STATSLOG"] = statistics();
  }
  return {.argv = std::move(argv), .environment = environment, .merge_stderr = true};
}

const NinjaOutputs &BuildStore::outputs_of(const fs::path &folder) {
  std::error_code ignored;
  std::string version =
      fmt::format("{} {}", folder.string(),
                  fs::last_write_time(folder / "build.ninja", ignored).time_since_epoch().count());
  if (version == outputs_version_)
    return outputs_;
  outputs_.clear();
  std::string listed =
      run_process(command({"ninja", "-C", folder, "-t", "targets", "all"}), {}).out;
  // CMake also lists generated files and missing sources by their absolute paths.
  for (std::string_view line : lines_of(listed))
    if (size_t colon = line.rfind(": "); colon != std::string_view::npos && !line.starts_with('/'))
      outputs_.emplace(line.substr(0, colon), line.substr(colon + 2));
  outputs_version_ = version;
  return outputs_;
}

Strings BuildStore::targets_in(const fs::path &folder, Strings targets) {
  const auto &outputs = outputs_of(folder);
  std::erase_if(targets, [&](const std::string &target) {
    // To Ninja, a source file's path with a caret after it stands for its object.
    if (target.ends_with('^'))
      return !run_process(command({"ninja", "-C", folder, "-t", "query", target}), {})
                  .ending.succeeded();
    return !outputs.contains(target);
  });
  return targets;
}

BuildResult BuildStore::run_build(const fs::path &folder, const Id &tree, const Strings &targets,
                                  const std::string &label, FileReads *reads) {
  remove_stand_ins(folder);
  fs::remove_all(precompiled_headers());
  fs::create_directories(precompiled_headers());
  std::string log;
  fs::path log_file = folder / "culprit-build.log";
  auto failure = [&] {
    BuildFailed failed = failure_in(log);
    failed.log_file = log_file;
    return failed;
  };
  auto run = [&](const Strings &argv, const RunHooks &hooks = {}) {
    Command step = command(argv);
    step.environment["CULPRIT_BUILD_DIR"] = folder;
    ProcessResult result = run_process(step, {}, hooks);
    log += fmt::format("$ {}\n{}", shell_line(argv), result.out);
    if (result.ending.how != Ending::How::exited)
      log += fmt::format("{} {}\n", argv.front(), result.ending.describe());
    write_file(log_file, log);
    return result.ending.succeeded();
  };

  progress_.status(label + ": configuring");
  if (!configure(folder, tree, reads, run)) {
    ++builds_;
    return failure();
  }

  Tools built{folder, targets_in(folder, targets)};
  if (built.targets.empty())
    return built;
  Strings ninja{"ninja", "-C", folder};
  if (settings_.jobs != 0)
    ninja.push_back(fmt::format("-j{}", settings_.jobs));
  // A lone case still gets all cores.
  if (settings_.slots > 1)
    ninja.push_back(fmt::format("-l{}", std::thread::hardware_concurrency()));
  ninja.emplace_back("--");
  ninja.insert(ninja.end(), built.targets.begin(), built.targets.end());
  auto show = [&](std::string_view output) {
    static const Pattern counter(R"((?s).*\[(\d+)/(\d+)\] )");
    if (std::string done, all; matches(output, counter, &done, &all))
      progress_.status(fmt::format("{}: building, {} of {} files", label, done, all));
  };
  auto ninja_log = [&] {
    return fs::exists(folder / ".ninja_log") ? read_file(folder / ".ninja_log") : "";
  };
  std::string logged_before = ninja_log();
  double cpu_before = cpu_seconds();
  bool succeeded = run(ninja, {.on_output = show});
  // Ninja may have compacted its log, and then the new lines are not known.
  if (std::string logged = ninja_log(); succeeded && logged.starts_with(logged_before))
    add_work_times(work_times_file(), logged.substr(logged_before.size()),
                   cpu_seconds() - cpu_before);
  if (!succeeded || !log.ends_with("ninja: no work to do.\n"))
    ++builds_;
  fs::remove_all(precompiled_headers());
  built.log = log;
  return succeeded ? BuildResult(built) : failure();
}

} // namespace culprit::bisect
