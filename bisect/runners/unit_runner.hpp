// Runs a case of a GoogleTest program by its name. lit would run shards, whose cases change from
// commit to commit and from machine to machine.
#pragma once

#include "runners/test_runner.hpp"

namespace culprit::bisect {

class UnitRunner : public TestRunner {
public:
  UnitRunner(const Suite &suite, const Layout &layout, const UnitTest &test, Limits limits);

  Strings targets() const override { return targets_; }
  std::variant<Observation, Missing> run(const Build &build, Runs runs) override;

private:
  std::string program_; ///< within the build folder
  std::string filter_;
  Strings targets_;
  Limits limits_;
};

/// Removes the variables by which the user's shell would change what lit or GoogleTest does.
Environment without_test_variables();

} // namespace culprit::bisect
