#pragma once

#include "culprit/core/failure.hpp"
#include "passes/passes.hpp"

namespace culprit::reducer {

/// What the failure and the command say about where to look, and about what has to stay.
struct Clues {
  Failure failure;
  /// Set if the module's triple must stay, because without it the result would depend on the host.
  bool keeps_triple = false;
  /// Set if the result has to stay a program that runs, so that a cut value cannot become an
  /// argument.
  bool runs_main = false;
  std::span<const IrPass> first_passes; ///< tried before the usual ones
  std::string extension;                ///< of the file that the tool reads

  /// Whether the message quotes this symbol, or it is `main`, so that it cannot be renamed.
  bool quotes(std::string_view symbol) const {
    return (runs_main && symbol == "main") ||
           contains(failure.message, "'" + std::string(symbol) + "'") ||
           (symbol == failure.function &&
            (failure.kind == Kind::mismatch || contains(failure.message, symbol)));
  }
};

} // namespace culprit::reducer
