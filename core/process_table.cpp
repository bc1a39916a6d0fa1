#include "process_table.hpp"

#include "culprit/core/text.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <charconv>

namespace culprit {
namespace {

long number(std::string_view text) {
  long value = 0;
  std::from_chars(text.begin(), text.end(), value);
  return value;
}

} // namespace

std::vector<ProcessEntry> process_table() {
  std::vector<ProcessEntry> table;
  std::error_code ignored;
  for (const fs::directory_entry &folder : fs::directory_iterator("/proc", ignored)) {
    auto pid = static_cast<pid_t>(number(folder.path().filename().native()));
    if (pid == 0)
      continue;
    Fd file(open((folder.path() / "stat").c_str(), O_RDONLY | O_CLOEXEC));
    std::array<char, 1024> buffer{};
    ssize_t size = read(file.get(), buffer.data(), buffer.size());
    if (size <= 0)
      continue; // it has just ended
    // The program's name may hold anything, so fields are counted from its closing bracket.
    std::string_view line(buffer.data(), static_cast<size_t>(size));
    auto fields = split(line.substr(line.rfind(')') + 1), ' ');
    if (fields.size() < 23)
      continue;
    auto field = [&](size_t in_proc_5) { return number(fields[in_proc_5 - 2]); };
    auto ticks = static_cast<double>(field(14) + field(15) + field(16) + field(17));
    table.push_back({.pid = pid,
                     .parent = static_cast<pid_t>(field(4)),
                     .group = static_cast<pid_t>(field(5)),
                     .runnable = fields[1] == "R" || fields[1] == "D",
                     .cpu = Seconds(ticks / static_cast<double>(sysconf(_SC_CLK_TCK))),
                     .resident_bytes = static_cast<std::uint64_t>(field(24) * getpagesize())});
  }
  return table;
}

} // namespace culprit
