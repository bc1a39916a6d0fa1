// Running CMake and Ninja. pool.cpp chooses the folder.
#include "builds/builder.hpp"

#include "culprit/bisect/bisection.hpp"
#include "culprit/core/error.hpp"
#include "culprit/core/pattern.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cstdlib>

namespace culprit::bisect {
namespace {

Fd lock_workspace(const fs::path &workspace, Progress &progress) {
  Fd lock = open_file(workspace / "lock", O_RDWR | O_CREAT);
  for (bool told = false; flock(lock.get(), LOCK_EX | LOCK_NB) != 0; told = true) {
    if (errno != EWOULDBLOCK)
      throw Error("cannot lock {}: {}; choose another --state-dir", workspace.string(),
                  last_error());
    if (!told)
      progress.note(
          fmt::format("waiting for another Culprit that works in {}", workspace.string()));
    wait_readable({}, Seconds(0.2));
  }
  return lock;
}

/// What CMake takes from outside its arguments.
std::string toolchain_facts() {
  std::string facts;
  for (const char *name : {"CC", "CXX", "CFLAGS", "CXXFLAGS", "LDFLAGS"})
    if (const char *value = std::getenv(name))
      facts += fmt::format("{}={}\n", name, value);
  if (std::optional<fs::path> compiler = find_program("c++"))
    facts += std::to_string(fs::last_write_time(*compiler).time_since_epoch().count());
  return facts;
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

Builder::Builder(const Repository &repository, BuildSettings settings, Progress &progress)
    : repository_(repository), settings_(std::move(settings)), progress_(progress) {
  for (const char *tool : {"cmake", "ninja"})
    if (!find_program(tool))
      throw Error("the tool '{}' is missing from the PATH; install it (Debian: {})", tool,
                  std::string_view(tool) == "ninja" ? "ninja-build" : tool);
  if (!find_program("ccache"))
    progress.note("ccache is missing from the PATH, so every clean build compiles everything");
  workspace_ = settings_.state_dir / "trees" / short_id(digest(repository.git_folder().string()));
  std::error_code error;
  fs::create_directories(workspace_, error);
  if (error)
    throw Error("cannot create {}: {}; choose another --state-dir", workspace_.string(),
                error.message());
  workspace_ = fs::canonical(workspace_);
  lock_ = lock_workspace(workspace_, progress);
  select_back_ends({});
}

void Builder::select_back_ends(const Strings &back_ends) {
  // With LLVM_APPEND_VC_REV every checkout would relink, and no two binaries would be equal.
  cmake_args_ = {"-DCMAKE_BUILD_TYPE=Release",  "-DLLVM_ENABLE_ASSERTIONS=ON",
                 "-DLLVM_APPEND_VC_REV=OFF",    "-DLLVM_INCLUDE_TESTS=OFF",
                 "-DLLVM_INCLUDE_EXAMPLES=OFF", "-DLLVM_INCLUDE_BENCHMARKS=OFF",
                 "-DLLVM_INCLUDE_DOCS=OFF"};
  if (find_program("ccache"))
    cmake_args_.insert(cmake_args_.end(), {"-DCMAKE_C_COMPILER_LAUNCHER=ccache",
                                           "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache"});
  std::string configured = join(settings_.cmake_args, " ");
  if (find_program("ld.lld") && !contains(configured, "LLVM_ENABLE_LLD"))
    cmake_args_.emplace_back("-DLLVM_USE_LINKER=lld");
  if (!back_ends.empty() && !contains(configured, "LLVM_TARGETS_TO_BUILD"))
    cmake_args_.push_back("-DLLVM_TARGETS_TO_BUILD=" + join(back_ends, ";"));
  cmake_args_.insert(cmake_args_.end(), settings_.cmake_args.begin(), settings_.cmake_args.end());
  std::string key =
      short_id(digest(join(cmake_args_, "\n") + join(settings_.exclude, "\n") + toolchain_facts()));
  if (std::exchange(key_, key) != key)
    working_.clear();
}

void Builder::share_objects(bool shares) {
  shares_objects_ = shares && !settings_.remote_cache.empty();
  fs::remove(statistics());
}

CacheUse Builder::cache_use() const {
  return fs::exists(statistics()) ? CacheUse::of(read_file(statistics())) : CacheUse();
}

void Builder::check_out(const Id &tree) {
  if (tree == checked_out_)
    return;
  std::vector<Change> removals;
  for (const std::string &path : settings_.exclude)
    removals.push_back({.path = path});
  checked_out_.clear();
  repository_.check_out(repository_.edit(tree, removals), workspace_);
  checked_out_ = tree;
}

Command Builder::command(Strings argv) const {
  // Paths relative to the workspace let all of its build folders share compiled objects.
  Environment environment{{"CCACHE_BASEDIR", workspace_},
                          {"CCACHE_NOHASHDIR", "1"},
                          {"NINJA_STATUS", "[%f/%t] "},
                          {"GIT_CEILING_DIRECTORIES", workspace_}};
  environment["CCACHE_DIR"] = ccache_folder(settings_);
  if (settings_.ccache_dir.empty() && std::getenv("CCACHE_DIR") == nullptr)
    environment["CCACHE_MAXSIZE"] = "20G";
  if (shares_objects_) {
    environment["CCACHE_REMOTE_STORAGE"] = settings_.remote_cache;
    environment["CCACHE_STATSLOG"] = statistics();
  }
  return {.argv = std::move(argv), .environment = environment, .merge_stderr = true};
}

Strings Builder::targets_in(const fs::path &folder, Strings targets) const {
  std::erase_if(targets, [&](const std::string &target) {
    // Ninja also knows source files, by their absolute paths.
    return target.starts_with('/') ||
           !run_process(command({"ninja", "-C", folder, "-t", "query", target}), {})
                .ending.succeeded();
  });
  return targets;
}

BuildResult Builder::run_build(const fs::path &folder, const Id &tree, const Strings &targets,
                               const std::string &label) {
  progress_.status(label + ": checking out");
  check_out(tree);
  std::string log;
  auto run = [&](const Strings &argv, const RunHooks &hooks = {}) {
    ProcessResult result = run_process(command(argv), {}, hooks);
    log += fmt::format("$ {}\n{}", shell_line(argv), result.out);
    if (result.ending.how != Ending::How::exited)
      log += fmt::format("{} {}\n", argv.front(), result.ending.describe());
    write_file(folder / "culprit-build.log", log);
    return result.ending.succeeded();
  };

  bool is_new = !fs::exists(folder / "build.ninja");
  Strings configure{"cmake",
                    "-S",
                    source() / Layout::of(repository_, tree).project,
                    "-B",
                    folder,
                    "-G",
                    "Ninja",
                    "--no-warn-unused-cli"};
  configure.insert(configure.end(), cmake_args_.begin(), cmake_args_.end());
  if (is_new)
    progress_.status(label + ": configuring");
  // Ninja brings its own file up to date first, so that it knows this tree's targets.
  if (!run(is_new ? configure : Strings{"ninja", "-C", folder, "build.ninja"})) {
    ++builds_;
    return failure_in(log);
  }

  Built built{folder, targets_in(folder, targets)};
  if (built.targets.empty())
    return built;
  Strings ninja{"ninja", "-C", folder};
  if (settings_.jobs != 0)
    ninja.push_back(fmt::format("-j{}", settings_.jobs));
  ninja.emplace_back("--");
  ninja.insert(ninja.end(), built.targets.begin(), built.targets.end());
  auto show = [&](std::string_view output) {
    static const Pattern counter(R"((?s).*\[(\d+)/(\d+)\] )");
    if (std::string done, all; matches(output, counter, &done, &all))
      progress_.status(fmt::format("{}: building, {} of {} files", label, done, all));
  };
  bool succeeded = run(ninja, {.on_output = show});
  if (!succeeded || !log.ends_with("ninja: no work to do.\n"))
    ++builds_;
  built.log = log;
  return succeeded ? BuildResult(built) : failure_in(log);
}

} // namespace culprit::bisect
