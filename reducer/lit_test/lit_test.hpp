// Turns a reduced input into a lit test that fails now, and passes once the bug is fixed.
#pragma once

#include "culprit/core/wrong_code.hpp"
#include "session.hpp"

namespace culprit::reducer {

struct Reduced {
  std::string text;
  Strings command; ///< the tool by its path, and `@@`
  fs::path good;
  Judge &judge; ///< says whether a tidier text still shows the bug
  /// For a tool that fails, and whether it does so in a plain run of a command on a file's bytes.
  /// Without these, the tool succeeds and its output is wrong.
  std::optional<Failure> failure;
  std::function<bool(const Strings &command, const std::string &data)> fails;
  std::optional<Behaviour> right; ///< what a miscompiled program should do
};

/// Makes the test, if the request asks for one, and puts it in the result. Returns whether it has
/// been written as the output.
bool add_lit_test(Session &session, const Reduced &reduced);

} // namespace culprit::reducer
