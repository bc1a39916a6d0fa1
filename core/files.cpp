#include "culprit/core/files.hpp"

#include "culprit/core/error.hpp"
#include "culprit/core/text.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace culprit {

void Fd::close() {
  if (fd_ >= 0)
    ::close(std::exchange(fd_, -1));
}

Channel Channel::pipe() {
  std::array<int, 2> fds{};
  if (pipe2(fds.data(), O_CLOEXEC) != 0)
    throw Error("cannot create a pipe: {}", last_error());
  return {Fd(fds[0]), Fd(fds[1])};
}

Channel Channel::sockets() {
  std::array<int, 2> fds{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds.data()) != 0)
    throw Error("cannot create a socket pair: {}", last_error());
  return {Fd(fds[0]), Fd(fds[1])};
}

TempDir::TempDir() {
  std::string name = fs::canonical(fs::temp_directory_path()) / "culprit-XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    throw Error("cannot create {}: {}; set TMPDIR to a writable folder", name, last_error());
  path_ = name;
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string last_error() { return std::generic_category().message(errno); }

Fd open_file(const fs::path &path, int flags) {
  Fd fd(open(path.c_str(), flags | O_CLOEXEC, 0666));
  if (!fd)
    throw Error("cannot {} {}: {}", (flags & O_ACCMODE) == O_RDONLY ? "read" : "write",
                path.string(), last_error());
  return fd;
}

bool read_some(int fd, std::string &into) {
  std::array<char, 65536> buffer;
  ssize_t count = TEMP_FAILURE_RETRY(read(fd, buffer.data(), buffer.size()));
  if (count < 0)
    throw Error("cannot read: {}", last_error());
  into.append(buffer.data(), static_cast<size_t>(count));
  return count > 0;
}

bool write_all(int fd, std::string_view data) {
  while (!data.empty()) {
    ssize_t count = TEMP_FAILURE_RETRY(write(fd, data.data(), data.size()));
    if (count < 0)
      return false;
    data.remove_prefix(static_cast<size_t>(count));
  }
  return true;
}

std::string read_file(const fs::path &path) {
  Fd fd = open_file(path, O_RDONLY);
  struct stat status{};
  fstat(fd.get(), &status);
  if (S_ISDIR(status.st_mode))
    throw Error("cannot read {}: it is a folder; name a file", path.string());
  auto check = [&](std::uint64_t size) {
    if (size > max_input_size)
      throw Error("{} is larger than the limit of {} GiB; cut it down first", path.string(),
                  max_input_size >> 30U);
  };
  check(static_cast<std::uint64_t>(status.st_size));
  std::string data;
  data.reserve(static_cast<size_t>(status.st_size));
  while (read_some(fd.get(), data))
    check(data.size());
  return data;
}

void write_file(const fs::path &path, std::string_view data) {
  // If the folder cannot be created, open_file reports the error.
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  Fd fd = open_file(path, O_WRONLY | O_CREAT | O_TRUNC);
  if (!write_all(fd.get(), data))
    throw Error("cannot write {}: {}", path.string(), last_error());
}

void replace_file(const fs::path &path, std::string_view data) {
  // Write in place: renaming would replace a device or a link that the user means to write through.
  if (fs::exists(path) && !fs::is_regular_file(path)) {
    write_file(path, data);
    return;
  }
  fs::path target = fs::weakly_canonical(path);
  fs::path partial = fmt::format("{}.{}.part", target.string(), getpid());
  try {
    write_file(partial, data);
    fs::rename(partial, target);
  } catch (...) {
    std::error_code ignored;
    fs::remove(partial, ignored);
    throw;
  }
}

bool is_program(const fs::path &path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

std::optional<fs::path> find_program(const std::string &name) {
  if (contains(name, "/"))
    return is_program(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  const char *search_path = std::getenv("PATH");
  for (std::string_view folder : split(search_path ? search_path : "/usr/bin:/bin", ':'))
    if (fs::path candidate = fs::path(folder) / name; is_program(candidate))
      return fs::absolute(candidate);
  return std::nullopt;
}

bool is_within(const fs::path &path, const fs::path &folder) {
  std::error_code error;
  fs::path relative = fs::relative(path, folder, error);
  return !error && !relative.empty() && *relative.begin() != "..";
}

} // namespace culprit
