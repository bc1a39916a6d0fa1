// Finds the pass that makes a program wrong, with the tools' own `-opt-bisect-limit`.
#pragma once

#include "wrong_code/program_judge.hpp"

namespace culprit::reducer {

struct GuiltyPass {
  std::string name;    ///< as `-opt-bisect-limit` prints it
  size_t position = 0; ///< its number there
};

/// The first pass after which the program behaves wrongly or has undefined behaviour. Nothing if it
/// does so even when all passes that can be skipped are.
std::optional<GuiltyPass> find_guilty_pass(ProgramJudge &judge, const Strings &command,
                                           const std::string &text);

struct IsolatedPass {
  std::string name;  ///< as `-passes` takes it
  Strings command;   ///< runs it alone
  std::string input; ///< the IR as it reaches the pass
};

/// Nothing for llc, and for a pass that opt's pipeline does not name.
std::optional<IsolatedPass> isolate_pass(ProgramJudge &judge, const Strings &command,
                                         const std::string &text, const GuiltyPass &guilty);

} // namespace culprit::reducer
