#include "text/document.hpp"

#include "culprit/core/text.hpp"

#include <array>
#include <cctype>
#include <utility>

namespace culprit::reducer::text {
namespace {

using Gap = Token::Gap;

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains("_.$-+\\", {&c, 1}) || c < 0;
}

bool closes_group(const Token &token) {
  return token.text.size() == 1 && contains(")]}>", token.text);
}

size_t token_length(std::string_view text) {
  size_t end = contains("%@!#^", text.substr(0, 1)) ? 1 : 0;
  while (end < text.size() && is_word_character(text[end]))
    ++end;
  if (end <= 1 && end < text.size() && text[end] == '"')
    return std::min(text.find('"', end + 1), text.size() - 1) + 1;
  return std::max<size_t>(end, 1);
}

bool starts_entity(const Tokens &tokens, size_t at) {
  static constexpr std::array keywords{"define",       "declare",         "attributes",
                                       "target",       "source_filename", "module",
                                       "uselistorder", "uselistorder_bb", "deplibs"};
  return tokens[at].gap == Gap::line &&
         (has(keywords, tokens[at].text) || (at + 1 < tokens.size() && tokens[at + 1] == "="));
}

bool starts_instruction(const Token &token, const Tokens &previous) {
  static constexpr std::array continuations{"to", "catch", "filter", "cleanup", "unwind", ","};
  return token.gap == Gap::line && !has(continuations, token.text) && previous.back() != "," &&
         previous.back() != "=";
}

size_t after(const Tokens &tokens, size_t at) {
  return opens_group(tokens[at]) ? skip_group(tokens, at) : at + 1;
}

void append(Tokens &to, const Tokens &from, size_t begin, size_t end) {
  to.insert(to.end(), from.begin() + static_cast<long>(begin),
            from.begin() + static_cast<long>(end));
}

std::vector<Block> split_body(Document &document, const Tokens &tokens, size_t begin, size_t end) {
  std::vector<Block> blocks(1);
  for (size_t at = begin; at < end;) {
    if (at + 1 < end && tokens[at + 1] == ":" && (at == begin || tokens[at].gap == Gap::line)) {
      if (!blocks.back().instructions.empty())
        blocks.emplace_back();
      blocks.back().label = document.own("%" + std::string(tokens[at].text));
      at += 2;
      continue;
    }
    std::vector<Tokens> &instructions = blocks.back().instructions;
    if (instructions.empty() || starts_instruction(tokens[at], instructions.back()))
      instructions.emplace_back();
    size_t next = std::min(after(tokens, at), end);
    append(instructions.back(), tokens, at, next);
    at = next;
  }
  return blocks;
}

/// Indents continuation lines as LLVM indents a switch's cases and its closing bracket.
const char *line_break(const Token &before) { return before == "]" ? "\n  " : "\n    "; }

void spell_into(std::string &text, const Tokens &tokens) {
  for (const Token &token : tokens) {
    if (&token != tokens.data() && token.gap != Gap::none)
      text += token.gap != Gap::line ? " " : line_break(token);
    text += token.text;
  }
}

} // namespace

bool opens_group(const Token &token) {
  return token.text.size() == 1 && contains("([{<", token.text);
}

size_t skip_group(const Tokens &tokens, size_t open) {
  size_t depth = 0;
  for (size_t at = open; at < tokens.size(); ++at)
    if (opens_group(tokens[at]))
      ++depth;
    else if (closes_group(tokens[at]) && --depth == 0)
      return at + 1;
  return tokens.size();
}

Tokens tokenize(std::string_view text) {
  Tokens tokens;
  for (Gap gap = Gap::line; !text.empty();) {
    size_t length = 1;
    if (gap == Gap::line && consume(text, "; <label>:")) {
      // Old releases print a numbered block's label as a comment.
      tokens.push_back({text.substr(0, text.find_first_not_of("0123456789")), Gap::line});
      tokens.push_back({{text.data() - 1, 1}, Gap::none}); // the colon before the number
      length = text.find('\n');
    } else if (text.front() == ';') {
      length = text.find('\n');
    } else if (text.front() == '\n') {
      gap = Gap::line;
    } else if (std::isspace(static_cast<unsigned char>(text.front())) != 0) {
      gap = std::max(gap, Gap::space);
    } else {
      length = token_length(text);
      tokens.push_back({text.substr(0, length), std::exchange(gap, Gap::none)});
    }
    text.remove_prefix(std::min(length, text.size()));
  }
  return tokens;
}

std::string spell(const Tokens &tokens) {
  std::string text;
  spell_into(text, tokens);
  return text;
}

std::string_view Entity::name() const {
  if (head.front() == "define" || head.front() == "declare") {
    auto global = std::ranges::find_if(head, &Token::is_global);
    return global != head.end() ? global->text : "";
  }
  if (head.size() > 1 && head.front() == "attributes")
    return head[1].text;
  return head.size() > 1 && head[1] == "=" && head.front() != "source_filename" ? head.front().text
                                                                                : "";
}

Document::Document(std::string_view text) {
  Tokens tokens = tokenize(text);
  size_t source_begin = 0;
  for (size_t begin = 0; begin < tokens.size();) {
    size_t last = begin; // the start of the entity's last token or group
    size_t end = after(tokens, begin);
    while (end < tokens.size() && !starts_entity(tokens, end))
      end = after(tokens, last = end);
    Entity &entity = entities.emplace_back();
    bool has_body = tokens[begin] == "define" && tokens[last] == "{" && tokens[end - 1] == "}";
    append(entity.head, tokens, begin, has_body ? last : end);
    if (has_body)
      entity.blocks = split_body(*this, tokens, last + 1, end - 1);

    size_t source_end = text.size();
    if (end < tokens.size()) {
      const Token &closing = tokens[end - 1];
      auto offset = static_cast<size_t>(closing.text.data() + closing.text.size() - text.data());
      source_end = std::min(text.find('\n', offset), text.size() - 1) + 1;
    }
    entity.source = text.substr(source_begin, source_end - source_begin);
    source_begin = source_end;
    begin = end;
  }
}

std::string_view Document::own(std::string text) {
  return *owned_.emplace_back(std::make_shared<const std::string>(std::move(text)));
}

Tokens Document::tokens_of(std::string text) {
  Tokens tokens = tokenize(own(std::move(text)));
  if (!tokens.empty())
    tokens.front().gap = Gap::space;
  return tokens;
}

std::string Document::print() const {
  std::string text;
  for (const Entity &entity : entities) {
    if (!text.empty() && (entity.is_definition() || text.ends_with("\n}\n")))
      text += '\n';
    spell_into(text, entity.head);
    text += entity.is_definition() ? " {\n" : "\n";
    for (const Block &block : entity.blocks) {
      if (!block.label.empty())
        text.append(block.label.substr(1)).append(":\n");
      for (const Tokens &instruction : block.instructions) {
        spell_into(text += "  ", instruction);
        text += '\n';
      }
    }
    if (entity.is_definition())
      text += "}\n";
  }
  return text;
}

} // namespace culprit::reducer::text
