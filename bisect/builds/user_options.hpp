// Reads the CMake arguments that the user has given in `build.cmake_args`.
#pragma once

#include "culprit/core/text.hpp"

#include <optional>

namespace culprit::bisect {

/// The last value that `-DNAME=VALUE` gives among these arguments, or else that a cache script of
/// theirs sets. The value is empty where only CMake could work it out.
std::optional<std::string> cmake_value(const Strings &arguments, std::string_view name);

/// The text of the cache scripts and the toolchain file that the arguments name.
std::string text_of_scripts(const Strings &arguments);

} // namespace culprit::bisect
