// The little grammar that the text reducer needs: types, operands, parameters and references.
#pragma once

#include "text/document.hpp"

#include <map>
#include <set>
#include <unordered_map>

namespace culprit::reducer::text {

/// Tokens from `begin` up to `end`.
struct TokenRange {
  size_t begin = 0;
  size_t end = 0;
};

Tokens slice(const Tokens &tokens, TokenRange span);
void replace(Tokens &tokens, TokenRange span, const Tokens &by);
/// The parts between the commas inside the brackets that open at `open`.
std::vector<TokenRange> list_at(const Tokens &tokens, size_t open);
/// Removes one such part, and its comma.
void remove_from_list(Tokens &tokens, TokenRange part);

/// The index of the bracket that opens a function's parameters; 0 if there is none.
size_t parameters_of(const Entity &function);
/// The value that an instruction defines; empty if none.
std::string_view result_of(const Tokens &instruction);
std::string_view opcode_of(const Tokens &instruction);
/// The labels that an instruction can jump to.
std::vector<std::string_view> targets_of(const Tokens &instruction);

struct Operand {
  size_t at = 0;
  TokenRange type; ///< empty if the text does not show it
};

class Types {
public:
  explicit Types(const Document &document);

  /// The index after the type that starts at `at`; `at` itself if none does.
  size_t end_of_type(const Tokens &tokens, size_t at) const;
  /// Returns the operands that are names, `undef`, `poison` or `null`, each with the nearest type
  /// written before it.
  std::vector<Operand> operands(const Tokens &instruction) const;
  TokenRange result_type(const Entity &function) const;
  /// `ptr`, or `type*` in a dialect with typed pointers.
  std::string pointer_to(const std::string &type) const { return opaque_ ? "ptr" : type + "*"; }
  bool is_named_type(std::string_view name) const { return names_.contains(name); }

private:
  std::set<std::string_view> names_;
  bool opaque_ = false;
};

/// Calls `visit` on the head and on each instruction of an entity.
template <typename AnEntity, typename Visit>
void for_each_line(AnEntity &entity, const Visit &visit) {
  visit(entity.head);
  for (auto &block : entity.blocks)
    for (auto &instruction : block.instructions)
      visit(instruction);
}

/// Replaces each token that is a key of `names` by its value.
void rename_tokens(Entity &entity, const std::map<std::string_view, std::string_view> &names);

/// The names of other entities that this one uses.
std::vector<std::string_view> references_of(const Entity &entity);
/// How often each entity's name is used by the others.
std::unordered_map<std::string_view, size_t> count_references(const Document &document);

} // namespace culprit::reducer::text
