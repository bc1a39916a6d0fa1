#include "process_table.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

namespace culprit {
namespace {

long number(std::string_view text) {
  long value = 0;
  std::from_chars(text.begin(), text.end(), value);
  return value;
}

/// Returns nothing if `name` is not a process id, or the process has just exited.
std::optional<ProcessEntry> read_entry(int proc, const char *name) {
  auto pid = static_cast<pid_t>(number(name));
  if (pid == 0)
    return std::nullopt;
  std::array<char, 32> path{};
  std::ranges::copy("/stat", std::to_chars(path.data(), &path[16], pid).ptr);
  Fd file(openat(proc, path.data(), O_RDONLY | O_CLOEXEC));
  std::array<char, 1024> buffer{};
  ssize_t size = read(file.get(), buffer.data(), buffer.size());
  if (size <= 0)
    return std::nullopt;

  // The program's name may hold anything, so fields are counted from its closing bracket.
  std::string_view rest(buffer.data(), static_cast<size_t>(size));
  rest.remove_prefix(rest.rfind(')') + 1);
  std::array<std::string_view, 25> fields; // indexed by the field numbers of proc(5)
  for (size_t i = 3; i < fields.size(); ++i) {
    if (!rest.starts_with(' '))
      return std::nullopt;
    fields[i] = rest.substr(1, rest.find(' ', 1) - 1);
    rest.remove_prefix(1 + fields[i].size());
  }
  auto field = [&](size_t i) { return number(fields[i]); };
  auto ticks = static_cast<double>(field(14) + field(15) + field(16) + field(17));
  return ProcessEntry{.pid = pid,
                      .parent = static_cast<pid_t>(field(4)),
                      .group = static_cast<pid_t>(field(5)),
                      .runnable = fields[3] == "R" || fields[3] == "D",
                      .cpu = Seconds(ticks / static_cast<double>(sysconf(_SC_CLK_TCK))),
                      .resident_bytes = static_cast<std::uint64_t>(field(24) * getpagesize())};
}

} // namespace

ProcessTable::ProcessTable() : folder_(open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {}

std::optional<ProcessEntry> ProcessTable::next() {
  for (;;) {
    if (at_ == size_) {
      ssize_t size = getdents64(folder_.get(), names_.data(), names_.size());
      if (size <= 0)
        return std::nullopt;
      size_ = static_cast<size_t>(size);
      at_ = 0;
    }
    const auto *name = reinterpret_cast<const dirent64 *>(&names_[at_]);
    at_ += name->d_reclen;
    if (std::optional<ProcessEntry> entry = read_entry(folder_.get(), name->d_name))
      return entry;
  }
}

} // namespace culprit
