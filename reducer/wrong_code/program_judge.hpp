// Judges a program by whether it behaves otherwise once it is compiled. A candidate is first
// interpreted, because a compiler may do anything to a program that has undefined behaviour.
#pragma once

#include "interpreter/interpreter.hpp"
#include "session.hpp"

namespace culprit::reducer {

class ProgramJudge : public Judge {
public:
  /// Throws NoResult unless `command` miscompiles `text`.
  ProgramJudge(const Session &session, const Strings &command, const std::string &text);

  Answer judge(size_t slot, const std::string &text, const Stop *stop) override;

  /// From now on each of `commands` has to miscompile a candidate, which may take no liberty that
  /// `text` does not. Returns false, and changes nothing, unless `text` is such a candidate.
  bool use(const std::vector<Strings> &commands, const std::string &text);
  const Strings &command() const { return commands_.front(); }

  /// What the program has to do; nothing if it is not fit to be a candidate.
  std::optional<Behaviour> right_behaviour(const std::string &text, size_t slot = 0,
                                           const Stop *stop = nullptr);
  /// These are plain runs. The first compiles the program, and the other two run it.
  ProcessResult run(const Strings &command, const std::string &text);
  std::optional<Behaviour> unoptimized_behaviour(const std::string &text);
  std::optional<Behaviour> compiled_behaviour(const Strings &command, const std::string &text);
  /// Whether plain runs show the difference, and the good tool none, each time.
  bool confirm(const std::string &text);

private:
  struct Slot {
    std::map<Strings, Runner> tools; ///< by their commands, so that each keeps its fork server
  };

  ProcessResult run_fast(size_t slot, const Strings &command, const std::string &data,
                         const Limits &limits, const Stop *stop);
  std::optional<Behaviour> behaviour(size_t slot, const Strings &command, const std::string &text,
                                     const Stop *stop, bool &unreadable);
  size_t max_steps() const;
  Strings on_good(Strings command) const;
  bool passes_llubi(size_t slot, const std::string &text, const Stop *stop);

  const Request &request_;
  Strings lli_;
  std::optional<fs::path> llubi_;
  std::vector<Strings> commands_;
  std::deque<Slot> slots_;
  Runner plain_;
  Limits program_limits_;
  Interpretation allowed_; ///< of the text that the candidates come from
  bool may_hang_ = false;
};

/// What the interpreter could not rule out about a program, as a note; empty if nothing.
std::string doubt_about(const std::string &text, const Interpretation &seen);

} // namespace culprit::reducer
