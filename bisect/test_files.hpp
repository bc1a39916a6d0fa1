// The files that make up a test. A change to any of them is a change to the test.
#pragma once

#include "culprit/bisect/subject.hpp"

namespace culprit::bisect {

/// The test, the files that it names beside it, and the places of the `lit.local.cfg` files that
/// would apply to it. Not all of these need exist.
Strings files_of_test(const Repository &repository, const Id &tree, const std::string &test);
/// The places of the lit configuration of the test's suite.
Strings suite_configuration_of(const std::string &test, const Layout &layout);
/// The conditions of the test's XFAIL lines.
Strings xfails_of(std::string_view test_text);
/// Whether a file of a suite's folder is a test, and not an input or a configuration.
bool is_test_file(const std::string &path, std::string_view text, const Layout &layout);

/// The source that an object file of CMake's is compiled from; empty if the tree does not show it.
std::string source_of_output(const Repository &repository, const Id &tree,
                             const std::string &output);

} // namespace culprit::bisect
