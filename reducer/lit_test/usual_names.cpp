#include "lit_test/usual_names.hpp"

#include "text/draft.hpp"

#include <fmt/core.h>

namespace culprit::reducer {
namespace {

std::string name_after(const text::Tokens &instruction) {
  static const std::map<std::string_view, std::string> usual{
      {"getelementptr", "gep"},  {"icmp", "cmp"},
      {"fcmp", "cmp"},           {"tail", "call"},
      {"musttail", "call"},      {"invoke", "call"},
      {"select", "sel"},         {"shufflevector", "shuffle"},
      {"extractelement", "elt"}, {"insertelement", "vec"},
      {"extractvalue", "field"}, {"insertvalue", "agg"},
      {"bitcast", "cast"},       {"landingpad", "lpad"}};
  auto name = usual.find(text::opcode_of(instruction));
  return name != usual.end() ? name->second : std::string(text::opcode_of(instruction));
}

} // namespace

std::string with_usual_names(const std::string &ir) {
  const Clues no_clues;
  text::Draft draft(text::Document(ir), no_clues);
  for (text::Entity *function : draft.definitions()) {
    draft.rename_locals(*function, false);
    std::map<std::string_view, std::string_view> names;
    std::map<std::string, size_t> uses;
    auto fresh = [&](const std::string &stem) {
      size_t earlier = uses[stem]++;
      return draft.document.own(earlier == 0 ? "%" + stem : fmt::format("%{}{}", stem, earlier));
    };
    uses["bb"] = 1;
    for (text::Block &block : function->blocks) {
      std::string_view label = fresh(&block == function->blocks.data() ? "entry" : "bb");
      if (!block.label.empty())
        names[block.label] = label;
      block.label = label;
      for (const text::Tokens &instruction : block.instructions)
        if (std::string_view value = text::result_of(instruction); !value.empty())
          names[value] = fresh(name_after(instruction));
    }
    text::rename_tokens(*function, names);
  }
  return draft.finish();
}

} // namespace culprit::reducer
