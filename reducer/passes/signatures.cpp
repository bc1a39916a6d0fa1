#include "ir/editor.hpp"
#include "passes/passes.hpp"

namespace culprit::reducer::passes {

using namespace llvm;

namespace {

/// Each early return costs a separate run, so they are tried only when at most this many
/// instructions are left.
constexpr size_t max_instructions_for_early_returns = 40;

std::vector<Function *> retypable(const Editor &editor) {
  std::vector<Function *> functions;
  for (Function &function : editor.module())
    if (bool is_interface = function.isDeclaration() || function.getName() == "main";
        !function.isIntrinsic() && !(editor.clues().runs_main && is_interface))
      functions.push_back(&function);
  return functions;
}

} // namespace

void unused_arguments(Editor &editor, Selection &selection) {
  MapVector<Function *, std::vector<Argument *>> dropped;
  for (Function *function : retypable(editor))
    for (Argument &argument : function->args())
      if (argument.use_empty() && selection.next())
        dropped[function].push_back(&argument);
  for (auto &[function, arguments] : dropped)
    editor.drop_arguments(*function, arguments);
}

void merge_arguments(Editor &editor, Selection &selection) {
  for (Function *function : editor.definitions()) {
    SmallDenseMap<Type *, Argument *> first_of_type;
    std::vector<Argument *> dropped;
    for (Argument &argument : function->args())
      if (auto [first, is_first] = first_of_type.try_emplace(argument.getType(), &argument);
          !is_first && selection.next()) {
        argument.replaceAllUsesWith(first->second);
        dropped.push_back(&argument);
      }
    if (!dropped.empty())
      editor.drop_arguments(*function, dropped);
  }
}

void void_results(Editor &editor, Selection &selection) {
  for (Function *function : retypable(editor))
    if (!function->getReturnType()->isVoidTy() && selection.next())
      editor.set_result(*function, Type::getVoidTy(function->getContext()), nullptr);
}

// Returns a value right after its definition, which keeps it alive without an extra store.
void early_returns(Editor &editor, Selection &selection) {
  std::vector<Instruction *> items = editor.instructions();
  if (items.size() > max_instructions_for_early_returns || editor.clues().runs_main)
    return;
  std::erase_if(items, [](Instruction *item) {
    return item->isTerminator() || !is_plain(item->getType()) ||
           isa<ReturnInst>(item->getNextNode());
  });
  std::vector<Instruction *> chosen = selection.of(items);
  if (chosen.empty())
    return;
  Instruction *value = chosen.front();
  BasicBlock &block = *value->getParent();
  Function &function = *block.getParent();
  editor.end_block(block, nullptr);
  while (block.getTerminator()->getPrevNode() != value)
    editor.erase(*block.getTerminator()->getPrevNode());
  editor.repair(function);
  editor.set_result(function, value->getType(), value);
}

} // namespace culprit::reducer::passes
