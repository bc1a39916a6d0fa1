// This library is loaded into the tool under test, so it uses nothing but the C library.
#include "protocol.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>

namespace {

namespace protocol = culprit::reducer::protocol;

using Main = int (*)(int, char **, char **);
Main tool_main = nullptr;

void send(int value) {
  if (write(protocol::socket_fd, &value, sizeof value) != sizeof value)
    _exit(1);
}

void redirect(int fd, const char *path) {
  int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  dup2(file, fd);
  close(file);
}

/// Removes this library, the first entry, from LD_PRELOAD, so that the tool's own children do not
/// load it.
void stop_preloading() {
  const char *list = getenv("LD_PRELOAD");
  const char *rest = list != nullptr ? strchr(list, ':') : nullptr;
  if (rest != nullptr)
    setenv("LD_PRELOAD", rest + 1, 1);
  else
    unsetenv("LD_PRELOAD");
}

int serve(int argc, char **argv, char ** /*environment*/) {
  stop_preloading();
  const char *out = getenv(protocol::stdout_variable);
  const char *err = getenv(protocol::stderr_variable);
  // A sanitizer's runtime has threads and state that do not survive a fork.
  if (out == nullptr || err == nullptr ||
      dlsym(RTLD_DEFAULT, "__sanitizer_set_report_path") != nullptr)
    _exit(1);
  send(protocol::ready);
  for (char request = 0; read(protocol::socket_fd, &request, 1) == 1;) {
    pid_t child = fork();
    if (child == 0) {
      setpgid(0, 0);
      // Send the pid only after setpgid, because the runner uses it as the process group's id.
      send(getpid());
      close(protocol::socket_fd);
      redirect(STDOUT_FILENO, out);
      redirect(STDERR_FILENO, err);
      return tool_main(argc, argv, environ);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0)
      _exit(1);
    kill(-child, SIGKILL);
    send(status);
  }
  _exit(0);
}

} // namespace

extern "C" {

// By taking the place of `main`, the server starts after the tool's static constructors have run.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
int __libc_start_main(Main main, int argc, char **argv, void *init, void *fini, void *loader_fini,
                      void *stack_end) {
  tool_main = main;
  auto real = reinterpret_cast<decltype(&__libc_start_main)>(dlsym(RTLD_NEXT, "__libc_start_main"));
  return real(serve, argc, argv, init, fini, loader_fini, stack_end);
}

// Replaces glibc's `backtrace` with one dummy frame. LLVM prints the message and the running pass
// before it asks for the frames, and looking those up in its symbol table takes most of a run.
// Returning no frames would make LLVM fall back to its own unwinder.
int backtrace(void **array,
              int size) { // NOLINT(readability-inconsistent-declaration-parameter-name)
  if (size < 1)
    return 0;
  array[0] = static_cast<void *>(&tool_main);
  return 1;
}
}
