#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace culprit {

namespace fs = std::filesystem;

/// The largest report or IR file that is read.
inline constexpr std::uint64_t max_input_size = std::uint64_t{2} << 30U;

/// Owns a file descriptor.
class Fd {
public:
  explicit Fd(int fd = -1) : fd_(fd) {}
  Fd(Fd &&other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd &operator=(Fd &&other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() { close(); }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  void close();

private:
  int fd_;
};

/// Two connected descriptors, closed on exec.
struct Channel {
  Fd near;
  Fd far;

  /// `near` reads what is written to `far`.
  static Channel pipe();
  static Channel sockets();
};

/// A private folder under $TMPDIR, removed with its contents.
class TempDir {
public:
  TempDir();
  TempDir(const TempDir &) = delete;
  TempDir &operator=(const TempDir &) = delete;
  ~TempDir();

  const fs::path &path() const { return path_; }
  fs::path operator/(const fs::path &name) const { return path_ / name; }

private:
  fs::path path_;
};

/// The text of `errno`.
std::string last_error();

Fd open_file(const fs::path &path, int flags);
/// Appends what one read gives, and returns false at the end of the stream.
bool read_some(int fd, std::string &into);
/// Returns false, with `errno` set, unless all of `data` was written.
bool write_all(int fd, std::string_view data);

/// Refuses a file over `max_input_size` before reading any of it.
std::string read_file(const fs::path &path);
/// Creates the file's folder too.
void write_file(const fs::path &path, std::string_view data);
/// Like `write_file`, but a reader sees the old contents or the new, whenever the writer dies.
void replace_file(const fs::path &path, std::string_view data);

bool is_program(const fs::path &path);
/// Looks `name` up as a shell would, and returns an absolute path.
std::optional<fs::path> find_program(const std::string &name);
/// Whether `path` is `folder` or lies below it, once links and `..` are resolved.
bool is_within(const fs::path &path, const fs::path &folder);

} // namespace culprit
