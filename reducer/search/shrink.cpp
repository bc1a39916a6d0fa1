#include "search/shrink.hpp"

#include "ir/ir_reducer.hpp"
#include "text/text_reducer.hpp"

namespace culprit::reducer {

void shrink(Engine &engine, const Clues &clues) {
  bool as_ir = reduce_ir(engine, clues);
  if (!as_ir && engine.reconsider())
    as_ir = reduce_ir(engine, clues);
  // An older tool may parse only some of the IR that the linked LLVM prints, so continue on the
  // text.
  if (!as_ir || engine.unreadable() > 0)
    reduce_text(engine, clues);
  // Try again as IR: text reduction may have removed what the linked LLVM could not parse, or
  // printed in a syntax too new for the tool.
  if (size_t before = engine.version(); !as_ir && before > 0) {
    std::string text = engine.text();
    if (reduce_ir(engine, clues) && cost_of(text) < engine.cost())
      engine.try_each({[&](const Stop *) { return text; }});
  }
  polish_text(engine, clues);
}

} // namespace culprit::reducer
