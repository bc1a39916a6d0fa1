// An invented history as a real git repository, whose llc is a shell script.
#pragma once

#include "model/history.hpp"

namespace culprit::model {

/// Makes the repository in a new folder, and returns the hash of each commit.
Strings write_repository(const History &history, const fs::path &folder);
/// A test's path within the suite.
std::string test_name(const Tree &tree, size_t test);
/// What the real lit prints for the tests of bad. `scratch` gets the build.
std::string report_of(const fs::path &repository, const std::string &bad, const fs::path &scratch);

} // namespace culprit::model
