#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace culprit {

/// Bad usage, configuration or input. The text names the thing, the cause and the remedy.
class Error : public std::runtime_error {
public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args &&...args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// The input is sound but holds nothing to work on, such as a file that does not fail.
class NoResult : public Error {
public:
  using Error::Error;
};

} // namespace culprit
