#include "ir/editor.hpp"
#include "passes/passes.hpp"

namespace culprit::reducer::passes {

using namespace llvm;

void globals(Editor &editor, Selection &selection) {
  std::vector<GlobalValue *> items;
  for (GlobalValue &global : editor.module().global_values())
    if (isa<Function>(global) ? global.isDeclaration() && global.use_empty()
                              : global.use_empty() || isa<GlobalAlias>(global))
      items.push_back(&global);
  for (GlobalValue *global : selection.of(items)) {
    if (auto *alias = dyn_cast<GlobalAlias>(global))
      alias->replaceAllUsesWith(alias->getAliasee());
    global->eraseFromParent();
  }
}

void merge_declarations(Editor &editor, Selection &selection) {
  DenseMap<std::pair<Type *, Type *>, GlobalValue *> first_of_type;
  for (GlobalObject &global : editor.module().global_objects())
    if (global.isDeclaration() && !global.getName().starts_with("llvm."))
      if (auto [first, is_first] =
              first_of_type.try_emplace({global.getType(), global.getValueType()}, &global);
          !is_first && selection.next())
        global.replaceAllUsesWith(first->second);
}

void initializers(Editor &editor, Selection &selection) {
  for (GlobalVariable &variable : editor.module().globals()) {
    if (!variable.hasInitializer())
      continue;
    if (selection.next())
      variable.setInitializer(Constant::getNullValue(variable.getValueType()));
    if (selection.next()) {
      variable.setInitializer(nullptr);
      variable.setLinkage(GlobalValue::ExternalLinkage);
      variable.setComdat(nullptr);
    }
  }
}

namespace {

void function_properties(Function &function, Selection &selection) {
  if (function.getCallingConv() != CallingConv::C && selection.next()) {
    function.setCallingConv(CallingConv::C);
    for (User *user : function.users())
      if (auto *call = dyn_cast<CallBase>(user))
        call->setCallingConv(CallingConv::C);
  }
  if (function.hasPersonalityFn() &&
      none_of(function, [](BasicBlock &block) { return block.isEHPad(); }) && selection.next())
    function.setPersonalityFn(nullptr);
  if (function.hasGC() && selection.next())
    function.clearGC();
  if (function.hasPrefixData() && selection.next())
    function.setPrefixData(nullptr);
  if (function.hasPrologueData() && selection.next())
    function.setPrologueData(nullptr);
  if (function.getAlign() && selection.next())
    function.setAlignment(MaybeAlign());
}

void variable_properties(GlobalVariable &variable, Selection &selection) {
  if (variable.isThreadLocal() && selection.next())
    variable.setThreadLocal(false);
  if (variable.isExternallyInitialized() && selection.next())
    variable.setExternallyInitialized(false);
  if (variable.getAlign() && selection.next())
    variable.setAlignment(MaybeAlign());
}

} // namespace

void global_properties(Editor &editor, Selection &selection) {
  for (GlobalObject &global : editor.module().global_objects()) {
    if (!global.hasExternalLinkage() && !global.hasAppendingLinkage() && selection.next())
      global.setLinkage(GlobalValue::ExternalLinkage);
    if (!global.hasDefaultVisibility() && selection.next())
      global.setVisibility(GlobalValue::DefaultVisibility);
    if (global.isDSOLocal() && !global.isImplicitDSOLocal() && selection.next())
      global.setDSOLocal(false);
    if (global.hasAtLeastLocalUnnamedAddr() && selection.next())
      global.setUnnamedAddr(GlobalValue::UnnamedAddr::None);
    if (global.getDLLStorageClass() != GlobalValue::DefaultStorageClass && selection.next())
      global.setDLLStorageClass(GlobalValue::DefaultStorageClass);
    if (global.hasSection() && selection.next())
      global.setSection("");
    if (global.hasComdat() && selection.next())
      global.setComdat(nullptr);
    if (auto *function = dyn_cast<Function>(&global))
      function_properties(*function, selection);
    else if (auto *variable = dyn_cast<GlobalVariable>(&global))
      variable_properties(*variable, selection);
  }
}

} // namespace culprit::reducer::passes
