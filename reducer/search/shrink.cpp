#include "search/shrink.hpp"

#include "ir/ir_reducer.hpp"
#include "text/text_reducer.hpp"

namespace culprit::reducer {

void shrink(Engine &engine, const Clues &clues) {
  bool as_ir = reduce_ir(engine, clues);
  if (!as_ir && engine.reconsider())
    as_ir = reduce_ir(engine, clues);
  // An older tool may read some of what our LLVM prints, but not all.
  if (!as_ir || engine.unreadable() > 0)
    reduce_text(engine, clues);
  // What our LLVM could not read, or printed too newly, may be gone by now.
  if (size_t before = engine.version(); !as_ir && before > 0) {
    std::string text = engine.text();
    if (reduce_ir(engine, clues) && cost_of(text) < engine.cost())
      engine.try_each({[&](const Stop *) { return text; }});
  }
  polish_text(engine, clues);
}

} // namespace culprit::reducer
