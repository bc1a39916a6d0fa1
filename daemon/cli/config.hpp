#pragma once

#include "culprit/bisect/subject.hpp"

namespace culprit::cli {

/// docs/configuration.md describes each key.
struct Config {
  fs::path repo;
  bisect::BuildSettings build;
  bisect::TestSettings test;
  size_t look_back = 200;
  std::string tip; ///< empty for the repository's HEAD
};

/// The defaults, overridden by `file` unless that is empty. Throws an Error on any unknown key.
Config load_config(const fs::path &file);

} // namespace culprit::cli
