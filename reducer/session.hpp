// The state of one call of `reduce`, shared by its kinds of reduction.
#pragma once

#include "judges/failure_judge.hpp"
#include "language.hpp"

namespace culprit::reducer {

struct Session {
  const Request &request;
  Progress &progress;
  size_t jobs;
  Result result;
  const Language *language = &ir_language;
  bool has_summary = false; ///< the input is bitcode with a ThinLTO summary, as the output will be

  /// Throws if the output would replace `file`, which is `what` to the user.
  void protect(const fs::path &file, std::string_view what) const;
  /// Sets the language of the result. `extension` is the one by which tools know it.
  void choose(const Language &chosen, const std::string &extension);
  /// The text as the output file has it: as bitcode, if that is what its name asks for.
  std::string encoded(const std::string &text) const;
  void write(const std::string &data, const std::string &text);
  void save(const std::string &text) { write(encoded(text), text); }
  /// Writes `text` to the output file, and returns an engine that saves each improvement there.
  Engine start(const std::string &text, Judge &judge);
  /// Takes over the engine's notes, and adds one if it has cut nothing.
  void take_notes(const Engine &engine);
  /// The program for a tool that a RUN line or a command names.
  fs::path find_tool(const std::string &name) const;
  /// Like `find_tool`, but prefers the tool of the same release as `other`.
  fs::path find_tool_beside(const fs::path &other, const std::string &name) const;
  Toolbox find_tools(const lit::Test &test) const;
  /// Returns the known-good counterpart of a tool; empty if there is none.
  fs::path good_tool(const std::string &name) const;
};

/// Derives from the failure and the command what the reduction must preserve.
Clues clues_for(const Failure &failure, const Strings &command);

/// Reduces a crash, a diagnostic or a hang of one tool.
void reduce_failure(Session &session, const Task &task);
/// Reduces a lit test that fails only in FileCheck.
void reduce_mismatch(Session &session, const std::string &text, const lit::Test &test,
                     const lit::Replay &replay);
/// Reduces what the request's script accepts. `name` is that of the input's file.
void reduce_by_script(Session &session, const fs::path &name, const std::string &data);
/// Reduces a program that `command` miscompiles.
void reduce_wrong_code(Session &session, const Strings &command, const std::string &data);

} // namespace culprit::reducer
