// Passes for a program that has to keep running. They put in what a run of it has shown, so that
// what is left behaves as before.
#pragma once

#include "passes/passes.hpp"

namespace culprit::reducer {

std::span<const IrPass> program_passes();

} // namespace culprit::reducer
