#pragma once

#include "culprit/core/failure.hpp"

namespace culprit::reducer {

/// What the failure and the command say about where to look, and about what has to stay.
struct Clues {
  Failure failure;
  /// Set if the module's triple must stay, because without it the result would depend on the host.
  bool keeps_triple = false;

  /// Whether the message quotes this symbol, so that renaming it would change the message.
  bool quotes(std::string_view symbol) const {
    return contains(failure.message, "'" + std::string(symbol) + "'") ||
           (symbol == failure.function &&
            (failure.kind == Kind::mismatch || contains(failure.message, symbol)));
  }
};

} // namespace culprit::reducer
