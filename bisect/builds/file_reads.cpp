#include "builds/file_reads.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cstring>

namespace culprit::bisect {

FileReads::FileReads(const fs::path &root) : events_(inotify_init1(IN_CLOEXEC | IN_NONBLOCK)) {
  auto watch = [&](const fs::path &folder, const std::string &prefix) {
    int descriptor = inotify_add_watch(events_.get(), folder.c_str(),
                                       IN_OPEN | IN_CREATE | IN_MODIFY | IN_MOVED_TO);
    is_complete_ = is_complete_ && descriptor >= 0;
    folders_[descriptor] = prefix;
  };
  // All are listed first, as the listing itself would fill the queue of events.
  std::vector<fs::path> folders;
  for (const fs::directory_entry &entry : fs::recursive_directory_iterator(root))
    if (!entry.is_symlink() && entry.is_directory())
      folders.push_back(entry.path());
  watch(root, "");
  for (const fs::path &folder : folders)
    watch(folder, folder.lexically_relative(root).string() + "/");

  reader_ = std::jthread([this] {
    try {
      // The pause lets events gather, as waking for each would cost more than reading it.
      for (;; wait_readable({}, Seconds(0.005), &stop_)) {
        wait_readable(std::array{events_.get()}, std::nullopt, &stop_);
        drain();
      }
    } catch (const Interrupted &) {
      return;
    }
  });
}

void FileReads::drain() {
  std::scoped_lock lock(mutex_);
  std::array<char, 65536> buffer{};
  for (ssize_t size = 0; (size = read(events_.get(), buffer.data(), buffer.size())) > 0;)
    for (const char *at = buffer.data(); at < buffer.data() + size;) {
      inotify_event event{};
      std::memcpy(&event, at, sizeof event);
      if ((event.mask & IN_OPEN) == 0)
        is_complete_ = false;
      else if ((event.mask & IN_ISDIR) == 0)
        opened_.insert(folders_[event.wd] + (at + sizeof event));
      at += sizeof event + event.len;
    }
}

void FileReads::add(const Strings &paths) {
  std::scoped_lock lock(mutex_);
  opened_.insert(paths.begin(), paths.end());
}

Strings FileReads::so_far() {
  drain();
  std::scoped_lock lock(mutex_);
  Strings paths = is_complete_ ? Strings(opened_.begin(), opened_.end()) : Strings();
  std::ranges::sort(paths);
  return paths;
}

} // namespace culprit::bisect
