#include "ir/editor.hpp"
#include "passes/passes.hpp"

namespace culprit::reducer::passes {

using namespace llvm;

namespace {

/// The verifier wants a location on a call that could be inlined.
bool needs_location(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return call != nullptr && call->getCalledFunction() != nullptr &&
         call->getCalledFunction()->getSubprogram() != nullptr;
}

template <typename Holder>
void cut_attachments(Holder &holder, bool keeps_debug, Selection &selection) {
  SmallVector<std::pair<unsigned, MDNode *>> attachments;
  holder.getAllMetadata(attachments);
  for (const auto &[kind, node] : attachments)
    if ((kind != LLVMContext::MD_dbg || !keeps_debug) && selection.next())
      holder.setMetadata(kind, nullptr);
}

} // namespace

void debug_info(Editor &editor, Selection &selection) {
  Module &module = editor.module();
  if (!module.debug_compile_units().empty() && selection.next())
    StripDebugInfo(module);
}

void metadata(Editor &editor, Selection &selection) {
  Module &module = editor.module();
  for (NamedMDNode &list : make_early_inc_range(module.named_metadata())) {
    if (list.getName() == "llvm.dbg.cu")
      // This list is removed by `debug_info`, with the rest of the debug information.
      continue;
    SmallVector<MDNode *> nodes(list.operands());
    list.clearOperands();
    for (MDNode *node : nodes)
      if (!selection.next())
        list.addOperand(node);
    if (list.getNumOperands() == 0 && (!nodes.empty() || selection.next()))
      module.eraseNamedMetadata(&list);
  }
  for (GlobalObject &global : module.global_objects())
    cut_attachments(global, isa<Function>(global), selection);
  for (Instruction *instruction : editor.instructions()) {
    cut_attachments(*instruction, needs_location(*instruction), selection);
    for (DbgRecord &record : make_early_inc_range(instruction->getDbgRecordRange()))
      if (selection.next())
        record.eraseFromParent();
  }
  for (Function &function : module)
    if (function.getSubprogram() != nullptr && selection.next())
      stripDebugInfo(function);
}

void module_settings(Editor &editor, Selection &selection) {
  Module &module = editor.module();
  if (!module.getDataLayoutStr().empty() && selection.next())
    module.setDataLayout("");
  if (!module.getTargetTriple().empty() && !editor.clues().keeps_triple && selection.next())
    module.setTargetTriple({});
  std::string assembly = module.getModuleInlineAsm();
  module.setModuleInlineAsm("");
  for (std::string_view line : lines_of(assembly))
    if (!selection.next())
      module.appendModuleInlineAsm(line);
}

} // namespace culprit::reducer::passes
