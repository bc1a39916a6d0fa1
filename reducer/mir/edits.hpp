// The edits that the passes over MIR share. They keep a function fit for the machine verifier as
// far as its text shows, and llc rejects the rest when it reads it.
#pragma once

#include "mir/document.hpp"

namespace culprit::reducer::mir {

/// `%N = IMPLICIT_DEF`, or its generic form.
Instruction implicit_def(const Function &function, const std::string &name);

/// Removes the instructions that `is_cut` accepts, asking in order. A virtual register that is
/// still read gets an IMPLICIT_DEF in their place, and a read of a physical one becomes `undef`.
void remove_instructions(Function &function,
                         const std::function<bool(const Instruction &)> &is_cut);
/// Removes the IMPLICIT_DEFs of registers that nothing reads, unless nothing did in `read_before`.
void remove_spare_defs(Function &function, const std::set<std::string> &read_before);
/// Adds a use for each computed register that has lost its last, so that llc does not delete it.
void anchor_orphans(Function &function, const std::set<std::string> &read_before);
/// Replaces registers by others in the operands that read them.
void rename_uses(Function &function, const std::map<std::string, std::string> &names);

void rename_block(Instruction &instruction, unsigned from, unsigned to);
/// Removes blocks, and sends the edges into each on to the nearest block that stays.
void remove_blocks(Function &function, const std::set<unsigned> &cut);
/// Gives a block these successors, and removes its branches to others.
void set_successors(Block &block, const std::vector<unsigned> &successors);
/// Makes each PHI list the predecessors that its block now has.
void repair_phis(Function &function);

} // namespace culprit::reducer::mir
