#include "ir/editor.hpp"
#include "passes/passes.hpp"

namespace culprit::reducer::passes {

using namespace llvm;

namespace {

using BlockSet = SmallPtrSet<BasicBlock *, 32>;

/// Returns the nearest kept block that is reachable from `from` through cut blocks only; null if
/// there is none.
BasicBlock *nearest_kept(BasicBlock *from, const BlockSet &cut) {
  SetVector<BasicBlock *> queue;
  queue.insert(from);
  for (size_t i = 0; i < queue.size(); ++i) {
    if (!cut.contains(queue[i]) && !queue[i]->isEHPad())
      return queue[i];
    if (cut.contains(queue[i]))
      queue.insert(succ_begin(queue[i]), succ_end(queue[i]));
  }
  return nullptr;
}

void route_around(Editor &editor, BasicBlock &block, const BlockSet &cut) {
  if (auto *dispatch = dyn_cast<CatchSwitchInst>(block.getTerminator()))
    for (unsigned i = dispatch->getNumHandlers(); i-- > 0 && dispatch->getNumHandlers() > 1;)
      if (cut.contains(*(dispatch->handler_begin() + i)))
        dispatch->removeHandler(dispatch->handler_begin() + i);
  auto is_cut_pad = [&](BasicBlock *next) {
    return cut.contains(next) && next->isEHPad() && !isa<CatchPadInst>(next->getFirstNonPHIIt());
  };
  if (any_of(successors(&block), is_cut_pad))
    removeUnwindEdge(&block);

  Instruction *terminator = block.getTerminator();
  std::vector<BasicBlock *> targets;
  for (BasicBlock *next : successors(&block))
    targets.push_back(cut.contains(next) ? nearest_kept(next, cut) : next);
  auto kept = find_if(targets, [](BasicBlock *target) { return target != nullptr; });
  if (!targets.empty() && (isa<BranchInst>(terminator) || isa<SwitchInst>(terminator))) {
    std::ranges::replace(targets, nullptr, kept != targets.end() ? *kept : nullptr);
    if (all_equal(targets)) {
      editor.end_block(block, targets.front());
      return;
    }
  }
  for (unsigned i = 0; i < targets.size(); ++i)
    if (targets[i] != nullptr)
      terminator->setSuccessor(i, targets[i]);
}

} // namespace

// Edges are redirected around the cut blocks, so that the blocks after them stay reachable.
void blocks(Editor &editor, Selection &selection) {
  std::vector<BasicBlock *> items = editor.blocks();
  std::erase_if(items, [](BasicBlock *block) { return block->isEntryBlock(); });
  BlockSet cut;
  SetVector<Function *> functions;
  for (BasicBlock *block : selection.of(items)) {
    cut.insert(block);
    functions.insert(block->getParent());
  }
  for (Function *function : functions) {
    for (BasicBlock &block : *function)
      if (!cut.contains(&block))
        route_around(editor, block, cut);
    // A cut block that an invoke or an exception handler still needs is kept, but emptied.
    for (BasicBlock &block : *function)
      if (cut.contains(&block) && !isa<CatchSwitchInst>(block.getTerminator())) {
        for (Instruction &instruction : make_early_inc_range(block))
          if (!instruction.isTerminator() && !instruction.isEHPad())
            editor.erase(instruction);
        editor.end_block(block, nullptr);
      }
    editor.repair(*function);
  }
}

void flatten(Editor &editor, Selection &selection) {
  for (Function *function : editor.definitions())
    if (function->size() > 1 && selection.next())
      editor.flatten(*function);
}

void merge_blocks(Editor &editor, Selection &selection) {
  std::vector<BasicBlock *> items = editor.blocks();
  std::erase_if(items, [](BasicBlock *block) {
    BasicBlock *before = block->getUniquePredecessor();
    return before == nullptr || before == block || before->getUniqueSuccessor() != block;
  });
  for (BasicBlock *block : selection.of(items))
    MergeBlockIntoPredecessor(block);
}

} // namespace culprit::reducer::passes
