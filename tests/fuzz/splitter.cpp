// The text reducer's splitter, and each pass over what it makes of any text.
#include "target.hpp"

#include "text/passes.hpp"
#include "text/text_reducer.hpp"

void culprit::fuzz::try_input(std::string_view input) {
  using namespace reducer;
  const text::Document document(input);
  std::string sources;
  for (const text::Entity &entity : document.entities)
    sources += entity.source;
  require(document.entities.empty() || sources == input, "the entities' sources make up the text");

  const Clues clues;
  text::Draft named(document, clues);
  for (text::Entity *function : named.definitions())
    named.rename_locals(*function, true);
  std::string printed = named.finish();

  // The input's length chooses the pass and its items, so that one run stays short.
  std::vector<TextPass> passes(text_passes().begin(), text_passes().end());
  passes.insert(passes.end(), polishing_passes().begin(), polishing_passes().end());
  text::Draft draft(input.size() % 2 == 0 ? document : text::Document(printed), clues);
  Selection selection(input.size() % 3 == 0 ? everything : Range{input.size() % 3 - 1, 2});
  passes[input.size() / 6 % passes.size()].cut(draft, selection);
  draft.finish();
}
