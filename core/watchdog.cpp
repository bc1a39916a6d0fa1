#include "culprit/core/process.hpp"

#include "process_table.hpp"

#include <csignal>

namespace culprit {
namespace {

constexpr Seconds sampling_period{0.2};
constexpr Seconds time_to_dump_stack{0.2};
/// On a busy machine, a process that is waiting for a core may take up to this multiple of its time
/// limit in wall-clock time.
constexpr double max_stretch = 10;

} // namespace

std::optional<Seconds> Watchdog::patience() const {
  if (!limits_.time && !limits_.memory)
    return std::nullopt;
  return next_look_ - clock_.elapsed();
}

void Watchdog::check() {
  Seconds now = clock_.elapsed();
  if (now < next_look_ || !patience() || leader_ <= 0)
    return;
  next_look_ = now + sampling_period;
  if (breach_) {
    kill(-leader_, SIGKILL);
    return;
  }

  ProcessEntry total;
  for (ProcessTable table; std::optional<ProcessEntry> process = table.next();)
    if (process->group == leader_) {
      total.runnable = total.runnable || process->runnable;
      total.cpu += process->cpu;
      total.resident_bytes += process->resident_bytes;
    }
  if (limits_.memory && total.resident_bytes > *limits_.memory) {
    breach_ = Ending::How::out_of_memory;
    kill(-leader_, SIGKILL);
    return;
  }
  if (!limits_.time)
    return;
  bool kept_waiting = total.runnable && now < *limits_.time * max_stretch;
  Seconds left = *limits_.time - (kept_waiting ? std::min(total.cpu, now) : now);
  if (left > Seconds(0)) {
    next_look_ = std::min(next_look_, now + left);
    return;
  }
  breach_ = Ending::How::timed_out;
  kill(-leader_, SIGABRT);
  next_look_ = now + time_to_dump_stack;
}

} // namespace culprit
