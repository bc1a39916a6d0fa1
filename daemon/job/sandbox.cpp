#include "job/sandbox.hpp"

#include "job/folders.hpp"
#include "job/program.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

namespace culprit::job {
namespace {

constexpr std::array system_paths{"/usr",
                                  "/bin",
                                  "/sbin",
                                  "/lib",
                                  "/lib32",
                                  "/lib64",
                                  "/etc/alternatives",
                                  "/etc/ld.so.cache",
                                  "/etc/os-release",
                                  "/etc/debian_version"};
constexpr std::array passed_variables{
    "PATH",           "LANG",     "LC_ALL",  "CC",       "CXX",
    "CFLAGS",         "CXXFLAGS", "LDFLAGS", "LLVM_DIR", "CMAKE_PREFIX_PATH",
    "LD_LIBRARY_PATH"};

/// It lies beside the folders that a sandbox can write, so only the daemon can make it.
constexpr const char *kept_mark = "kept";

void append(Strings &to, const Strings &more) { to.insert(to.end(), more.begin(), more.end()); }

Strings bubblewrap() {
  std::optional<fs::path> program = find_program("bwrap");
  if (!program)
    throw NoSandbox("untrusted code runs only in a sandbox, and 'bwrap' is missing from the PATH; "
                    "install it (Debian: bubblewrap)");
  // The job process runs as PID 1, so that nothing inside the sandbox can kill it and no helper
  // process of bubblewrap in there holds its pipes.
  Strings argv{*program,        "--unshare-all", "--as-pid-1", "--die-with-parent",
               "--new-session", "--cap-drop",    "ALL",        "--proc",
               "/proc",         "--dev",         "/dev"};
  for (const char *path : system_paths)
    append(argv, {"--ro-bind-try", path, path});
  return argv;
}

/// Unsets every variable that a build does not need. `--clearenv` is not enough, because it leaves
/// the variables in bubblewrap's own process.
Environment bare_environment() {
  Environment environment;
  for (char **entry = environ; *entry != nullptr; ++entry)
    if (std::string name(split(*entry, '=').front()); !has(passed_variables, name))
      environment[name] = std::nullopt;
  return environment;
}

/// Locks the folder. Returns an empty descriptor if another process holds the lock, or the folder
/// is gone.
Fd try_lock(const fs::path &folder) {
  Fd lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return lock && flock(lock.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(lock) : Fd();
}

} // namespace

void check_sandbox() {
  Strings argv = bubblewrap();
  argv.emplace_back("/bin/true");
  ProcessResult result =
      run_process({.argv = argv, .environment = bare_environment()}, {.time = Seconds(30)});
  if (!result.ending.succeeded())
    throw NoSandbox("untrusted code runs only in a sandbox, and bubblewrap {}: {}; allow this user "
                    "to create user namespaces (on Ubuntu, by an AppArmor profile for bwrap)",
                    result.ending.describe(), trim(result.err));
}

Sandbox::Sandbox(Job job, const config::Config &config, const std::string &name)
    : job_(std::move(job)), environment_(bare_environment()) {
  check_sandbox();
  claim_folder(job_.build.state_dir / "sandboxes", bisect::short_id(name));
  remove_tree(folder_ / "tmp");
  for (const char *part : {"tmp", "work"})
    fs::create_directory(folder_ / part);
  mounts_ = {"--bind",   folder_ / "tmp", "/tmp",           "--bind",       folder_ / "tmp",
             "/dev/shm", "--bind",        folder_ / "work", "/culprit/work"};
  environment_["HOME"] = "/tmp";

  shown_.assign(system_paths.begin(), system_paths.end());
  show(own_program());
  show(fork_server_library());
  show(job_.test.installed_llvm);
  show(fs::weakly_canonical(job_.test.installed_llvm / "../lib"));
  for (const fs::path &path : config.sandbox_readable)
    show(path);
  if (auto *triage = std::get_if<Triage>(&job_.task)) {
    // The clone's configuration may hold a token, so only its objects are mounted.
    fs::path git_folder = bisect::Repository(triage->repo).git_folder();
    borrow_objects(folder_ / "repo.git", git_folder);
    for (const fs::path &objects : object_folders(git_folder))
      show(objects);
    triage->repo = "/culprit/repo.git";
    append(mounts_, {"--ro-bind", folder_ / "repo.git", triage->repo});
    share_ccache(bisect::ccache_folder(job_.build));
  }
  for (const config::Secret *secret : config.secrets())
    for (const fs::path &path : shown_)
      if (fs::exists(secret->file()) && is_within(secret->file(), path))
        append(mounts_, {"--ro-bind", "/dev/null",
                         (path / fs::relative(secret->file(), path)).lexically_normal()});

  // Copy the settings field by field, so that one that holds a password stays outside the sandbox.
  job_ = {.task = std::move(job_.task),
          .build = {.cmake_args = job_.build.cmake_args,
                    .exclude = job_.build.exclude,
                    .jobs = job_.build.jobs,
                    .state_dir = "/culprit/work",
                    .ccache_dir = "/culprit/work/ccache",
                    .keep_bytes = job_.build.keep_bytes},
          .test = job_.test,
          .results = "/culprit/work/cases"};
}

void Sandbox::claim_folder(const fs::path &parent, const std::string &name) {
  folder_ = parent / name;
  for (fs::create_directories(folder_); !(lock_ = try_lock(folder_));
       fs::create_directories(folder_))
    wait_readable({}, Seconds(0.2));
  std::multimap<fs::file_time_type, std::pair<fs::path, Fd>, std::greater<>> kept;
  for (const fs::directory_entry &other : fs::directory_iterator(parent))
    if (Fd unused = try_lock(other.path()); unused && fs::exists(other.path() / kept_mark))
      kept.emplace(fs::last_write_time(other.path() / kept_mark),
                   std::pair(other.path(), std::move(unused)));
    else if (unused)
      remove_tree(other.path());
  std::uint64_t bytes = 0;
  for (const auto &[time, other] : kept)
    if (bytes += size_of_tree(other.first).value_or(job_.build.keep_bytes + 1);
        bytes > job_.build.keep_bytes)
      remove_tree(other.first);
}

void Sandbox::show(const fs::path &path) {
  append(mounts_, {"--ro-bind-try", path, path});
  shown_.push_back(path);
}

// The sandbox's own ccache starts the compiler through a second ccache, which has read-only access
// to the trusted cache. A pull request therefore compiles only what it changes, and only once.
void Sandbox::share_ccache(const fs::path &trusted) {
  if (!fs::is_directory(trusted))
    return;
  write_file(folder_ / "through-cache",
             "#!/bin/sh\nunset CCACHE_DISABLE\nexport CCACHE_PREFIX=$CULPRIT_CCACHE_PREFIX\n"
             "export CCACHE_DIR=/culprit/ccache CCACHE_CONFIGPATH=/dev/null CCACHE_READONLY=1\n"
             "export CCACHE_NOSTATS=1 CCACHE_TEMPDIR=/tmp/ccache\nexec ccache \"$@\"\n");
  fs::permissions(folder_ / "through-cache", fs::perms::owner_all);
  append(mounts_, {"--ro-bind", trusted, "/culprit/ccache", "--ro-bind", folder_ / "through-cache",
                   "/culprit/through-cache"});
  // Hide ccache.conf, which may hold the password of a remote cache.
  if (fs::exists(trusted / "ccache.conf"))
    append(mounts_, {"--ro-bind", "/dev/null", "/culprit/ccache/ccache.conf"});
  environment_["CCACHE_PREFIX"] = "/culprit/through-cache";
}

Command Sandbox::command(const Strings &argv) const {
  Command command{.argv = bubblewrap(), .environment = environment_};
  append(command.argv, mounts_);
  append(command.argv, {"--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/tmp", "--"});
  append(command.argv, argv);
  return command;
}

void Sandbox::check_size() {
  if (since_measured_.elapsed() < between_measures_)
    return;
  Stopwatch clock;
  std::optional<std::uint64_t> size = size_of_tree(folder_);
  if (!size)
    throw NoResult("the sandbox has a folder whose size cannot be measured, and was stopped");
  if (*size > job_.build.keep_bytes)
    throw NoResult("the sandbox has filled more than build.keep_gib of the disk, and was stopped");
  between_measures_ = std::max(Seconds(1), 50 * clock.elapsed());
  since_measured_ = {};
}

void Sandbox::remove() const { remove_tree(folder_); }

void Sandbox::keep() const { write_file(folder_ / kept_mark, ""); }

} // namespace culprit::job
