// Checks the tools and services that the other commands depend on. It builds no commit and posts
// nothing.
#pragma once

#include "config/config.hpp"
#include "culprit/core/error.hpp"

#include <functional>

namespace culprit::doctor {

struct Check {
  enum class Result : std::uint8_t { ok, warning, problem };

  std::string name;
  Result result = Result::ok;
  std::string text; ///< what was found, and for a warning or a problem how to mend it
};

std::string_view name_of(Check::Result result);

/// A check throws this when Culprit can work without the thing checked, but less well.
class Warning : public Error {
public:
  using Error::Error;
};

class Examination {
public:
  /// `test` returns what it has found, or throws a Warning or an Error.
  void check(std::string name, const std::function<std::string()> &test);

  std::vector<Check> checks;
};

void examine_machine(const config::Config &config, Examination &examination);
void examine_services(const config::Config &config, Examination &examination);

} // namespace culprit::doctor
