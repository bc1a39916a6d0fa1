#include "source/passes.hpp"

#include "culprit/core/text.hpp"

#include <array>
#include <numeric>
#include <set>
#include <unordered_map>

namespace culprit::reducer::source {
namespace {

bool is_keyword(std::string_view word) {
  static const std::set<std::string_view> words{
      "auto",      "bool",     "case",     "char",     "class",    "const",   "constexpr",
      "decltype",  "default",  "delete",   "do",       "double",   "else",    "enum",
      "extern",    "float",    "for",      "if",       "inline",   "int",     "long",
      "namespace", "noexcept", "operator", "return",   "short",    "signed",  "sizeof",
      "static",    "struct",   "switch",   "template", "throw",    "typedef", "typename",
      "union",     "unsigned", "using",    "void",     "volatile", "while",   "__attribute__",
      "__asm__",   "__asm",    "asm",      "alignas"};
  return words.contains(word);
}

/// The index of the brace that opens a statement's first block; 0 if it has none.
size_t brace_of(const Tokens &tokens, Range statement) {
  for (size_t at = statement.begin; at < statement.end; at = tokens.after(at))
    if (tokens[at] == "{" && tokens.opens_group(at))
      return at;
  return 0;
}

/// The declarations of a file, including those in namespaces and in `extern "C"`.
void add_declarations(const Tokens &tokens, Range range, std::vector<Range> &declarations) {
  for (Range statement : tokens.statements(range)) {
    size_t first = statement.begin + (tokens[statement.begin] == "inline" ? 1 : 0);
    size_t brace = brace_of(tokens, statement);
    if (brace != 0 &&
        (tokens[first] == "namespace" || (tokens[first] == "extern" && brace == first + 2)))
      add_declarations(tokens, tokens.inside(brace), declarations);
    else
      declarations.push_back(statement);
  }
}

/// A guess at the names that a declaration brings in. One too many only keeps it longer.
std::set<std::string_view> names_declared(const Tokens &tokens, Range declaration) {
  static constexpr std::array after_name{"(",    ";", "=", "[", "{", ",", ":", "__attribute__",
                                         "final"};
  std::set<std::string_view> names;
  long angles = 0;
  bool is_enum = false;
  for (size_t at = declaration.begin; at < declaration.end; at = tokens.after(at)) {
    std::string_view token = tokens[at];
    if (tokens[at - 1] != "operator" && (token == "<" || token == ">"))
      angles = std::max(0L, angles + (token == "<" ? 1 : -1));
    is_enum = is_enum || token == "enum";
    if (angles > 0)
      continue;
    if (token == "=")
      break;
    if (token == "(" && tokens[at + 1] == "*" && tokens.is_name(at + 2))
      names.insert(tokens[at + 2]);
    else if (token == "{" && is_enum)
      for (size_t inner = at + 1; inner < tokens.after(at); ++inner) {
        if (tokens.is_name(inner) && (tokens[inner - 1] == "{" || tokens[inner - 1] == ","))
          names.insert(tokens[inner]);
      }
    else if (tokens.is_name(at) && !is_keyword(token) &&
             (has(after_name, tokens[at + 1]) || tokens[at - 1] == "struct" ||
              tokens[at - 1] == "class"))
      names.insert(token);
  }
  return names;
}

/// Which of the declarations need which others.
class Dependencies {
public:
  explicit Dependencies(const Tokens &tokens) {
    add_declarations(tokens, {0, tokens.size()}, declarations);
    needs_.resize(declarations.size());
    std::vector<std::set<std::string_view>> own;
    for (size_t i = 0; i < declarations.size(); ++i)
      for (std::string_view name : own.emplace_back(names_declared(tokens, declarations[i])))
        declared_by_[name].push_back(i);
    for (size_t i = 0; i < declarations.size(); ++i)
      for (size_t at = declarations[i].begin; at < declarations[i].end; ++at)
        if (declared_by_.contains(tokens[at]) && !own[i].contains(tokens[at]))
          needs_[i].insert(tokens[at]);
  }

  /// Marks all that the declarations in `work` need, but not these themselves.
  std::vector<bool> needed_by(std::vector<size_t> work) const {
    std::vector<bool> needed(needs_.size());
    std::set<std::string_view> seen;
    while (!work.empty()) {
      size_t user = work.back();
      work.pop_back();
      for (std::string_view name : needs_[user])
        if (seen.insert(name).second)
          for (size_t declaration : declared_by_.at(name)) {
            needed[declaration] = true;
            work.push_back(declaration);
          }
    }
    return needed;
  }

  /// Removes each declaration that is not among `roots`, and that none of those needs.
  Edits cut_all_but(const std::vector<size_t> &roots) const {
    std::vector<bool> stays = needed_by(roots);
    for (size_t root : roots)
      stays[root] = true;
    Edits edits;
    for (size_t i = 0; i < declarations.size(); ++i)
      if (!stays[i])
        edits.push_back({declarations[i]});
    return edits;
  }

  std::vector<Range> declarations;

private:
  std::unordered_map<std::string_view, std::vector<size_t>> declared_by_;
  std::vector<std::set<std::string_view>> needs_;
};

void add_statements(const Tokens &tokens, Range range, size_t depth, std::vector<Range> &found) {
  if (depth == 0) {
    std::ranges::copy(tokens.statements(range), std::back_inserter(found));
    return;
  }
  for (size_t at = range.begin; at < range.end; ++at)
    if (tokens[at] == "{" && tokens.opens_group(at)) {
      add_statements(tokens, tokens.inside(at), depth - 1, found);
      at = tokens.after(at) - 1;
    }
}

bool closes_group(std::string_view token) { return token == ")" || token == "]" || token == "}"; }

} // namespace

Edits unused_declarations(const Tokens &tokens, Selection &selection) {
  Dependencies dependencies(tokens);
  std::vector<size_t> roots(dependencies.declarations.size());
  std::iota(roots.begin(), roots.end(), 0);
  std::vector<bool> is_named = dependencies.needed_by(roots);
  std::erase_if(roots, [&](size_t i) { return is_named[i] || selection.next(); });
  return dependencies.cut_all_but(roots);
}

Edits unneeded_before(const Tokens &tokens, size_t first) {
  Dependencies dependencies(tokens);
  std::vector<size_t> roots;
  for (size_t i = 0; i < dependencies.declarations.size(); ++i)
    if (dependencies.declarations[i].begin >= first)
      roots.push_back(i);
  return dependencies.cut_all_but(roots);
}

Edits empty_scopes(const Tokens &tokens, Selection &selection) {
  Edits edits;
  for (Range statement : tokens.statements({0, tokens.size()})) {
    std::vector<Range> declarations;
    add_declarations(tokens, statement, declarations);
    if (declarations.empty() && selection.next())
      edits.push_back({statement});
  }
  return edits;
}

Edits bodies(const Tokens &tokens, Selection &selection) {
  static constexpr std::array before_body{")", "const", "noexcept", "override"};
  Edits edits;
  for (size_t at = 0; at < tokens.size(); ++at)
    if (tokens[at] == "{" && tokens.opens_group(at) && has(before_body, tokens[at - 1])) {
      if (selection.next())
        edits.push_back({{at, tokens.after(at)}, ";"});
      at = tokens.after(at) - 1;
    }
  return edits;
}

Edits statements(const Tokens &tokens, size_t depth, Selection &selection) {
  std::vector<Range> found;
  add_statements(tokens, {0, tokens.size()}, depth, found);
  Edits edits;
  for (Range statement : selection.of(found))
    edits.push_back({statement});
  return edits;
}

Edits unwrap_blocks(const Tokens &tokens, Selection &selection) {
  static constexpr std::array openers{"if",  "for",       "while",  "do", "switch",
                                      "try", "namespace", "extern", "{"};
  Edits edits;
  std::vector<Range> work{{0, tokens.size()}};
  for (size_t i = 0; i < work.size(); ++i)
    for (Range statement : tokens.statements(work[i])) {
      for (size_t at = statement.begin; at < statement.end; at = tokens.after(at))
        if (tokens[at] == "{" && tokens.opens_group(at))
          work.push_back(tokens.inside(at));
      if (size_t brace = brace_of(tokens, statement);
          brace != 0 && has(openers, tokens[statement.begin]) && selection.next()) {
        edits.push_back({{statement.begin, brace + 1}});
        edits.push_back({{tokens.after(brace) - 1, statement.end}});
      }
    }
  return edits;
}

Edits list_items(const Tokens &tokens, Selection &selection) {
  Edits edits;
  for (size_t open = 0; open < tokens.size(); ++open) {
    if (!tokens.opens_group(open))
      continue;
    auto [begin, end] = tokens.inside(open);
    // The last item takes with it the comma after the last one that stays.
    std::optional<size_t> last_comma;
    for (size_t at = begin; begin < end && tokens[at] != ";"; at = tokens.after(at)) {
      if (at < end && tokens[at] != ",")
        continue;
      if (!selection.next())
        last_comma = at;
      else if (at < end)
        edits.push_back({{begin, at + 1}});
      else
        edits.push_back({{last_comma.value_or(begin), end}});
      begin = at + 1;
    }
  }
  return edits;
}

Edits token_runs(const Tokens &tokens, size_t length, Selection &selection) {
  Edits edits;
  for (size_t begin = 0; begin < tokens.size(); ++begin) {
    size_t end = begin;
    size_t taken = 0;
    for (; taken < length && end < tokens.size() && !closes_group(tokens[end]) &&
           tokens[end] != "{" && (tokens[end] != ";" || length == 1);
         ++taken)
      end = tokens.after(end);
    if (taken == length && selection.next())
      edits.push_back({{begin, end}});
  }
  return edits;
}

Edits constants(const Tokens &tokens, Selection &selection) {
  Edits edits;
  for (size_t at = 0; at < tokens.size(); ++at) {
    if (!tokens.is_name(at) || is_keyword(tokens[at]) || tokens[at - 1] == "." ||
        tokens[at - 1] == "->" || tokens[at - 1] == "::")
      continue;
    bool is_type = tokens.is_name(at + 1) ||
                   (tokens[at + 1] == "*" && (at == 0 || contains("(;{},", tokens[at - 1])));
    if (!is_type && (tokens.is_name(at - 1) && tokens[at - 1] != "return"))
      continue;
    size_t end = at + 1;
    while (!is_type &&
           (tokens[end] == "(" || tokens[end] == "[" || tokens[end] == "." || tokens[end] == "->"))
      end = tokens.opens_group(end) ? tokens.after(end) : std::min(end + 2, tokens.size());
    if (selection.next())
      edits.push_back({{at, end}, is_type ? "int" : "0"});
  }
  return edits;
}

Edits unwrap_parentheses(const Tokens &tokens, Selection &selection) {
  Edits edits;
  for (size_t at = 0; at < tokens.size(); ++at)
    if (tokens[at] == "(" && tokens.opens_group(at) && !is_keyword(tokens[at - 1]) &&
        selection.next()) {
      // A call gives way to its argument.
      edits.push_back({{tokens.is_name(at - 1) ? at - 1 : at, at + 1}});
      edits.push_back({{tokens.after(at) - 1, tokens.after(at)}});
    }
  return edits;
}

} // namespace culprit::reducer::source
