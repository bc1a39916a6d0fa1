#include "text/draft.hpp"

#include "text/names.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>

namespace culprit::reducer::text {
namespace {

constexpr size_t max_unknowns_of_a_type = 12;

std::optional<size_t> number_of(std::string_view name) {
  size_t number = 0;
  if (name.size() < 2 || std::from_chars(name.begin() + 1, name.end(), number).ptr != name.end())
    return std::nullopt;
  return number;
}

bool is_terminator(const Tokens &instruction) {
  static constexpr std::array opcodes{"br",       "ret",        "switch",     "unreachable",
                                      "invoke",   "resume",     "indirectbr", "callbr",
                                      "catchret", "cleanupret", "catchswitch"};
  return has(opcodes, opcode_of(instruction));
}

/// For each reachable block, the labels of the blocks that jump to it, once for each edge.
std::map<std::string_view, std::vector<std::string_view>> predecessors_in(const Entity &function) {
  std::map<std::string_view, const Block *> by_label;
  for (const Block &block : function.blocks)
    by_label[block.label] = &block;
  std::map<std::string_view, std::vector<std::string_view>> predecessors{
      {function.blocks.front().label, {}}};
  for (std::vector<const Block *> work{&function.blocks.front()}; !work.empty();) {
    const Block *block = work.back();
    work.pop_back();
    for (std::string_view target : block->instructions.empty()
                                       ? std::vector<std::string_view>()
                                       : targets_of(block->instructions.back())) {
      if (!predecessors.contains(target) && by_label.contains(target))
        work.push_back(by_label[target]);
      predecessors[target].push_back(block->label);
    }
  }
  return predecessors;
}

void keep_incoming(Tokens &phi, std::vector<std::string_view> edges) {
  for (size_t at = phi.size(); at-- > 0;) {
    size_t end = phi[at] == "[" ? skip_group(phi, at) : at;
    if (end < at + 5 || phi[end - 3] != "," || !phi[end - 2].is_local())
      continue;
    if (auto edge = std::ranges::find(edges, phi[end - 2].text); edge != edges.end())
      edges.erase(edge);
    else
      remove_from_list(phi, {at, end});
    at = std::min(at, phi.size());
  }
}

} // namespace

std::string_view parameter_name(const Entity &function, TokenRange parameter, const Types &types) {
  const Token &last = function.head[parameter.end - 1];
  return last.is_local() && types.end_of_type(function.head, parameter.begin) < parameter.end
             ? last.text
             : "";
}

std::set<std::string_view> reachable_from(const Document &document,
                                          const std::function<bool(const Entity &)> &is_root) {
  std::unordered_map<std::string_view, const Entity *> by_name;
  std::vector<const Entity *> work;
  std::set<std::string_view> needed;
  for (const Entity &entity : document.entities) {
    by_name[entity.name()] = &entity;
    if (is_root(entity)) {
      work.push_back(&entity);
      needed.insert(entity.name());
    }
  }
  auto need = [&](std::string_view name) {
    if (auto found = by_name.find(name);
        found != by_name.end() && needed.insert(found->first).second)
      work.push_back(found->second);
  };
  while (!work.empty()) {
    const Entity *entity = work.back();
    work.pop_back();
    std::ranges::for_each(references_of(*entity), need);
    if (has(entity->head, "comdat") && !entity->name().empty())
      need("$" + std::string(entity->name().substr(1)));
  }
  return needed;
}

Draft::Draft(const Document &original, const Clues &known)
    : document(original), clues(known), types(original), references_(count_references(original)) {}

std::vector<Entity *> Draft::definitions() {
  std::vector<Entity *> result;
  for (Entity &entity : document.entities)
    if (entity.is_definition() && parameters_of(entity) != 0)
      result.push_back(&entity);
  return result;
}

std::set<std::string_view> Draft::locals_of(const Entity &function) const {
  std::set<std::string_view> names;
  for (TokenRange parameter : list_at(function.head, parameters_of(function)))
    names.insert(parameter_name(function, parameter, types));
  for (const Block &block : function.blocks) {
    names.insert(block.label);
    for (const Tokens &instruction : block.instructions)
      names.insert(result_of(instruction));
  }
  return names;
}

std::string_view Draft::unknown(Entity &function, const std::string &type) {
  if (type == "token")
    return "none";
  if (clues.runs_main)
    return "zeroinitializer";
  if (type.empty() || type == "metadata" || type == "void" || is_referenced(function) ||
      has(function.head, "..."))
    return "undef";
  std::vector<std::string_view> &alike = unknowns_[{&function, type}];
  if (alike.size() >= max_unknowns_of_a_type)
    return alike[next_name_++ % alike.size()];
  auto [taken, is_new] = taken_.try_emplace(&function);
  if (is_new)
    for_each_line(function, [&, &names = taken->second](const Tokens &line) {
      for (const Token &token : line)
        names.insert(token.text);
      names.insert(function.blocks.front().label);
    });
  std::string name;
  do
    name = "%" + short_name(next_name_++);
  while (taken->second.contains(name) || types.is_named_type(name));
  size_t open = parameters_of(function);
  size_t close = skip_group(function.head, open) - 1;
  Tokens parameter =
      document.tokens_of(fmt::format("{}{} {}", close > open + 1 ? ", " : "", type, name));
  parameter.front().gap = Token::Gap::none;
  function.head.insert(function.head.begin() + static_cast<long>(close), parameter.begin(),
                       parameter.end());
  return alike.emplace_back(parameter.back().text);
}

std::map<std::string_view, std::string> Draft::value_types(const Entity &function) const {
  std::map<std::string_view, std::string> result;
  for (const Block &block : function.blocks)
    for (const Tokens &instruction : block.instructions)
      for (const Operand &operand : types.operands(instruction))
        if (operand.type.end != 0)
          result.try_emplace(instruction[operand.at].text, spell(slice(instruction, operand.type)));
  return result;
}

void Draft::set_result(Entity &function, const std::string &type) {
  static constexpr std::array result_attributes{"noundef", "zeroext", "signext",
                                                "nonnull", "noalias", "inreg"};
  TokenRange old = types.result_type(function);
  if (old.end == 0)
    return;
  while (has(result_attributes, function.head[old.begin - 1].text))
    --old.begin;
  replace(function.head, old, document.tokens_of(type));
  std::erase(function.head, "returned");
  for (Block &block : function.blocks)
    if (!block.instructions.empty() && opcode_of(block.instructions.back()) == "ret")
      block.instructions.back() =
          document.tokens_of(type == "void" ? "ret void" : "ret " + type + " undef");
}

void Draft::repair(Entity &function) {
  auto predecessors = predecessors_in(function);
  std::erase_if(function.blocks,
                [&](const Block &block) { return !predecessors.contains(block.label); });
  std::set<std::string_view> defined = locals_of(function);
  for (Block &block : function.blocks)
    for (Tokens &instruction : block.instructions) {
      if (opcode_of(instruction) == "phi")
        keep_incoming(instruction, predecessors[block.label]);
      for (const Operand &operand : types.operands(instruction))
        if (Token &token = instruction[operand.at];
            token.is_local() && !defined.contains(token.text) && !types.is_named_type(token.text))
          token.text = unknown(function, spell(slice(instruction, operand.type)));
    }
}

/// Gives unnamed parameters and blocks their implicit numbers as explicit names.
void Draft::number_implicit_values(Entity &function) {
  size_t next = 0;
  auto see = [&](std::string_view name) { next = number_of(name).value_or(next - 1) + 1; };
  size_t open = parameters_of(function);
  size_t added = 0;
  for (TokenRange parameter : list_at(function.head, open)) {
    parameter = {parameter.begin + added, parameter.end + added};
    if (parameter_name(function, parameter, types).empty() &&
        function.head[parameter.begin] != "...") {
      replace(function.head, {parameter.end, parameter.end},
              document.tokens_of(fmt::format("%{}", next)));
      ++added;
      ++parameter.end;
    }
    see(function.head[parameter.end - 1].text);
  }
  std::vector<Block> blocks;
  for (Block &block : function.blocks)
    for (Tokens &instruction : block.instructions) {
      bool is_first = &instruction == block.instructions.data();
      if (is_first || is_terminator(blocks.back().instructions.back())) {
        blocks.push_back({is_first && !block.label.empty()
                              ? block.label
                              : document.own(fmt::format("%{}", next))});
        see(blocks.back().label);
      }
      see(result_of(instruction));
      blocks.back().instructions.push_back(std::move(instruction));
    }
  if (!blocks.empty())
    function.blocks = std::move(blocks);
}

void Draft::rename_locals(Entity &function, bool only_numbered) {
  number_implicit_values(function);
  std::set<std::string_view> locals = locals_of(function);
  std::map<std::string_view, std::string_view> names;
  size_t next = 0;
  auto rename = [&](std::string_view &name) {
    if (name.empty() || !locals.contains(name) || types.is_named_type(name) ||
        (only_numbered && !number_of(name)))
      return;
    std::string_view &fresh = names[name];
    while (fresh.empty() || (only_numbered && locals.contains(fresh)) || types.is_named_type(fresh))
      fresh = document.own("%" + short_name(next++));
    name = fresh;
  };
  for_each_line(function, [&](Tokens &line) {
    for (Token &token : line)
      rename(token.text);
  });
  // The first block needs a label only if a phi names it.
  if (Block &entry = function.blocks.front();
      !names.contains(entry.label) && (!only_numbered || number_of(entry.label)))
    entry.label = {};
  for (Block &block : function.blocks)
    rename(block.label);
}

void Draft::name_numbered_globals() {
  std::map<std::string_view, std::string_view> names;
  for (const Entity &entity : document.entities)
    if (std::string_view old = entity.name(); old.starts_with('@') && number_of(old)) {
      std::string name = fmt::format("@g{}", old.substr(1));
      while (references_.contains(name))
        name += '.';
      names[old] = document.own(name);
      references_[names[old]] = references_.at(old);
    }
  if (!names.empty())
    for (Entity &entity : document.entities)
      rename_tokens(entity, names);
}

std::string Draft::finish() {
  std::set<std::string_view> needed = reachable_from(document, [&](const Entity &entity) {
    auto before = references_.find(entity.name());
    return entity.is_definition() || before == references_.end() || before->second == 0;
  });
  std::erase_if(document.entities,
                [&](const Entity &entity) { return !needed.contains(entity.name()); });
  return document.print();
}

} // namespace culprit::reducer::text
