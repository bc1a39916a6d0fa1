#include "text/passes.hpp"

#include <cctype>

namespace culprit::reducer::text {
namespace {

/// Removes the selected token spans. Given an index, `span_at` returns the end of the span that
/// starts there, or the same index if none does.
template <typename SpanAt>
void cut_spans(Draft &draft, Selection &selection, const SpanAt &span_at) {
  for (Entity &entity : draft.document.entities)
    for_each_line(entity, [&](Tokens &line) {
      for (size_t at = 1; at < line.size();)
        if (size_t end = span_at(entity, line, at); end > at && selection.next())
          replace(line, {at, end}, {});
        else
          at = std::max(end, at + 1);
    });
}

bool is_metadata_number(const Token &token) {
  return token.text.size() > 1 && token.text[0] == '!' &&
         std::isdigit(static_cast<unsigned char>(token.text[1])) != 0;
}

size_t with_group(const Tokens &line, size_t end) {
  return end < line.size() && line[end] == "(" && line[end].gap == Token::Gap::none
             ? skip_group(line, end)
             : end;
}

bool is_optional_word(std::string_view word) {
  static const std::set<std::string_view> words{"afn",
                                                "arcp",
                                                "captures",
                                                "comdat",
                                                "contract",
                                                "dead_on_unwind",
                                                "dereferenceable",
                                                "dereferenceable_or_null",
                                                "disjoint",
                                                "dso_local",
                                                "exact",
                                                "fast",
                                                "hidden",
                                                "immarg",
                                                "inbounds",
                                                "initializes",
                                                "internal",
                                                "linkonce_odr",
                                                "local_unnamed_addr",
                                                "ninf",
                                                "nnan",
                                                "nneg",
                                                "noalias",
                                                "nocapture",
                                                "nofree",
                                                "nonnull",
                                                "noundef",
                                                "nounwind",
                                                "nsw",
                                                "nsz",
                                                "nusw",
                                                "nuw",
                                                "private",
                                                "protected",
                                                "range",
                                                "readnone",
                                                "readonly",
                                                "reassoc",
                                                "returned",
                                                "samesign",
                                                "sideeffect",
                                                "signext",
                                                "tail",
                                                "unnamed_addr",
                                                "volatile",
                                                "weak_odr",
                                                "writable",
                                                "writeonly",
                                                "zeroext"};
  return words.contains(word) || (word.size() > 1 && word[0] == '#' &&
                                  std::isdigit(static_cast<unsigned char>(word[1])) != 0);
}

} // namespace

void attachments(Draft &draft, Selection &selection) {
  for (Entity *function : draft.definitions())
    for (Block &block : function->blocks)
      std::erase_if(block.instructions, [&](const Tokens &line) {
        auto is_debug = [](const Token &token) {
          return token.text.starts_with("@llvm.dbg.") || token.text.starts_with("#dbg_");
        };
        return std::ranges::any_of(line, is_debug) && selection.next();
      });
  cut_spans(draft, selection, [](const Entity &entity, const Tokens &line, size_t at) {
    size_t kind = line[at] == "," ? at + 1 : at;
    bool found = !entity.name().starts_with('!') && kind + 1 < line.size() &&
                 line[kind].text.starts_with('!') && is_metadata_number(line[kind + 1]);
    return found ? kind + 2 : at;
  });
}

void keywords(Draft &draft, Selection &selection) {
  for (Entity *function : draft.definitions())
    for (Block &block : function->blocks)
      for (Tokens &line : block.instructions)
        if (line.size() > 1 && line.front() == "tail" && selection.next())
          line.erase(line.begin());
  cut_spans(draft, selection, [](const Entity &entity, const Tokens &line, size_t at) {
    if (entity.head.front() == "attributes" || entity.name().starts_with('$'))
      return at;
    if (line[at] == "personality" && &line == &entity.head)
      return line.size();
    size_t word = line[at] == "," && at + 1 < line.size() && line[at + 1] == "comdat" ? at + 1 : at;
    return is_optional_word(line[word].text) ? with_group(line, word + 1) : at;
  });
}

void group_attributes(Draft &draft, Selection &selection) {
  cut_spans(draft, selection, [](const Entity &entity, const Tokens &line, size_t at) {
    constexpr size_t first_attribute = 4; // after the tokens `attributes #0 = {`
    if (entity.head.front() != "attributes" || at < first_attribute || at + 1 >= line.size())
      return at;
    return line[at + 1] == "=" ? std::min(at + 3, line.size()) : with_group(line, at + 1);
  });
}

// Cuts fields of debug information nodes, and elements of plain metadata lists.
void metadata_fields(Draft &draft, Selection &selection) {
  for (Entity &entity : draft.document.entities) {
    Tokens &head = entity.head;
    auto open = std::ranges::find_if(head, opens_group);
    if (!entity.name().starts_with('!') || open == head.end())
      continue;
    std::vector<TokenRange> fields =
        selection.of(list_at(head, static_cast<size_t>(open - head.begin())));
    for (auto field = fields.rbegin(); field != fields.rend(); ++field)
      remove_from_list(head, *field);
  }
}

void inline_asm(Draft &draft, Selection &selection) {
  auto is_string = [](const Token &token) {
    return token.text.size() > 1 && token.text.starts_with('"');
  };
  for (Entity *function : draft.definitions())
    for_each_line(*function, [&](Tokens &line) {
      auto text = std::find_if(
          std::ranges::find_if(line, [](const Token &token) { return token == "asm"; }), line.end(),
          is_string);
      if (line.end() - text < 3 || !is_string(text[2]))
        return;
      if (*text != "\"\"" && selection.next())
        text->text = "\"\"";
      Strings kept;
      for (std::string_view constraint :
           split(text[2].text.substr(1, text[2].text.size() - 2), ','))
        if (!constraint.starts_with('~') || !selection.next())
          kept.emplace_back(constraint);
      text[2].text = draft.document.own('"' + join(kept, ",") + '"');
    });
}

void alignments(Draft &draft, Selection &selection) {
  cut_spans(draft, selection, [](const Entity &entity, const Tokens &line, size_t at) {
    size_t word = line[at] == "," ? at + 1 : at;
    bool found = !entity.name().starts_with('!') && word + 1 < line.size() &&
                 line[word] == "align" && !has(line, "atomic"); // atomics must state an alignment
    return found ? word + 2 : at;
  });
}

} // namespace culprit::reducer::text
