#include "text/syntax.hpp"

#include "culprit/core/text.hpp"

#include <array>

namespace culprit::reducer::text {
namespace {

bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

bool is_basic_type(std::string_view word) {
  static constexpr std::array names{"ptr",     "void",  "float",    "double",    "half",
                                    "bfloat",  "fp128", "x86_fp80", "ppc_fp128", "x86_mmx",
                                    "x86_amx", "label", "token",    "metadata"};
  return (word.starts_with('i') && is_number(word.substr(1))) || has(names, word);
}

bool is_at(const Tokens &tokens, size_t at, std::string_view text) {
  return at < tokens.size() && tokens[at] == text;
}

} // namespace

Tokens slice(const Tokens &tokens, TokenRange span) {
  return {tokens.begin() + static_cast<long>(span.begin),
          tokens.begin() + static_cast<long>(span.end)};
}

void replace(Tokens &tokens, TokenRange span, const Tokens &by) {
  Token::Gap gap = span.begin < span.end ? tokens[span.begin].gap : Token::Gap::space;
  auto at = tokens.erase(tokens.begin() + static_cast<long>(span.begin),
                         tokens.begin() + static_cast<long>(span.end));
  at = tokens.insert(at, by.begin(), by.end());
  // The token now at the start of the range inherits the spacing of the removed one, unless it is
  // punctuation.
  if (at != tokens.end() && !contains(",)", at->text) &&
      (!by.empty() || (span.begin > 0 && *(at - 1) == "(")))
    at->gap = gap;
}

std::vector<TokenRange> list_at(const Tokens &tokens, size_t open) {
  std::vector<TokenRange> parts;
  size_t close = skip_group(tokens, open) - 1;
  for (size_t begin = open + 1; begin < close;) {
    size_t end = begin;
    while (end < close && tokens[end] != ",")
      end = opens_group(tokens[end]) ? std::min(skip_group(tokens, end), close) : end + 1;
    if (end > begin)
      parts.push_back({begin, end});
    begin = end + 1;
  }
  return parts;
}

void remove_from_list(Tokens &tokens, TokenRange part) {
  if (part.begin > 0 && tokens[part.begin - 1] == ",")
    --part.begin;
  else if (is_at(tokens, part.end, ","))
    ++part.end;
  replace(tokens, part, {});
}

size_t parameters_of(const Entity &function) {
  auto at = static_cast<size_t>(std::ranges::find_if(function.head, &Token::is_global) -
                                function.head.begin()) +
            1;
  return is_at(function.head, at, "(") && function.head[skip_group(function.head, at) - 1] == ")"
             ? at
             : 0;
}

std::string_view result_of(const Tokens &instruction) {
  return is_at(instruction, 1, "=") ? instruction.front().text : "";
}

std::string_view opcode_of(const Tokens &instruction) {
  size_t at = result_of(instruction).empty() ? 0 : 2;
  return at < instruction.size() ? instruction[at].text : "";
}

std::vector<std::string_view> targets_of(const Tokens &instruction) {
  std::vector<std::string_view> labels;
  for (size_t at = 1; at < instruction.size(); ++at)
    if (instruction[at - 1] == "label")
      labels.push_back(instruction[at].text);
  return labels;
}

Types::Types(const Document &document) {
  for (const Entity &entity : document.entities) {
    if (is_at(entity.head, 2, "type"))
      names_.insert(entity.name());
    for_each_line(entity, [&](const Tokens &line) { opaque_ = opaque_ || has(line, "ptr"); });
  }
}

size_t Types::end_of_type(const Tokens &tokens, size_t at) const {
  if (at >= tokens.size())
    return at;
  size_t end = at + 1;
  if (tokens[at] == "{" || (tokens[at] == "<" && is_at(tokens, end, "{")) ||
      ((tokens[at] == "[" || tokens[at] == "<") && is_at(tokens, at + 2, "x")))
    end = skip_group(tokens, at);
  else if (!is_basic_type(tokens[at].text) && !names_.contains(tokens[at].text))
    return at;
  for (;;) {
    if (is_at(tokens, end, "*"))
      ++end;
    else if (is_at(tokens, end, "addrspace") && is_at(tokens, end + 1, "("))
      end = skip_group(tokens, end + 1);
    else if (is_at(tokens, end, "(") && is_at(tokens, skip_group(tokens, end), "*"))
      end = skip_group(tokens, end);
    else
      return end;
  }
}

std::vector<Operand> Types::operands(const Tokens &instruction) const {
  std::vector<Operand> result;
  TokenRange type;
  bool is_phi = opcode_of(instruction) == "phi";
  for (size_t at = result_of(instruction).empty() ? 0 : 2; at < instruction.size();) {
    const Token &token = instruction[at];
    bool follows_type = type.end == at && at > 0;
    if (size_t end = follows_type ? at : end_of_type(instruction, at); end > at) {
      type = {at, end};
      at = end;
    } else if (follows_type && opens_group(token) && token != "(" && !is_phi) {
      at = skip_group(instruction, at); // a constant aggregate
    } else {
      bool is_callee = is_at(instruction, at + 1, "(");
      bool is_label =
          (is_phi && is_at(instruction, at + 1, "]")) || (at > 0 && instruction[at - 1] == "label");
      if (!is_label && (token.is_local() || token.is_global() || token == "undef" ||
                        token == "poison" || token == "null"))
        result.push_back({at, is_callee ? TokenRange() : type});
      ++at;
    }
  }
  return result;
}

TokenRange Types::result_type(const Entity &function) const {
  size_t parameters = parameters_of(function);
  for (size_t at = 0; at + 1 < parameters; ++at)
    if (end_of_type(function.head, at) + 1 == parameters)
      return {at, parameters - 1};
  return {};
}

void rename_tokens(Entity &entity, const std::map<std::string_view, std::string_view> &names) {
  for_each_line(entity, [&](Tokens &line) {
    for (Token &token : line)
      if (auto fresh = names.find(token.text); fresh != names.end())
        token.text = fresh->second;
  });
}

std::vector<std::string_view> references_of(const Entity &entity) {
  std::vector<std::string_view> names;
  std::string_view own = entity.name();
  for_each_line(entity, [&](const Tokens &line) {
    for (const Token &token : line)
      if (token.text.size() > 1 && contains("@%#!$", token.text.substr(0, 1)) && token != own)
        names.push_back(token.text);
  });
  return names;
}

std::unordered_map<std::string_view, size_t> count_references(const Document &document) {
  std::unordered_map<std::string_view, size_t> counts;
  for (const Entity &entity : document.entities)
    counts[entity.name()] = 0;
  for (const Entity &entity : document.entities) {
    for (std::string_view name : references_of(entity))
      if (auto count = counts.find(name); count != counts.end())
        ++count->second;
    // A `comdat` without a name refers to the comdat that has the global's own name.
    if (!entity.name().empty() && has(entity.head, "comdat") && entity.name().front() == '@')
      if (auto count = counts.find("$" + std::string(entity.name().substr(1)));
          count != counts.end())
        ++count->second;
  }
  return counts;
}

} // namespace culprit::reducer::text
