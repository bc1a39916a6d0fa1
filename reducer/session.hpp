// One call of `reduce`: what its three kinds of reduction share.
#pragma once

#include "judges/failure_judge.hpp"
#include "search/clues.hpp"
#include "search/engine.hpp"

namespace culprit::reducer {

struct Session {
  const Request &request;
  Progress &progress;
  size_t jobs;
  Result result;

  /// Writes the output: as bitcode or with `header` before it, as the request says.
  void save(const std::string &text, const std::string &header = "");
  /// An engine that saves as it goes. The output exists from here on.
  Engine start(const std::string &text, Judge &judge);
  /// The program for a tool that a RUN line or a command names.
  fs::path find_tool(const std::string &name) const;
  Toolbox find_tools(const lit::Test &test) const;
  /// The good twin of a tool; empty if there is none.
  fs::path good_tool(const std::string &name) const;
};

/// Sets what has to stay, going by the command.
Clues clues_for(const Failure &failure, const Strings &command);
/// A RUN line, with its line break, that passes once `command` no longer fails.
std::string run_line_for(const Strings &command);

/// A crash, a diagnostic or a hang of one tool.
void reduce_failure(Session &session, const Task &task);
/// A lit test that fails in FileCheck alone.
void reduce_mismatch(Session &session, const std::string &text, const lit::Test &test,
                     const lit::Replay &replay);

} // namespace culprit::reducer
