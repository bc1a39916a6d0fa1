// Turns the names in a report into those by which a test or an output is known in a checkout.
#pragma once

#include <string>
#include <string_view>

namespace culprit::reports {

/// A test's path with `/` between its parts. lit names a generated test of libc++ by its absolute
/// path in the build; the result is then its path within the suite.
std::string path_in_suite(std::string test);
/// Whether the path would lead out of the suite's folder.
bool leaves_suite(std::string_view test);
/// The name that one of Ninja's outputs has on Linux: `a.cpp.o` for `a.cpp.obj`, and so on.
std::string output_on_linux(std::string output);

} // namespace culprit::reports
