#include "ir/editor.hpp"
#include "passes/passes.hpp"

namespace culprit::reducer::passes {

using namespace llvm;

namespace {

/// Treats each entry of "target-features" as a separate item to cut.
AttributeList cut_features(AttributeList list, Attribute features, LLVMContext &context,
                           Selection &selection) {
  std::vector<std::string_view> all = culprit::split(features.getValueAsString(), ',');
  Strings kept;
  for (std::string_view feature : all)
    if (!selection.next())
      kept.emplace_back(feature);
  list = list.removeFnAttribute(context, features.getKindAsString());
  return kept.empty() ? list
                      : list.addFnAttribute(context, features.getKindAsString(), join(kept, ","));
}

AttributeList cut(const AttributeList &original, LLVMContext &context, Selection &selection) {
  AttributeList list = original;
  for (unsigned index : original.indexes())
    for (Attribute attribute : original.getAttributes(index)) {
      if (attribute.hasAttribute("target-features"))
        list = cut_features(list, attribute, context, selection);
      else if (attribute.hasAttribute(Attribute::ElementType) || !selection.next())
        continue;
      else if (attribute.isStringAttribute())
        list = list.removeAttributeAtIndex(context, index, attribute.getKindAsString());
      else
        list = list.removeAttributeAtIndex(context, index, attribute.getKindAsEnum());
    }
  return list;
}

} // namespace

void attributes(Editor &editor, Selection &selection) {
  LLVMContext &context = editor.module().getContext();
  for (Function &function : editor.module())
    if (!function.isIntrinsic())
      function.setAttributes(cut(function.getAttributes(), context, selection));
  for (Instruction *instruction : editor.instructions())
    if (auto *call = dyn_cast<CallBase>(instruction))
      call->setAttributes(cut(call->getAttributes(), context, selection));
  for (GlobalVariable &variable : editor.module().globals())
    if (variable.hasAttributes() && selection.next())
      variable.setAttributes({});
}

} // namespace culprit::reducer::passes
