#include "culprit/core/process.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <fmt/core.h>

#include <array>
#include <csignal>
#include <cstring>
#include <system_error>

namespace culprit {

Ending Ending::of_wait_status(int status) {
  if (WIFEXITED(status))
    return {How::exited, WEXITSTATUS(status)};
  if (WTERMSIG(status) == SIGXFSZ)
    return {How::too_much_output};
  return {How::signalled, WTERMSIG(status)};
}

std::string Ending::describe() const {
  switch (how) {
  case How::exited:
    return fmt::format("exited with status {}", code);
  case How::signalled:
    return fmt::format("was killed by signal {} ({})", code, strsignal(code));
  case How::timed_out:
    return "ran out of time";
  case How::out_of_memory:
    return "went over the memory limit";
  case How::too_much_output:
    return "went over the output limit";
  case How::not_started:
    break;
  }
  return "could not be started: " + std::generic_category().message(code);
}

ProcessResult run_process(const Command &command, const Limits &limits, const RunHooks &hooks) {
  throw_if_interrupted();
  Fd input = open_file(command.input, O_RDONLY);
  Channel out = Channel::pipe();
  Channel err = Channel::pipe();
  Child child(command, {input.get(), out.far.get(), (command.merge_stderr ? out : err).far.get()},
              limits);
  out.far.close();
  err.far.close();

  ProcessResult result;
  Watchdog watchdog(child.pid(), limits);
  for (;;) {
    // The descriptor that signals the child's exit is last, so that it is picked only after both
    // pipes are drained.
    const std::array fds{out.near.get(), err.near.get(), child.ended_fd()};
    std::optional<size_t> ready = wait_readable(fds, watchdog.patience(), hooks.stop);
    if (ready == 2U)
      break;
    if (ready == 0U) {
      size_t seen = result.out.size();
      if (!read_some(out.near.get(), result.out))
        out.near.close();
      else if (hooks.on_output)
        hooks.on_output(std::string_view(result.out).substr(seen));
    } else if (ready == 1U && !read_some(err.near.get(), result.err)) {
      err.near.close();
    }
    if (limits.output && result.out.size() + result.err.size() > *limits.output) {
      result.ending = {Ending::How::too_much_output};
      return result;
    }
    watchdog.check();
  }
  result.ending = watchdog.explain(child.wait());
  return result;
}

} // namespace culprit
