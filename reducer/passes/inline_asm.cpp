#include "ir/editor.hpp"
#include "passes/passes.hpp"

#include <llvm/ADT/StringExtras.h>

namespace culprit::reducer::passes {

using namespace llvm;

namespace {

bool is_tied(const InlineAsm::ConstraintInfo &constraint) {
  return constraint.hasMatchingInput() ||
         any_of(constraint.Codes, [](const std::string &code) { return isDigit(code.front()); });
}

/// The parts of one call to inline assembly that are to stay.
struct Remainder {
  Strings constraints;
  std::vector<Value *> arguments;
  std::vector<AttributeSet> attributes;
  bool has_outputs = false;
};

Remainder cut_constraints(CallInst &call, const InlineAsm &assembly, Selection &selection) {
  InlineAsm::ConstraintInfoVector constraints = assembly.ParseConstraints();
  std::vector<std::string_view> texts = culprit::split(assembly.getConstraintString(), ',');
  // Outputs are cut all together, because tied inputs refer to them by number. A tied input then
  // takes over its output's constraint.
  Remainder rest{.has_outputs = !call.getType()->isVoidTy() && !selection.next()};
  unsigned next_argument = 0;
  for (auto [constraint, text] : zip(constraints, texts)) {
    std::string kept(text);
    bool is_result = constraint.Type == InlineAsm::isOutput && !constraint.isIndirect;
    if (constraint.Type == InlineAsm::isInput && is_tied(constraint) && !rest.has_outputs)
      kept = StringRef(texts[std::stoul(constraint.Codes.front())]).ltrim("=&");
    bool stays =
        is_result ? rest.has_outputs : constraint.Type == InlineAsm::isOutput || !selection.next();
    unsigned argument = constraint.hasArg() ? next_argument++ : 0;
    if (stays)
      rest.constraints.push_back(kept);
    if (stays && constraint.hasArg()) {
      rest.arguments.push_back(call.getArgOperand(argument));
      rest.attributes.push_back(call.getAttributes().getParamAttrs(argument));
    }
  }
  return rest;
}

} // namespace

void inline_asm(Editor &editor, Selection &selection) {
  for (Instruction *instruction : editor.instructions()) {
    auto *call = dyn_cast<CallInst>(instruction);
    if (call == nullptr || !call->isInlineAsm())
      continue;
    auto &old = *cast<InlineAsm>(call->getCalledOperand());
    Strings lines;
    for (std::string_view line : lines_of(old.getAsmString()))
      if (!selection.next())
        lines.emplace_back(line);
    Remainder rest = cut_constraints(*call, old, selection);
    bool side_effects = old.hasSideEffects() && !selection.next();

    std::vector<Type *> types;
    types.reserve(rest.arguments.size());
    for (Value *argument : rest.arguments)
      types.push_back(argument->getType());
    IRBuilder<> builder(call);
    auto *type =
        FunctionType::get(rest.has_outputs ? call->getType() : builder.getVoidTy(), types, false);
    CallInst *fresh = builder.CreateCall(
        InlineAsm::get(type, join(lines, "\n"), join(rest.constraints, ","), side_effects,
                       old.isAlignStack(), old.getDialect(), old.canThrow()),
        rest.arguments);
    fresh->setAttributes(AttributeList::get(call->getContext(), call->getAttributes().getFnAttrs(),
                                            {}, rest.attributes));
    fresh->copyMetadata(*call);
    if (rest.has_outputs)
      call->replaceAllUsesWith(fresh);
    editor.erase(*call);
  }
}

} // namespace culprit::reducer::passes
