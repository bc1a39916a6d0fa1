// A document under edit, with the edits that the text passes share.
#pragma once

#include "search/clues.hpp"
#include "text/syntax.hpp"

#include <functional>
#include <map>

namespace culprit::reducer::text {

class Draft {
public:
  Draft(const Document &original, const Clues &known);

  Document document;
  const Clues &clues;
  const Types types;

  std::vector<Entity *> definitions();
  bool is_referenced(const Entity &entity) const { return references_.at(entity.name()) > 0; }

  /// Returns an opaque placeholder value: a new argument if nothing refers to the function, and
  /// otherwise `undef`.
  std::string_view unknown(Entity &function, const std::string &type);
  /// The type of each local value, as its uses spell it.
  std::map<std::string_view, std::string> value_types(const Entity &function) const;
  /// Makes `type` the function's result type. Its returns give `undef` until they are replaced.
  void set_result(Entity &function, const std::string &type);
  /// Mends a function that has lost instructions or edges: removes unreachable blocks and their phi
  /// entries, and puts unknown values in the place of those that are gone.
  void repair(Entity &function);
  /// Gives the function's values and blocks short names, or only the numbered ones.
  void rename_locals(Entity &function, bool only_numbered);
  /// One of `@0`, `@1` and so on cannot be removed without renumbering those after it.
  void name_numbered_globals();

  /// Removes the entities that have lost their last use, and prints.
  std::string finish();

private:
  void number_implicit_values(Entity &function);
  std::set<std::string_view> locals_of(const Entity &function) const;

  std::unordered_map<std::string_view, size_t> references_;
  std::map<std::pair<const Entity *, std::string>, std::vector<std::string_view>> unknowns_;
  std::map<const Entity *, std::set<std::string_view>> taken_;
  size_t next_name_ = 0;
};

/// The name that a parameter has; empty if none.
std::string_view parameter_name(const Entity &function, TokenRange parameter, const Types &types);
/// The names of the entities that are needed by those that `is_root` accepts.
std::set<std::string_view> reachable_from(const Document &document,
                                          const std::function<bool(const Entity &)> &is_root);

} // namespace culprit::reducer::text
