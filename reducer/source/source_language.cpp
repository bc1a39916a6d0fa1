// C and C++ are first cut by their brackets and names, which takes few runs and no parser. C-Vise
// then goes on from there, if it is installed.
#include "language.hpp"

#include "culprit/core/outputs.hpp"
#include "source/compiler.hpp"
#include "source/cvise.hpp"
#include "source/passes.hpp"
#include "text/text_reducer.hpp"

namespace culprit::reducer {
namespace {

using source::Tokens;
using Cut = std::function<source::Edits(const Tokens &, Selection &)>;

constexpr size_t max_depth = 10;
/// C-Vise takes many seconds to go through its passes, even on a line or two that it cannot
/// shorten.
constexpr size_t min_tokens_for_cvise = 50;

Cost cost_of_source(std::string_view text) {
  return {.clutter = Tokens(text).size(), .bytes = text.size()};
}

Pass pass_of(const Engine &engine, std::string_view name, const Cut &cut,
             bool one_at_a_time = false) {
  Pass pass = text_pass(name, [&engine, cut](Selection &selection) {
    Tokens tokens(engine.text());
    return tokens.edited(cut(tokens, selection));
  });
  pass.alternatives = one_at_a_time;
  return pass;
}

void cut_by_brackets(Engine &engine) {
  std::vector passes{pass_of(engine, "unused declarations", source::unused_declarations),
                     pass_of(engine, "function bodies", source::bodies)};
  engine.run(passes);
  for (size_t depth = 0; depth < max_depth; ++depth)
    passes.push_back(
        pass_of(engine, "statements", [depth](const Tokens &tokens, Selection &selection) {
          return source::statements(tokens, depth, selection);
        }));
  passes.push_back(pass_of(engine, "blocks", source::unwrap_blocks));
  engine.run(passes);
  // The rest cost about one run for each token, so they wait until few are left.
  passes.push_back(pass_of(engine, "lists", source::list_items));
  for (size_t length : {2, 1})
    passes.push_back(pass_of(
        engine, "tokens",
        [length](const Tokens &tokens, Selection &selection) {
          return source::token_runs(tokens, length, selection);
        },
        true));
  passes.push_back(pass_of(engine, "constants", source::constants, true));
  passes.push_back(pass_of(engine, "parentheses", source::unwrap_parentheses, true));
  engine.run(passes);
}

void shrink(Engine &engine, const Clues &clues) {
  cut_by_brackets(engine);
  std::optional<fs::path> cvise = find_program("cvise");
  if (!cvise)
    engine.note("C-Vise is not installed, so the source is cut only by its brackets, lines and "
                "tokens; install cvise for a smaller result");
  else if (engine.cost().clutter >= min_tokens_for_cvise)
    source::reduce_with_cvise(engine, *cvise, clues.extension);
}

/// A result that a compiler accepts only with a warning about old C would not build with a newer
/// one.
std::vector<Strings> validators(const Strings &command, const Failed & /*run*/) {
  if (!is_c_compiler(command))
    return {};
  Strings strict = checking_syntax(command);
  for (std::string_view warning : {"implicit-int", "implicit-function-declaration",
                                   "int-conversion", "incompatible-pointer-types"})
    strict.push_back("-Werror=" + std::string(warning));
  return {strict, checking_syntax(command)};
}

} // namespace

const Language source_language{"C", ".c", "//", cost_of_source, shrink, validators};

} // namespace culprit::reducer
