// Which files of a checkout are read, by any process. These are the true inputs of a build,
// whatever its rules declare.
#pragma once

#include "culprit/core/interrupt.hpp"
#include "culprit/core/text.hpp"

#include <map>
#include <mutex>
#include <thread>
#include <unordered_set>

namespace culprit::bisect {

class FileReads {
public:
  explicit FileReads(const fs::path &root);
  FileReads(const FileReads &) = delete;
  FileReads &operator=(const FileReads &) = delete;
  ~FileReads() { stop_.request(); }

  /// The paths from the root that have been opened so far, in order. Empty if that is not known,
  /// because inotify is over one of its limits or something has written to the checkout.
  Strings so_far();
  /// Counts these as read too.
  void add(const Strings &paths);

private:
  void drain();

  Fd events_;
  std::map<int, std::string> folders_; ///< by their watch descriptors; each ends in a slash
  std::mutex mutex_;
  std::unordered_set<std::string> opened_;
  bool is_complete_ = true;
  Stop stop_;
  std::jthread reader_;
};

} // namespace culprit::bisect
