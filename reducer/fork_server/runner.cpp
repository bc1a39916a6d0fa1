#include "fork_server/runner.hpp"

#include "culprit/core/pattern.hpp"
#include "fork_server/protocol.hpp"

#include <elf.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>

namespace culprit::reducer {
namespace {

/// A debug build of LLVM takes seconds to load.
constexpr Seconds time_to_start{30};

/// Only a program that the dynamic loader starts can have a library preloaded.
bool is_dynamic(const fs::path &program) {
  Fd file(open(program.c_str(), O_RDONLY | O_CLOEXEC));
  Elf64_Ehdr header{};
  if (pread(file.get(), &header, sizeof header, 0) != sizeof header ||
      std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
    return false;
  for (size_t i = 0; i < header.e_phnum; ++i) {
    Elf64_Phdr segment{};
    auto offset = static_cast<off_t>(header.e_phoff + i * header.e_phentsize);
    if (pread(file.get(), &segment, sizeof segment, offset) > 0 && segment.p_type == PT_INTERP)
      return true;
  }
  return false;
}

} // namespace

Runner::Runner(const Options &options)
    : file_(scratch_ / "candidate" / options.name), library_(options.library),
      keeps_output_(options.keeps_output),
      cwd_(options.confined ? file_.parent_path() : fs::path()) {
  if (!fs::exists(library_))
    library_.clear();
  // The loader splits LD_PRELOAD at spaces and colons, so use a symlink if the path has one.
  if (library_.native().find_first_of(" :") != std::string::npos) {
    fs::create_symlink(library_, scratch_ / "fork-server.so");
    library_ = scratch_ / "fork-server.so";
  }
}

ProcessResult Runner::run_plain(const Strings &argv, std::string_view text, const Limits &limits,
                                bool symbolize, const Stop *stop) const {
  write_file(file_, text);
  Environment environment = symbolize ? Environment() : without_symbolizer();
  environment["TMPDIR"] = scratch_.path();
  return run_process({with_input(argv, file_), cwd_, environment}, limits, {.stop = stop});
}

void Runner::start(const Strings &argv, const Limits &limits) {
  Environment environment = without_symbolizer();
  environment["TMPDIR"] = scratch_.path();
  const char *preloaded = std::getenv("LD_PRELOAD");
  environment["LD_PRELOAD"] = library_.string() + (preloaded ? std::string(":") + preloaded : "");
  // Resolve symbols once in the server, rather than again in every child.
  environment["LD_BIND_NOW"] = "1";
  environment[protocol::stdout_variable] = keeps_output_ ? scratch_ / "out" : "/dev/null";
  environment[protocol::stderr_variable] = scratch_ / "err";
  environment[protocol::arguments_variable] = scratch_ / "arguments";
  environment[protocol::input_variable] = file_;
  Fd null = open_file("/dev/null", O_RDWR);
  Channel channel = Channel::sockets();
  server_ = std::make_unique<Child>(
      Command{.argv = with_input(argv, file_), .cwd = cwd_, .environment = environment},
      std::vector{null.get(), null.get(), null.get(), channel.far.get()}, limits);
  socket_ = std::move(channel.near);
  ready_ = false;
  has_advanced_ = false;
}

bool Runner::ask(char request) const { return send(socket_.get(), &request, 1, MSG_NOSIGNAL) == 1; }

void Runner::use_arguments(const Strings &argv) {
  if (std::exchange(has_advanced_, false) && ask(protocol::retreat))
    receive(time_to_start, nullptr);
  write_file(scratch_ / "arguments", join(with_input(argv, file_), std::string(1, '\0')) + '\0');
  served_ = argv;
  runs_of_served_ = 0;
}

/// Reads one int from the server. Returns nothing on timeout, and -1 if the server has exited.
std::optional<int> Runner::receive(std::optional<Seconds> timeout, const Stop *stop) const {
  const std::array fds{socket_.get()};
  if (!wait_readable(fds, timeout, stop))
    return std::nullopt;
  int value = 0;
  return recv(socket_.get(), &value, sizeof value, 0) == sizeof value ? value : -1;
}

std::optional<Ending> Runner::serve(const Limits &limits, const Stop *stop) {
  ready_ = ready_ || receive(time_to_start, stop) == protocol::ready;
  // A command that comes a second time will come often. Only llc and opt are known to do nothing
  // that depends on their input before they open it.
  static const Pattern opens_input_first(R"(^(llc|opt)(-\d+)?$)");
  if (ready_ && ++runs_of_served_ == 2 && matches(tool_name(served_.front()), opens_input_first) &&
      has(served_, input_marker) && ask(protocol::advance)) {
    std::optional<int> answer = receive(time_to_start, nullptr);
    has_advanced_ = answer == protocol::ready;
    ready_ = has_advanced_ || answer == protocol::gone;
  }
  if (!ready_ || !ask(protocol::run))
    return std::nullopt;
  pid_t child = receive(time_to_start, nullptr).value_or(-1);
  if (child <= 0)
    return std::nullopt;
  Watchdog watchdog(child, limits);
  std::optional<int> status;
  try {
    while (!(status = receive(watchdog.patience(), stop)))
      watchdog.check();
  } catch (const Interrupted &) {
    kill(-child, SIGKILL);
    // Consume the killed child's status, so that the next candidate does not read it.
    receive(time_to_start, nullptr);
    throw;
  }
  return *status < 0 ? std::nullopt
                     : std::optional(watchdog.explain(Ending::of_wait_status(*status)));
}

ProcessResult Runner::run_fast(const Strings &argv, std::string_view text, const Limits &limits,
                               const Stop *stop) {
  if (!library_.empty() && (server_ || is_dynamic(argv.front()))) {
    write_file(file_, text);
    if (!server_ || argv.front() != served_.front())
      start(argv, limits);
    if (argv != served_)
      use_arguments(argv);
    if (std::optional<Ending> ending = serve(limits, stop))
      return {*ending, keeps_output_ ? read_file(scratch_ / "out") : "",
              read_file(scratch_ / "err")};
  }
  server_.reset();
  library_.clear();
  return run_plain(argv, text, limits, false, stop);
}

} // namespace culprit::reducer
