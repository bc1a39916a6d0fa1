#include "ir/editor.hpp"
#include "passes/passes.hpp"

#include "text/names.hpp"

namespace culprit::reducer::passes {

using namespace llvm;

// Local names are simply cleared, because `print` gives a short name to each unnamed value.
void names(Editor &editor, Selection &selection) {
  Module &module = editor.module();
  if (selection.next())
    for (Function *function : editor.definitions()) {
      for (Argument &argument : function->args())
        argument.setName("");
      for (BasicBlock &block : *function) {
        block.setName("");
        for (Instruction &instruction : block)
          instruction.setName("");
      }
    }
  size_t next = 0;
  for (GlobalValue &global : module.global_values()) {
    while (module.getNamedValue(short_global_name(next)) != nullptr)
      ++next;
    if (global.getName().size() > 1 && !global.getName().starts_with("llvm.") &&
        !editor.clues().quotes(global.getName()) &&
        !(editor.clues().runs_main && global.isDeclaration()) && selection.next())
      global.setName(short_global_name(next));
  }
  for (StructType *type : module.getIdentifiedStructTypes())
    if (type->getName().size() > 3 && selection.next())
      type->setName("T"); // LLVM adds a suffix to make the name unique
}

} // namespace culprit::reducer::passes
