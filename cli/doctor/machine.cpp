// The repository, the state folder, the build tools and the sandbox.
#include "cli/doctor/doctor.hpp"

#include "culprit/core/pattern.hpp"
#include "job/program.hpp"
#include "job/sandbox.hpp"

#include <array>
#include <charconv>

namespace culprit::doctor {
namespace {

using config::Config;

constexpr Limits patience{.time = Seconds(120)};

std::string repository_of(const Config &config) {
  if (config.repo.empty())
    throw Warning("none is given, so only parse and reduce work; add --repo DIR, or `repo` to the "
                  "configuration");
  bisect::Repository repository(config.repo);
  bisect::Id tip = repository.resolve(config.tip.empty() ? "HEAD" : config.tip);
  repository.require_files({tip}, config.build.exclude);
  bisect::Id tree = repository.commit(tip).tree;
  bisect::Layout layout = bisect::Layout::of(repository, tree);
  if (layout.project.empty() && repository.entry(tree, "CMakeLists.txt").id.empty())
    throw Error("{} has no CMakeLists.txt in llvm/ or at its root; name a clone of LLVM",
                config.repo.string());
  if (repository.entry(tree, layout.tests).id.empty())
    throw Warning(
        "{} has no folder {}, so no lit test can be replayed; check that it is a clone of LLVM",
        config.repo.string(), layout.tests);
  return fmt::format("{} at {}", config.repo.string(), bisect::short_id(tip));
}

std::string state_of(const Config &config) {
  const fs::path &folder = config.build.state_dir;
  if (folder.empty())
    throw Error("neither HOME nor XDG_STATE_HOME is set; add --state-dir DIR");
  try {
    write_file(folder / "doctor", "");
    fs::remove(folder / "doctor");
  } catch (const std::exception &error) {
    throw Error("{}; give this user the folder, or choose another state_dir", error.what());
  }
  std::uint64_t free = fs::space(folder).available;
  if (free < config.build.keep_bytes)
    throw Warning("{} has {} GiB free, which is less than build.keep_gib; free some, or lower that",
                  folder.string(), free >> 30U);
  return fmt::format("{}, with {} GiB free", folder.string(), free >> 30U);
}

std::string version_of(const std::string &tool, std::string_view package) {
  ProcessResult result = run_process({{tool, "--version"}}, patience);
  if (!result.ending.succeeded())
    throw Error("'{}' {}; install it (Debian: {})", tool, result.ending.describe(), package);
  static const Pattern number(R"((\d+(?:\.\d+)+))");
  std::string version;
  return matches(result.out, number, &version) ? version : "found";
}

bool is_older(std::string_view version, std::string_view than) {
  auto numbers = [](std::string_view text) {
    std::array<unsigned, 3> parts{};
    std::vector<std::string_view> words = split(text, '.');
    for (size_t i = 0; i < std::min(parts.size(), words.size()); ++i)
      std::from_chars(words[i].begin(), words[i].end(), parts.at(i));
    return parts;
  };
  return numbers(version) < numbers(than);
}

/// Returns the CMake version that the tip requires. It is empty if the repository cannot be read,
/// which a separate check reports.
std::string cmake_needed(const Config &config) {
  if (config.repo.empty())
    return "";
  try {
    bisect::Repository repository(config.repo);
    bisect::Id tip = repository.resolve(config.tip.empty() ? "HEAD" : config.tip);
    return bisect::cmake_needed_by(repository, repository.commit(tip).tree);
  } catch (const Error &) {
    return "";
  }
}

std::string cmake_version(const Config &config) {
  std::string version = version_of("cmake", "cmake");
  if (std::string needed = cmake_needed(config); is_older(version, needed))
    throw Error("this is {}, and the tip of {} needs {}; install that or a later one", version,
                config.repo.string(), needed);
  if (is_older(version, "3.23"))
    throw Warning(
        "with {}, TableGen's output can be stale, which costs clean builds; install 3.23 or later",
        version);
  return version;
}

std::string ccache_version() {
  if (!find_program("ccache"))
    throw Warning(
        "it is missing, so every clean build compiles everything; install it (Debian: ccache)");
  return version_of("ccache", "ccache");
}

/// Builds a one-line program with the configured CMake arguments. `run` executes the build command,
/// directly or in a sandbox.
void try_compiler(const Strings &cmake_args,
                  const std::function<ProcessResult(const Strings &)> &run) {
  Strings argv{"/bin/sh", "-c",
               "echo 'int main() {}' > main.cpp && "
               "printf 'cmake_minimum_required(VERSION 3.20)\\nproject(t C CXX)\\n"
               "add_executable(t main.cpp)\\n' > CMakeLists.txt && "
               "cmake -S . -B b -G Ninja \"$@\" 2>&1 && ninja -C b 2>&1",
               "sh"};
  argv.insert(argv.end(), cmake_args.begin(), cmake_args.end());
  ProcessResult result = run(argv);
  if (std::string log = result.out + result.err; !result.ending.succeeded()) {
    static const Pattern spaces(R"(\s+)");
    log.erase(0, log.find("CMake Error") == std::string::npos ? 0 : log.find("CMake Error"));
    throw Error("a program of one line does not build: {}",
                rewritten(log, spaces, " ").substr(0, 300));
  }
}

std::string compiler_of(const Config &config) {
  TempDir folder;
  try {
    try_compiler(config.build.cmake_args,
                 [&](const Strings &argv) { return run_process({argv, folder.path()}, patience); });
  } catch (const Error &error) {
    throw Error("{}; install a C++ compiler (Debian: g++), or mend cmake_args", error.what());
  }
  return "builds a program with the configured arguments";
}

std::string sandbox_of(const Config &config) {
  TempDir state;
  job::Job job{job::Reduce(), config.build, config.test};
  job.build.state_dir = state.path();
  job::Sandbox sandbox(job, config, "doctor");
  try {
    try_compiler(config.build.cmake_args,
                 [&](const Strings &argv) { return run_process(sandbox.command(argv), patience); });
  } catch (const Error &error) {
    throw Error("in it, {}; add the folders of build tools outside /usr to sandbox.readable",
                error.what());
  }
  return "bubblewrap works, and so do the build tools in it";
}

std::string installed_llvm(const Config &config) {
  for (const char *tool : {"llc", "FileCheck"})
    bisect::installed_tool(tool, config.test);
  std::string llc = bisect::installed_tool("llc", config.test);
  return fmt::format("{}, {}", llc, version_of(llc, "llvm"));
}

std::string fork_server() {
  fs::path library = job::fork_server_library();
  if (!fs::exists(library))
    throw Warning("{} is missing, so reducing is slower; install Culprit again, whole",
                  library.string());
  return library;
}

} // namespace

std::string_view name_of(Check::Result result) {
  return std::array{"ok", "warning", "problem"}.at(static_cast<size_t>(result));
}

void Examination::check(std::string name, const std::function<std::string()> &test) {
  Check result{std::move(name)};
  try {
    result.text = test();
  } catch (const Interrupted &) {
    throw;
  } catch (const std::exception &error) {
    bool is_mild = dynamic_cast<const Warning *>(&error) != nullptr;
    result.result = is_mild ? Check::Result::warning : Check::Result::problem;
    result.text = error.what();
  }
  checks.push_back(std::move(result));
}

void examine_machine(const Config &config, Examination &examination) {
  examination.check("repository", [&] { return repository_of(config); });
  examination.check("state", [&] { return state_of(config); });
  examination.check("git", [] { return version_of("git", "git"); });
  examination.check("cmake", [&] { return cmake_version(config); });
  examination.check("ninja", [] { return version_of("ninja", "ninja-build"); });
  examination.check("ccache", ccache_version);
  examination.check("compiler", [&] { return compiler_of(config); });
  for (const config::BuilderSettings &builder : config.builders)
    if (!builder.cmake_args.empty())
      examination.check("compiler for " + builder.match.front(), [&] {
        Config own = config;
        std::ranges::copy(builder.cmake_args, std::back_inserter(own.build.cmake_args));
        return compiler_of(own);
      });
  examination.check("llvm", [&] { return installed_llvm(config); });
  examination.check("fork server", fork_server);
  examination.check("sandbox", [&] { return sandbox_of(config); });
}

} // namespace culprit::doctor
