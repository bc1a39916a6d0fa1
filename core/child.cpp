// Between Culprit and each program stands a supervisor: a fork of Culprit that adopts whatever the
// program leaves behind, daemons included. It kills them all when the program ends, or when its
// socket to Culprit closes, which also happens when Culprit is killed.
//
// Nothing is allocated in the forks. Another thread may have held a lock of the allocator, and not
// every allocator frees its locks in a fork.
#include "culprit/core/process.hpp"

#include "culprit/core/error.hpp"
#include "process_table.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <span>

namespace culprit {
namespace {

Strings environment_with(const Environment &changes) {
  Strings result;
  for (char **entry = environ; *entry != nullptr; ++entry)
    if (std::string text = *entry; !changes.contains(text.substr(0, text.find('='))))
      result.push_back(std::move(text));
  for (const auto &[name, value] : changes)
    if (value)
      result.push_back(name + "=" + *value);
  return result;
}

std::vector<char *> pointers_to(Strings &strings) {
  std::vector<char *> result;
  for (std::string &text : strings)
    result.push_back(text.data());
  result.push_back(nullptr);
  return result;
}

/// The arguments and environment for exec, prepared before forking because the forks must not
/// allocate.
struct Launch {
  explicit Launch(const Command &command)
      : words(command.argv), variables(environment_with(command.environment)), cwd(command.cwd) {}
  Launch(const Launch &) = delete;
  Launch &operator=(const Launch &) = delete;

  Strings words;
  Strings variables;
  fs::path cwd;
  std::vector<char *> argv = pointers_to(words);
  std::vector<char *> environment = pointers_to(variables);
};

/// Makes `fds` the descriptors 0, 1, 2 and so on, and closes all others.
void keep_only(std::span<int> fds) {
  int count = static_cast<int>(fds.size());
  for (int &fd : fds)
    fd = fcntl(fd, F_DUPFD, count);
  for (int i = 0; i < count; ++i)
    dup2(fds[static_cast<size_t>(i)], i);
  closefrom(count);
}

void set_limit(__rlimit_resource resource, rlim_t value) {
  const rlimit limit{value, value};
  setrlimit(resource, &limit);
}

/// Returns only if the program could not be started.
void become_program(const Launch &launch, const Limits &limits) {
  // Start a process group rather than a session: Linux schedules each session separately, which
  // would defeat Culprit's niceness.
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Disable core dumps. The kernel ignores a limit of 0 when cores are piped to a handler, but
  // honours a limit of 1.
  set_limit(RLIMIT_CORE, 1);
  if (limits.output)
    set_limit(RLIMIT_FSIZE, *limits.output);
  for (int signal = 1; signal < NSIG; ++signal)
    static_cast<void>(std::signal(signal, SIG_DFL));
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  if (launch.cwd.empty() || chdir(launch.cwd.c_str()) == 0)
    execvpe(launch.argv[0], launch.argv.data(), launch.environment.data());
}

void kill_descendants() {
  for (pid_t reaped = 0; (reaped = waitpid(-1, nullptr, WNOHANG)) >= 0;) {
    if (reaped > 0)
      continue;
    for (ProcessTable table; std::optional<ProcessEntry> process = table.next();)
      if (process->parent == getpid())
        kill(process->pid, SIGKILL);
    usleep(200);
  }
}

/// Waits until the program ends or Culprit closes its end of the socket.
Ending await(pid_t program, int lifeline) {
  sigset_t child_ended;
  sigemptyset(&child_ended);
  sigaddset(&child_ended, SIGCHLD);
  std::array<pollfd, 2> polled{{{lifeline, POLLIN, 0}, {signalfd(-1, &child_ended, 0), POLLIN, 0}}};
  int status = 0;
  while (waitpid(program, &status, WNOHANG) == 0) {
    poll(polled.data(), polled.size(), -1);
    signalfd_siginfo info{};
    if (polled[0].revents != 0 || read(polled[1].fd, &info, sizeof info) < 0)
      return {Ending::How::signalled, SIGKILL};
  }
  return Ending::of_wait_status(status);
}

/// `fds` are the program's descriptors, and then the socket to Culprit.
[[noreturn]] void supervise(const Launch &launch, std::span<int> fds,
                            const Limits &limits) noexcept {
  setpgid(0, 0);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  keep_only(fds);
  int lifeline = static_cast<int>(fds.size()) - 1;
  fcntl(lifeline, F_SETFD, FD_CLOEXEC);

  Channel start = Channel::pipe();
  pid_t program = fork();
  if (program == 0) {
    become_program(launch, limits);
    int reason = errno;
    _exit(write(start.far.get(), &reason, sizeof reason) < 0 ? 126 : 127);
  }
  Ending ending{Ending::How::not_started, errno};
  start.far.close();
  close_range(0, static_cast<unsigned>(lifeline) - 1, 0);
  bool started = program > 0 && read(start.near.get(), &ending.code, sizeof ending.code) == 0;
  send(lifeline, &program, sizeof program, MSG_NOSIGNAL);
  if (started) {
    ending = await(program, lifeline);
    kill(-program, SIGKILL);
  }
  kill_descendants();
  send(lifeline, &ending, sizeof ending, MSG_NOSIGNAL);
  _exit(0);
}

} // namespace

Child::Child(const Command &command, const std::vector<int> &fds, const Limits &limits) {
  if (command.argv.empty())
    throw Error("the command is empty");
  const Launch launch(command);
  Channel channel = Channel::sockets();
  std::vector<int> kept = fds;
  kept.push_back(channel.far.get());
  // The supervisor keeps every signal blocked, so none of Culprit's handlers runs in it.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  supervisor_ = fork();
  if (supervisor_ == 0)
    supervise(launch, kept, limits);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (supervisor_ < 0)
    throw Error("cannot start {}: {}", command.argv[0], last_error());
  lifeline_ = std::move(channel.near);
  channel.far.close();
  static_cast<void>(TEMP_FAILURE_RETRY(recv(lifeline_.get(), &pid_, sizeof pid_, 0)));
}

Child::~Child() {
  shutdown(lifeline_.get(), SHUT_RDWR);
  static_cast<void>(TEMP_FAILURE_RETRY(waitpid(supervisor_, nullptr, 0)));
}

Ending Child::wait() {
  // This value is returned if the supervisor was killed before it could report.
  Ending ending{Ending::How::signalled, SIGKILL};
  static_cast<void>(TEMP_FAILURE_RETRY(recv(lifeline_.get(), &ending, sizeof ending, 0)));
  return ending;
}

} // namespace culprit
