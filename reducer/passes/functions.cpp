#include "ir/editor.hpp"
#include "passes/passes.hpp"

#include <llvm/Transforms/Utils/Cloning.h>

namespace culprit::reducer::passes {

using namespace llvm;

void function_bodies(Editor &editor, Selection &selection) {
  for (Function *function : selection.of(editor.definitions()))
    editor.remove_body(*function);
}

void inline_calls(Editor &editor, Selection &selection) {
  std::vector<CallBase *> only_calls;
  for (Function *function : editor.definitions())
    if (auto *call = function->hasOneUse() ? dyn_cast<CallBase>(function->user_back()) : nullptr)
      if (call->getCalledFunction() == function && call->getFunction() != function)
        only_calls.push_back(call);
  for (CallBase *call : selection.of(only_calls)) {
    Function &callee = *call->getCalledFunction();
    InlineFunctionInfo info;
    if (InlineFunction(*call, info, false, nullptr, false).isSuccess())
      editor.remove_body(callee);
  }
}

} // namespace culprit::reducer::passes
