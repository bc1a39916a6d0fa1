// Runs a test with the tree's own lit, in a build that holds only what that test needs.
#pragma once

#include "builds/stand_ins.hpp"
#include "runners/test_runner.hpp"

namespace culprit::bisect {

class LitRunner : public TestRunner {
public:
  /// `text` is the test as the tree has it.
  LitRunner(const Suite &suite, const Layout &layout, LitTest test, std::string text,
            TestSettings settings);

  Strings targets() const override;
  std::variant<Observation, Missing> run(const Build &build, Runs runs) override;

private:
  /// lit's result code and the test's output. Without a code, the output is lit's own.
  struct LitResult {
    std::string code;
    std::string output;
  };

  Command lit_command(const Build &build, const StandIns &stand_ins) const;
  std::optional<fs::path> find_site(const Build &build, const Command &lit) const;
  LitResult run_lit(Command lit, const fs::path &test) const;
  RunResult interpret(const LitResult &result, bool xfail_passes) const;

  const Suite &suite_;
  LitTest test_;
  std::string in_suite_; ///< the test's path within the suite
  std::string text_;
  TestSettings settings_;
};

/// Adds what only the test's text tells: the RUN line, and the function of a mismatch.
void locate_failure(Failure &failure, std::string_view test_text, size_t run_line);

} // namespace culprit::bisect
