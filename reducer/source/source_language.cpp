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
constexpr size_t first_length = 250;
/// The passes over single tokens cost a run for each.
constexpr size_t max_tokens_to_try_singly = 2000;
/// C-Vise takes many seconds to go through its passes, even on a line or two that it cannot
/// shorten.
constexpr size_t min_tokens_for_cvise = 50;

Cost cost_of_source(std::string_view text) {
  return {.clutter = Tokens(text).size(), .bytes = text.size()};
}

/// The pass leaves the first `fixed` bytes of the text as they are.
Pass pass_of(const Engine &engine, std::string_view name, const Cut &cut, size_t fixed = 0) {
  return text_pass(name, [&engine, cut, fixed](Selection &selection) {
    Tokens tokens(std::string_view(engine.text()).substr(fixed));
    return engine.text().substr(0, fixed) + tokens.edited(cut(tokens, selection));
  });
}

std::vector<Pass> statement_passes(const Engine &engine, size_t fixed) {
  std::vector passes{pass_of(engine, "empty scopes", source::empty_scopes, fixed),
                     pass_of(engine, "unused declarations", source::unused_declarations, fixed),
                     pass_of(engine, "function bodies", source::bodies, fixed)};
  for (size_t depth = 0; depth < max_depth; ++depth)
    passes.push_back(pass_of(
        engine, "statements",
        [depth](const Tokens &tokens, Selection &selection) {
          return source::statements(tokens, depth, selection);
        },
        fixed));
  passes.push_back(pass_of(engine, "blocks", source::unwrap_blocks, fixed));
  return passes;
}

/// Preprocessed source is mostly headers, which stay only because the code at its end uses them. So
/// this cuts the declarations in the last `length` tokens, and then all that those no longer need.
void cut_from_the_end(Engine &engine, size_t length) {
  Tokens tokens(engine.text());
  std::vector<Range> declarations = tokens.statements({0, tokens.size()});
  auto first = std::ranges::find_if(declarations,
                                    [&](Range one) { return tokens.size() - one.begin <= length; });
  if (first == declarations.begin() || first == declarations.end())
    return;
  auto fixed = static_cast<size_t>(tokens[first->begin].data() - engine.text().data());
  std::vector<Pass> passes = statement_passes(engine, fixed);
  passes.push_back(pass_of(engine, "lists", source::list_items, fixed));
  // One round frees most of what can be freed, and each run still compiles all the headers.
  for (Pass &pass : passes)
    pass.only_tidies = true;
  engine.run(passes);
  engine.try_each({[&](const Stop *) { return engine.text().substr(fixed); },
                   [&](const Stop *) {
                     Tokens now(engine.text());
                     return now.edited(source::unneeded_before(now, first->begin));
                   }});
}

void cut_by_brackets(Engine &engine) {
  for (size_t length = first_length; length * 4 < engine.cost().clutter; length *= 8)
    cut_from_the_end(engine, length);
  std::vector<Pass> passes = statement_passes(engine, 0);
  engine.run(passes);
  if (engine.cost().clutter > max_tokens_to_try_singly)
    return;
  passes.push_back(pass_of(engine, "lists", source::list_items));
  auto add_one_at_a_time = [&](std::string_view name, const Cut &cut) {
    passes.emplace_back(pass_of(engine, name, cut)).alternatives = true;
  };
  for (size_t length : {2, 1})
    add_one_at_a_time("tokens", [length](const Tokens &tokens, Selection &selection) {
      return source::token_runs(tokens, length, selection);
    });
  add_one_at_a_time("constants", source::constants);
  add_one_at_a_time("parentheses", source::unwrap_parentheses);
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
