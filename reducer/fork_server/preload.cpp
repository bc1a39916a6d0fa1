// This library is loaded into the tool under test, so it uses nothing but the C library.
#undef _FORTIFY_SOURCE // which defines `open` inline
#include "protocol.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdarg>
#include <cstdlib>
#include <cstring>

namespace {

namespace protocol = culprit::reducer::protocol;

using Main = int (*)(int, char **, char **);
Main tool_main = nullptr;
const char *awaited_input = nullptr;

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

/// Calls the tool's `main` with the arguments that the runner has written last.
int call_main() {
  int file = open(getenv(protocol::arguments_variable), O_RDONLY);
  auto size = static_cast<size_t>(lseek(file, 0, SEEK_END));
  auto *words = static_cast<char *>(malloc(size));
  auto *argv = static_cast<char **>(calloc(size + 1, sizeof(char *)));
  if (words == nullptr || argv == nullptr ||
      pread(file, words, size, 0) != static_cast<ssize_t>(size))
    _exit(1);
  close(file);
  int argc = 0;
  for (size_t at = 0; at < size; at += strlen(words + at) + 1)
    argv[argc++] = words + at;
  return tool_main(argc, argv, environ);
}

/// Serves requests. It returns only in a child, which is to go on with the tool.
void serve() {
  send(protocol::ready);
  for (char request = 0;
       read(protocol::socket_fd, &request, 1) == 1 && request != protocol::retreat;) {
    pid_t child = fork();
    if (child == 0 && request == protocol::advance) {
      awaited_input = getenv(protocol::input_variable);
      return;
    }
    if (child == 0) {
      setpgid(0, 0);
      // Send the pid only after setpgid, because the runner uses it as the process group's id.
      send(getpid());
      close(protocol::socket_fd);
      redirect(STDOUT_FILENO, getenv(protocol::stdout_variable));
      redirect(STDERR_FILENO, getenv(protocol::stderr_variable));
      return;
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0)
      _exit(1);
    if (request == protocol::run)
      kill(-child, SIGKILL);
    send(request == protocol::run ? status : protocol::gone);
  }
  _exit(0);
}

int serve_before_main(int /*argc*/, char ** /*argv*/, char ** /*environment*/) {
  stop_preloading();
  // A sanitizer's runtime has threads and state that do not survive a fork.
  if (getenv(protocol::arguments_variable) == nullptr ||
      dlsym(RTLD_DEFAULT, "__sanitizer_set_report_path") != nullptr)
    _exit(1);
  serve();
  return call_main();
}

} // namespace

extern "C" {

// By taking the place of `main`, the server starts after the tool's static constructors have run.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
int __libc_start_main(Main main, int argc, char **argv, void *init, void *fini, void *loader_fini,
                      void *stack_end) {
  tool_main = main;
  auto real = reinterpret_cast<decltype(&__libc_start_main)>(dlsym(RTLD_NEXT, "__libc_start_main"));
  return real(serve_before_main, argc, argv, init, fini, loader_fini, stack_end);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name,modernize-avoid-variadic-functions)
int open(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  mode_t mode =
      (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  if (awaited_input != nullptr && strcmp(path, awaited_input) == 0) {
    awaited_input = nullptr;
    serve();
  }
  return openat(AT_FDCWD, path, flags, mode);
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
