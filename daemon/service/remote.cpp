#include "service/remote.hpp"

#include "culprit/core/pattern.hpp"
#include "net/http.hpp"

namespace culprit::service {
namespace {

constexpr Seconds time_to_fetch{1800};

std::string url_of(const std::string &remote, const fs::path &git_folder) {
  ProcessResult found = run_process({{"git", "--git-dir", git_folder, "remote", "get-url", "--",
                                      remote.empty() ? "origin" : remote}},
                                    {});
  if (found.ending.how == Ending::How::not_started)
    throw Error("the daemon fetches with 'git', which is missing from the PATH; install it");
  if (found.ending.succeeded())
    return std::string(trim(found.out));
  return remote.empty() ? git_folder.string() : remote;
}

/// Returns the clone's settings for reaching a remote (credentials, proxies, URL rewrites) as
/// environment variables, for a git that runs in another repository.
Environment transport_of(const fs::path &git_folder) {
  std::string found =
      run_process({{"git", "--git-dir", git_folder, "config", "--local", "--includes", "--null",
                    "--get-regexp",
                    R"(^(core\.(sshcommand|gitproxy|askpass)$|(credential|http|ssh|url)\.))"}},
                  {})
          .out;
  Environment environment;
  size_t count = 0;
  for (std::string_view setting : split(found, '\0')) {
    if (setting.empty())
      continue;
    size_t end = setting.find('\n');
    environment[fmt::format("GIT_CONFIG_KEY_{}", count)] = setting.substr(0, end);
    environment[fmt::format("GIT_CONFIG_VALUE_{}", count++)] =
        end == std::string_view::npos ? "true" : setting.substr(end + 1);
  }
  if (count > 0)
    environment["GIT_CONFIG_COUNT"] = std::to_string(count);
  return environment;
}

std::string problem_in(const ProcessResult &result, const std::string &what) {
  static const Pattern login(R"(://[^/@\s]*@)");
  return rewritten(fmt::format("cannot {}: git {}: {}", what, result.ending.describe(),
                               trim(last_lines(result.err, 12))),
                   login, "://");
}

} // namespace

Remote::Remote(const config::Config &config)
    : clone_(config.repo), git_folder_(bisect::Repository(clone_).git_folder()),
      url_(url_of(config.daemon.remote, git_folder_)),
      branch_(config.daemon.branch.empty() ? "HEAD" : "refs/heads/" + config.daemon.branch) {
  if (branch_ != "HEAD" || url_ != git_folder_)
    return;
  // Pin the branch that is checked out now. The clone's HEAD moves with whatever its user checks
  // out, which may be an untrusted pull request.
  ProcessResult head =
      run_process({{"git", "--git-dir", git_folder_, "symbolic-ref", "--quiet", "HEAD"}}, {});
  if (!head.ending.succeeded())
    throw Error("{} has no remote 'origin' and is on no branch; set daemon.branch",
                clone_.string());
  branch_ = trim(head.out);
}

ProcessResult Remote::git(const fs::path &repository, const std::string &url,
                          const Strings &arguments, Environment environment) const {
  // The URL may hold a password, so it is passed in the environment and never in an argument or a
  // file. A stalled transfer is abandoned after a minute, because all other fetches wait for it.
  Command command{
      .argv = {"git", "--git-dir", repository, "-c", "gc.autoDetach=false", "-c", "core.fsync=all",
               "-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=60",
               "--config-env=remote.culprit.url=CULPRIT_REMOTE"},
      .cwd = clone_,
      .environment = {{"CULPRIT_REMOTE", url}, {"GIT_TERMINAL_PROMPT", "0"}, {"LC_ALL", "C"}}};
  if (repository != git_folder_)
    command.environment.merge(transport_of(git_folder_));
  command.environment.merge(environment);
  command.argv.insert(command.argv.end(), arguments.begin(), arguments.end());
  return run_process(command, {.time = time_to_fetch});
}

std::string Remote::ask(const fs::path &repository, const Strings &arguments,
                        const std::string &ref) const {
  ProcessResult result = git(repository, url_, arguments);
  if (result.ending.succeeded())
    return result.out;
  std::string problem = problem_in(result, fmt::format("get {} from {}", ref, url_));
  if (ref != branch_ && contains(result.err, "couldn't find remote ref"))
    throw NoResult("{}", problem);
  throw net::Unavailable(problem + "; if this lasts, check daemon.remote and daemon.branch");
}

std::string Remote::branch_name() const {
  static const Pattern name(R"(^(?:ref: )?refs/heads/(\S+))");
  std::string found;
  matches(branch_ != "HEAD"
              ? branch_
              : ask(git_folder_, {"ls-remote", "--symref", "culprit", "HEAD"}, "HEAD"),
          name, &found);
  return found;
}

void Remote::push(const fs::path &from, const bisect::Id &commit, const std::string &url,
                  const std::string &token, const std::string &branch) const {
  // The token stays in the environment. The empty helper keeps any other from storing it.
  Strings arguments;
  if (!token.empty())
    arguments = {"-c", "credential.helper=", "-c",
                 "credential.helper=!f() { echo username=x-access-token; "
                 "echo \"password=$CULPRIT_TOKEN\"; }; f"};
  arguments.insert(arguments.end(), {"push", "--quiet", "culprit",
                                     fmt::format("+{}:refs/heads/{}", commit, branch)});
  std::string address = url_of(url, git_folder_);
  ProcessResult result = git(from, address, arguments, {{"CULPRIT_TOKEN", token}});
  if (!result.ending.succeeded())
    throw Error("{}; the account has to be allowed to push there",
                problem_in(result, fmt::format("push {} to {}", branch, address)));
}

bisect::Id Remote::tip() const {
  std::string refs = ask(git_folder_, {"ls-remote", "--exit-code", "culprit", branch_}, branch_);
  return refs.substr(0, refs.find('\t'));
}

void Remote::fetch(const fs::path &into, const std::string &from, const std::string &to) const {
  ask(into,
      {"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "culprit",
       fmt::format("+{}:{}", from, to)},
      from);
}

} // namespace culprit::service
