// Runs a test with the tree's own lit, in a build that holds only what that test needs.
#pragma once

#include "builds/stand_ins.hpp"
#include "runners/test_runner.hpp"

namespace culprit::bisect {

class LitRunner : public TestRunner {
public:
  struct File {
    LitTest test;
    std::string text;
  };

  /// All of the files are of this suite.
  LitRunner(const Suite &suite, const Layout &layout, std::vector<File> files,
            TestSettings settings);

  Strings targets() const override;
  /// Runs the first of the files.
  std::variant<Observation, Missing> run(const Build &build, Runs runs) override;
  /// Runs each of the files once, in one lit.
  std::variant<std::vector<RunResult>, Missing> run_each(const Build &build, bool xfail_passes);

private:
  /// lit's result code and the test's output. Without a code, the output is lit's own.
  struct LitResult {
    std::string code;
    std::string output;
  };

  std::string in_suite(const File &file) const { return file.test.path.substr(folder_.size() + 1); }
  Command lit_command(const Build &build, const StandIns &stand_ins) const;
  std::optional<fs::path> find_site(const Build &build, const Command &lit) const;
  std::vector<LitResult> run_lit(Command lit) const;
  std::vector<RunResult> run_repeatedly(const Build &build, bool xfail_passes, unsigned times,
                                        const RunResult &alone) const;
  static RunResult interpret(const LitResult &result, const File &file, bool xfail_passes);

  const Suite &suite_;
  std::string folder_; ///< the suite's, in the tree
  std::vector<File> files_;
  TestSettings settings_;
  std::optional<fs::path> site_;
  bool has_loaded_ = true; ///< whether lit could load the suite in the latest run
};

/// Adds what only the test's text tells: the RUN line, and the function of a mismatch.
void locate_failure(Failure &failure, std::string_view test_text, size_t run_line);

} // namespace culprit::bisect
