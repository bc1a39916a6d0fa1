// The state of one call of `reduce`, shared by its three kinds of reduction.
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
  /// Writes `text` to the output file, and returns an engine that saves each improvement there.
  Engine start(const std::string &text, Judge &judge);
  /// The program for a tool that a RUN line or a command names.
  fs::path find_tool(const std::string &name) const;
  Toolbox find_tools(const lit::Test &test) const;
  /// Returns the known-good counterpart of a tool; empty if there is none.
  fs::path good_tool(const std::string &name) const;
};

/// Derives from the failure and the command what the reduction must preserve.
Clues clues_for(const Failure &failure, const Strings &command);
/// A RUN line, with its line break, that passes once `command` no longer fails.
std::string run_line_for(const Strings &command);

/// Reduces a crash, a diagnostic or a hang of one tool.
void reduce_failure(Session &session, const Task &task);
/// Reduces a lit test that fails only in FileCheck.
void reduce_mismatch(Session &session, const std::string &text, const lit::Test &test,
                     const lit::Replay &replay);

} // namespace culprit::reducer
