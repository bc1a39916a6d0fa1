// Running a program. It gets its own process group and dumps no core, and nothing
// that it started outlives it, even if Culprit itself is killed.
#pragma once

#include "culprit/core/files.hpp"
#include "culprit/core/interrupt.hpp"
#include "culprit/core/text.hpp"

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace culprit {

/// Changes to Culprit's own environment; a variable without a value is removed.
using Environment = std::map<std::string, std::optional<std::string>>;

struct Command {
  Strings argv;
  fs::path cwd; ///< empty for Culprit's own
  Environment environment;
  fs::path input = "/dev/null";
  bool merge_stderr = false; ///< into standard output
};

struct Limits {
  /// By the clock, but stretched while a busy machine keeps the program waiting for a core.
  std::optional<Seconds> time;
  /// Resident bytes of the whole process group. Address space is free, as sanitizers need
  /// terabytes.
  std::optional<std::uint64_t> memory;
  /// Bytes on standard output and error together, and in any one file.
  std::optional<std::uint64_t> output;
};

/// The limits on one run of a compiler tool, unless configured.
inline constexpr Limits default_tool_limits{Seconds(60), std::uint64_t{8} << 30U,
                                            std::uint64_t{1} << 30U};

struct Ending {
  enum class How : std::uint8_t {
    exited,
    signalled,
    timed_out,
    out_of_memory,
    too_much_output,
    not_started
  };
  How how = How::exited;
  int code = 0; ///< the exit status, the signal, or the errno of a program that did not start

  static Ending of_wait_status(int status);
  bool succeeded() const { return how == How::exited && code == 0; }
  /// Completes a sentence that begins with the program's name.
  std::string describe() const;
  bool operator==(const Ending &) const = default;
};

struct ProcessResult {
  Ending ending;
  std::string out;
  std::string err;
};

struct RunHooks {
  const Stop *stop = nullptr;
  std::function<void(std::string_view)> on_output; ///< each piece of standard output
};

ProcessResult run_process(const Command &command, const Limits &limits, const RunHooks &hooks = {});

/// A running program. Destroying this ends it and all of its descendants.
class Child {
public:
  /// `fds` become the program's descriptors 0, 1, 2 and so on.
  Child(const Command &command, const std::vector<int> &fds, const Limits &limits);
  Child(const Child &) = delete;
  Child &operator=(const Child &) = delete;
  ~Child();

  pid_t pid() const { return pid_; }
  /// Readable once the program and its descendants are gone.
  int ended_fd() const { return lifeline_.get(); }
  /// Blocks until then.
  Ending wait();

private:
  Fd lifeline_;
  pid_t supervisor_ = -1;
  pid_t pid_ = -1;
};

/// Holds the process group that `leader` leads to its limits on time and memory.
class Watchdog {
public:
  Watchdog(pid_t leader, const Limits &limits) : leader_(leader), limits_(limits) {}

  /// How long the caller may wait before it calls `check`.
  std::optional<Seconds> patience() const;
  /// Ends the process group if it is over a limit. A program out of time first gets SIGABRT, so
  /// that an LLVM tool prints the pass and the function that it hangs in.
  void check();
  /// The ending to report, given the one that the system reports.
  Ending explain(Ending ending) const { return breach_ ? Ending{*breach_} : ending; }

private:
  pid_t leader_;
  Limits limits_;
  Stopwatch clock_;
  Seconds next_look_ = std::min(Seconds(0.2), limits_.time.value_or(Seconds(0.2)));
  std::optional<Ending::How> breach_;
};

} // namespace culprit
