// The reports in tests/fixtures/reports. Each file has a comment on where the report is from, the
// facts that it is expected to give, a line `--- report ---`, and the report.
#pragma once

#include "culprit/core/files.hpp"

#include <vector>

namespace culprit::testing {

struct Fixture {
  fs::path path;
  std::string name; ///< such as `lit/timeout`
  std::string origin;
  std::string expected;
  std::string text;

  void save() const;
};

std::vector<Fixture> all_fixtures();
Fixture fixture(const std::string &name);

} // namespace culprit::testing
