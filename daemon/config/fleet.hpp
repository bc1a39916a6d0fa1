#pragma once

#include "culprit/core/interrupt.hpp"

#include <string>

namespace culprit::config {

/// The Buildbot master and probe builder to which one builder's probes may be sent. It holds the
/// password in clear, so it must not reach a file, a log or a sandbox.
struct Fleet {
  std::string url;     ///< of the master, without a final slash
  std::string builder; ///< empty if there is no fleet
  std::string scheduler;
  std::string user;
  std::string password;
  bool only = false; ///< nothing is tried on this machine first
  unsigned max_probes = 0;
  Seconds patience{};
};

} // namespace culprit::config
