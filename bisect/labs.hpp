// What this machine's lab and the fleet's share, so that the same outcome means the same in both.
#pragma once

#include "culprit/bisect/ranking.hpp"
#include "runners/test_runner.hpp"

namespace culprit::bisect {

/// Of a lit test; empty for any other subject.
std::string test_path(const Subject &subject);
Clues clues_of(const Repository &repository, const Subject &subject, const Timeline &timeline);

/// What a failed build says about its tree, or about its machine.
Observation observation_of(const BuildFailed &failed);
/// A subject that is an output of the build, in one tree.
struct Compilation {
  std::string output;
  std::string source; ///< of an object file, by its name in this tree; empty if that lacks it
  bool is_bad = false;
};
Observation observation_of(const BuildResult &result, const Compilation &compilation);
std::string end_of_log(std::string_view log);

} // namespace culprit::bisect
