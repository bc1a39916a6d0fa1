#pragma once

#include "search/clues.hpp"
#include "search/engine.hpp"

#include <span>

namespace culprit::reducer {

namespace text {
class Draft;
}

struct TextPass {
  std::string_view name;
  void (*cut)(text::Draft &, Selection &);
  bool alternatives = false;
};

std::span<const TextPass> text_passes();
std::span<const TextPass> polishing_passes();

/// Reduces the text by its structure, and so keeps its dialect. Text that is not IR is
/// reduced by lines.
void reduce_text(Engine &engine, const Clues &clues);
/// Strips what LLVM's printer always writes and its parser does not need.
void polish_text(Engine &engine, const Clues &clues);
/// Whether the line is a RUN line, or says where the test runs or fails.
bool is_lit_directive(std::string_view line);
/// A pass that makes its candidates straight from the engine's text.
Pass text_pass(std::string_view name, const std::function<std::string(Selection &)> &cut);
/// A pass over whole lines: those that `is_item` accepts.
Pass line_pass(const Engine &engine, std::function<bool(std::string_view)> is_item);

} // namespace culprit::reducer
