// Running the program itself.
#pragma once

#include "support/catch.hpp"
#include "support/inputs.hpp"
#include "support/tools.hpp"

#include <map>

namespace culprit::testing {

/// One run of `culprit ... --json`.
class Invocation {
public:
  /// `--json` goes after the command's name, the first of `arguments`.
  explicit Invocation(Strings arguments, const fs::path &cwd = {});

  int status = 0;
  std::string errors;

  /// The value at a JSON pointer such as `/suspects/0/commit`: a string as it is, all else as JSON.
  std::string operator[](const std::string &pointer) const;
  Strings list(const std::string &pointer) const;

private:
  std::string output_;
};

/// Starts culprit, sends it SIGINT once `ready` holds, and returns how it ended.
Ending interrupt_culprit(const Strings &arguments, const std::function<bool()> &ready);

} // namespace culprit::testing
