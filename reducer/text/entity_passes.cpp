#include "text/names.hpp"
#include "text/passes.hpp"
#include "text/text_reducer.hpp"

#include <array>

namespace culprit::reducer::text {
namespace {

bool is_linkage(const Token &token) {
  static constexpr std::array words{"private",  "internal",     "available_externally",
                                    "linkonce", "linkonce_odr", "weak",
                                    "weak_odr", "common",       "appending"};
  return has(words, token.text);
}

bool is_triple(const Entity &entity) {
  return entity.head.size() == 4 && entity.head[1] == "triple";
}

} // namespace

void remove_body(Entity &function) {
  Tokens &head = function.head;
  head.resize(skip_group(head, parameters_of(function)));
  head.front().text = "declare";
  std::erase_if(head, is_linkage);
  function.blocks.clear();
}

std::string cut_test_functions(const std::string &test, const std::string &kept,
                               Selection &selection) {
  Document document(test);
  std::set<const Entity *> chosen;
  for (const Entity &entity : document.entities)
    if (entity.name() != "@" + kept && !entity.name().empty() && selection.next())
      chosen.insert(&entity);
  // Entities that others still use must stay, but a declaration is enough for a function.
  for (Entity &entity : document.entities)
    if (chosen.contains(&entity) && entity.is_definition() && parameters_of(entity) != 0) {
      remove_body(entity);
      std::string directives;
      for (std::string_view line : lines_of(entity.source))
        if (is_lit_directive(line))
          directives.append(line).append("\n");
      entity.source = document.own(directives + spell(entity.head) + "\n");
    }
  std::set<std::string_view> needed =
      reachable_from(document, [&](const Entity &entity) { return !chosen.contains(&entity); });
  std::string result;
  for (const Entity &entity : document.entities)
    for (std::string_view line : lines_of(entity.source))
      if (needed.contains(entity.name()) || is_lit_directive(line))
        result.append(line).append("\n");
  return result;
}

void functions(Draft &draft, Selection &selection) {
  std::set<std::string_view> gone;
  for (Entity *function : selection.of(draft.definitions())) {
    remove_body(*function);
    if (!draft.is_referenced(*function))
      gone.insert(function->name());
  }
  std::erase_if(draft.document.entities,
                [&](const Entity &entity) { return gone.contains(entity.name()); });
}

void unused_entities(Draft &draft, Selection &selection) {
  std::erase_if(draft.document.entities, [&](const Entity &entity) {
    return !entity.is_definition() && !draft.is_referenced(entity) &&
           !(is_triple(entity) && draft.clues.keeps_triple) && selection.next();
  });
}

void initializers(Draft &draft, Selection &selection) {
  for (Entity &entity : draft.document.entities) {
    Tokens &head = entity.head;
    auto kind = std::ranges::find_if(
        head, [](const Token &token) { return token == "global" || token == "constant"; });
    if (!head.front().is_global() || kind == head.end() || has(head, "external") ||
        !selection.next())
      continue;
    head.resize(draft.types.end_of_type(head, static_cast<size_t>(kind - head.begin()) + 1));
    std::erase_if(head, is_linkage);
    if (head.size() > 2)
      replace(head, {2, 2}, draft.document.tokens_of("external"));
  }
}

void unused_arguments(Draft &draft, Selection &selection) {
  for (Entity *function : draft.definitions()) {
    std::set<std::string_view> used;
    for (const Block &block : function->blocks)
      for (const Tokens &instruction : block.instructions)
        for (const Token &token : instruction)
          used.insert(token.text);
    std::vector<TokenRange> parameters = list_at(function->head, parameters_of(*function));
    std::erase_if(parameters, [&](TokenRange parameter) {
      return draft.is_referenced(*function) ||
             used.contains(parameter_name(*function, parameter, draft.types));
    });
    parameters = selection.of(parameters);
    for (auto parameter = parameters.rbegin(); parameter != parameters.rend(); ++parameter)
      remove_from_list(function->head, *parameter);
  }
}

void void_results(Draft &draft, Selection &selection) {
  for (Entity *function : draft.definitions())
    if (!draft.is_referenced(*function) && function->head[parameters_of(*function) - 2] != "void" &&
        selection.next())
      draft.set_result(*function, "void");
}

void names(Draft &draft, Selection &selection) {
  if (selection.next())
    for (Entity *function : draft.definitions())
      draft.rename_locals(*function, false);
  std::set<std::string_view> taken;
  for (const Entity &entity : draft.document.entities)
    taken.insert(entity.name());
  std::map<std::string_view, std::string_view> renamed;
  size_t next = 0;
  for (const Entity &entity : draft.document.entities) {
    std::string_view name = entity.name();
    if (name.size() <= 3 || !contains("@%", name.substr(0, 1)) || name.starts_with("@llvm.") ||
        draft.clues.quotes(name.substr(1)) || !selection.next())
      continue;
    // A type's new name starts with a capital, so that it cannot clash with a value's.
    for (std::string_view &fresh = renamed[name]; fresh.empty() || taken.contains(fresh);)
      fresh = draft.document.own((name.front() == '@' ? "@" : "%T") + short_global_name(next++));
  }
  for (Entity &entity : draft.document.entities)
    rename_tokens(entity, renamed);
}

// Shortens the triple by dropping trailing components: environment, operating system and vendor.
void triple(Draft &draft, Selection &selection) {
  for (Entity &entity : draft.document.entities)
    if (std::string_view &text = entity.head.back().text; is_triple(entity))
      for (size_t dash = 0; (dash = text.find('-', dash + 1)) != std::string_view::npos;)
        if (selection.next()) {
          text = draft.document.own(std::string(text.substr(0, dash)) + '"');
          break;
        }
}

} // namespace culprit::reducer::text
