// IR is reduced as a module if the linked LLVM and the tool can read each other's syntax, and
// otherwise as structured text, which keeps the input's dialect.
#include "language.hpp"

#include "ir/ir_reducer.hpp"
#include "text/narrowing.hpp"
#include "text/passes.hpp"
#include "text/text_reducer.hpp"

namespace culprit::reducer {
namespace {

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
  if (!clues.runs_main)
    narrow_vectors(engine);
  polish_text(engine, clues);
}

/// The verifier words its complaint about a pass's output as it does one about the input.
std::vector<Strings> validators(const Strings &command, const Failed &run) {
  fs::path assembler = tool_beside(command.front(), "llvm-as");
  bool may_be_invalid = contains(run.output, "Broken module") ||
                        contains(run.output, "Broken function") ||
                        contains(join(command, " "), "-disable-verify");
  if (assembler.empty() || !may_be_invalid)
    return {};
  Strings verify{assembler, std::string(input_marker), "-o", "/dev/null"};
  std::ranges::copy_if(command, std::back_inserter(verify),
                       [](const std::string &flag) { return contains(flag, "-opaque-pointers"); });
  return {verify};
}

} // namespace

const Language ir_language{"IR", ".ll", ";", cost_of, shrink, validators, text::cut_test_functions};

} // namespace culprit::reducer
