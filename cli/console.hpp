// Standard output and error. Text from reports and tools reaches a terminal only through here.
#pragma once

#include "culprit/core/interrupt.hpp"
#include "culprit/core/progress.hpp"

#include <memory>
#include <string>

namespace spdlog {
class logger; // NOLINT(readability-identifier-naming)
}

namespace culprit::cli {

/// Returns `text` without control characters other than line feed and tab, so that it cannot send
/// escape sequences to a terminal.
std::string printable(std::string_view text);
/// Writes the result. Throws an Error if standard output cannot take it.
void print(std::string_view text);

/// Progress on standard error: one line that rewrites itself on a terminal, plain lines elsewhere.
class Console : public Progress {
public:
  Console();
  ~Console() override;

  void status(std::string_view text) override;
  void note(std::string_view text) override;
  void clear();

private:
  std::shared_ptr<spdlog::logger> log_;
  bool is_terminal_;
  bool shows_status_ = false;
  Stopwatch since_last_line_;
};

} // namespace culprit::cli
