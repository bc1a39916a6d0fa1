#include "culprit/core/interrupt.hpp"

#include "culprit/core/error.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cmath>
#include <csignal>
#include <vector>

namespace culprit {
namespace {

// These are global because a signal handler can reach nothing else.
std::atomic<int> received_signal = 0;
std::atomic<int> signal_event = -1;

void on_signal(int signal) {
  received_signal = signal;
  eventfd_write(signal_event, 1);
}

} // namespace

Stop::Stop() : event_(eventfd(0, EFD_CLOEXEC)) {
  if (!event_)
    throw Error("cannot create an event: {}", last_error());
}

void Stop::request() const { eventfd_write(event_.get(), 1); }

void stop_on_signals() {
  static const Stop everything;
  signal_event = everything.fd();
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // If SIGHUP is ignored, as it is under nohup, leave it ignored.
  struct sigaction hang_up{};
  if (sigaction(SIGHUP, nullptr, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN)
    sigaction(SIGHUP, &action, nullptr);
}

int stopping_signal() { return received_signal; }

void throw_if_interrupted() {
  if (received_signal != 0)
    throw Interrupted();
}

std::optional<size_t> wait_readable(std::span<const int> fds, std::optional<Seconds> timeout,
                                    const Stop *stop) {
  std::vector<pollfd> polled{{signal_event, POLLIN, 0}, {stop ? stop->fd() : -1, POLLIN, 0}};
  for (int fd : fds)
    polled.push_back({fd, POLLIN, 0});
  int milliseconds =
      timeout ? static_cast<int>(std::ceil(std::clamp(timeout->count(), 0.0, 1e6) * 1000)) : -1;
  if (TEMP_FAILURE_RETRY(poll(polled.data(), polled.size(), milliseconds)) < 0)
    throw Error("cannot wait for a process: {}", last_error());
  if (polled[0].revents != 0 || polled[1].revents != 0)
    throw Interrupted();
  for (size_t i = 0; i < fds.size(); ++i)
    if (polled[i + 2].revents != 0)
      return i;
  return std::nullopt;
}

} // namespace culprit
