// Stopping work. Every wait in Culprit goes through `wait_readable`, so a stop unwinds the stack
// and the destructors on the way end child processes and remove scratch folders.
#pragma once

#include "culprit/core/files.hpp"

#include <chrono>
#include <exception>
#include <optional>
#include <span>

namespace culprit {

using Seconds = std::chrono::duration<double>;

class Stopwatch {
public:
  Seconds elapsed() const { return std::chrono::steady_clock::now() - start_; }

private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

class Interrupted : public std::exception {
public:
  const char *what() const noexcept override { return "interrupted"; }
};

/// Stops one piece of work, from any thread.
class Stop {
public:
  Stop();
  void request() const;
  int fd() const { return event_.get(); }

private:
  Fd event_;
};

/// Makes SIGINT, SIGTERM and SIGHUP stop all work. A second one ends the program at once.
void stop_on_signals();
/// The signal that has stopped all work, or 0.
int stopping_signal();
void throw_if_interrupted();

/// Waits until one of `fds` can be read, and returns the index of the first that can, or nothing
/// after `timeout`. Negative descriptors are ignored. Throws Interrupted on a signal or `stop`.
std::optional<size_t> wait_readable(std::span<const int> fds, std::optional<Seconds> timeout,
                                    const Stop *stop = nullptr);

} // namespace culprit
