// Runs one tool on one candidate after another, through a fork server where the tool allows it.
#pragma once

#include "culprit/core/run.hpp"

#include <memory>

namespace culprit::reducer {

class Runner {
public:
  struct Options {
    std::string name; ///< of the file that candidates are written to
    fs::path library; ///< the fork server, or empty
    bool keeps_output = false;
    /// Runs in the scratch folder, so that a relative output path cannot reach the user's files.
    bool confined = false;
  };
  explicit Runner(const Options &options);

  /// Runs `argv`, with `@@` for the candidate, and without a stack trace. Falls back to a plain
  /// run for a script, a static program or a sanitizer's build.
  ProcessResult run_fast(const Strings &argv, std::string_view text, const Limits &limits,
                         const Stop *stop);
  ProcessResult run_plain(const Strings &argv, std::string_view text, const Limits &limits,
                          bool symbolize, const Stop *stop = nullptr) const;

private:
  void start(const Strings &argv, const Limits &limits);
  void use_arguments(const Strings &argv);
  bool ask(char request) const;
  std::optional<int> receive(std::optional<Seconds> timeout, const Stop *stop) const;
  std::optional<Ending> serve(const Limits &limits, const Stop *stop);

  TempDir scratch_;
  fs::path file_;
  fs::path library_;
  bool keeps_output_;
  fs::path cwd_;
  Strings served_; ///< the command that the server runs
  Fd socket_;
  std::unique_ptr<Child> server_;
  bool ready_ = false;
  unsigned runs_of_served_ = 0;
  bool has_advanced_ = false; ///< the server is at the opening of the input, and not before `main`
};

} // namespace culprit::reducer
