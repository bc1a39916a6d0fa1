#include "text/text_reducer.hpp"

#include "culprit/core/pattern.hpp"
#include "text/passes.hpp"

#include <array>

namespace culprit::reducer {
namespace {

using text::Document;
using text::Draft;
using text::Entity;

class TextReducer {
public:
  TextReducer(Engine &engine, const Clues &clues) : engine_(engine), clues_(clues) {}

  /// Strips comments and names the numbered values, which could not be removed without renumbering
  /// all the others. Returns whether the text is IR and still fails afterwards.
  bool prepare() {
    std::string function = "@" + clues_.failure.function;
    auto normal = [&](bool focused) {
      return maker([=](Draft &draft) {
        draft.name_numbered_globals();
        for (Entity *definition : draft.definitions())
          if (focused && definition->name() != function)
            text::remove_body(*definition);
          else
            draft.rename_locals(*definition, true);
      });
    };
    auto is_ir = [](const Entity &entity) { return !entity.name().empty(); };
    auto is_named = [&](const Entity &entity) {
      return entity.is_definition() && entity.name() == function;
    };
    if (std::ranges::none_of(document().entities, is_ir))
      return false;
    return (std::ranges::any_of(document().entities, is_named) &&
            engine_.try_detour(normal(true))) ||
           engine_.try_detour(normal(false));
  }

  void run(std::span<const TextPass> table) {
    std::vector<Pass> passes;
    for (const TextPass &pass : table)
      passes.push_back({pass.name,
                        [&] {
                          Draft draft(document(), clues_);
                          Selection none({});
                          pass.cut(draft, none);
                          return none.count();
                        },
                        [&](Range range) {
                          return maker([&pass, range](Draft &draft) {
                            Selection selection(range);
                            pass.cut(draft, selection);
                          });
                        },
                        pass.alternatives});
    engine_.run(passes);
  }

private:
  /// The engine's text, split again if it has changed.
  const Document &document() {
    if (!document_ || version_ != engine_.version()) {
      document_.emplace(engine_.text());
      version_ = engine_.version();
    }
    return *document_;
  }

  template <typename Edit> Maker maker(const Edit &edit) {
    return [edit, &original = document(), &clues = clues_](const Stop *) {
      Draft draft(original, clues);
      edit(draft);
      return draft.finish();
    };
  }

  Engine &engine_;
  const Clues &clues_;
  std::optional<Document> document_;
  size_t version_ = 0;
};

} // namespace

std::span<const TextPass> text_passes() {
  using namespace text;
  static constexpr auto table = std::to_array<TextPass>({
      {"functions", functions},
      {"metadata", attachments},
      {"unused entities", unused_entities},
      {"exits", exits},
      {"instructions, keeping values", instructions_keeping_values},
      {"instructions", instructions},
      {"first successors", first_successors},
      {"last successors", last_successors},
      {"merging blocks", merge_blocks},
      {"results", void_results},
      {"early returns", early_returns, true},
      {"initializers", initializers},
      {"operands", operands_to_arguments},
      {"unused arguments", unused_arguments},
      {"keywords", keywords},
      {"attributes", group_attributes},
      {"inline assembly", inline_asm},
      {"names", names},
  });
  return table;
}

bool is_lit_directive(std::string_view line) {
  static const Pattern directive(R"((RUN|XFAIL|REQUIRES|UNSUPPORTED):)");
  return matches(line, directive);
}

Pass text_pass(std::string_view name, const std::function<std::string(Selection &)> &cut) {
  return {name,
          [cut] {
            Selection none({});
            cut(none);
            return none.count();
          },
          [cut](Range range) -> Maker {
            return [cut, range](const Stop *) {
              Selection selection(range);
              return cut(selection);
            };
          }};
}

Pass line_pass(const Engine &engine, std::function<bool(std::string_view)> is_item) {
  return text_pass("lines", [&engine, is_item = std::move(is_item)](Selection &selection) {
    std::string kept;
    for (std::string_view line : lines_of(engine.text()))
      if (!is_item(line) || !selection.next())
        kept.append(line).append("\n");
    return kept;
  });
}

void reduce_text(Engine &engine, const Clues &clues) {
  if (TextReducer reducer(engine, clues); reducer.prepare()) {
    reducer.run(text_passes());
    return;
  }
  engine.note("the input is reduced by lines only, as it does not fail once it is read as IR and "
              "printed again");
  engine.run({line_pass(engine, [](std::string_view) { return true; })});
}

std::span<const TextPass> polishing_passes() {
  static constexpr auto table = std::to_array<TextPass>({{"alignments", text::alignments},
                                                         {"metadata fields", text::metadata_fields},
                                                         {"the triple", text::triple, true}});
  return table;
}

void polish_text(Engine &engine, const Clues &clues) {
  TextReducer(engine, clues).run(polishing_passes());
}

} // namespace culprit::reducer
