#include "inputs/quoted_commands.hpp"

#include "culprit/core/commands.hpp"
#include "culprit/core/outputs.hpp"
#include "culprit/core/pattern.hpp"
#include "culprit/core/run.hpp"

#include <optional>

namespace culprit::reducer {
namespace {

constexpr size_t max_commands = 32;

std::string unquoted(std::string_view word) {
  return replace_all(replace_all(word, "\"", ""), "'", "");
}

bool takes_value(const std::string &flag) {
  static const Pattern flags(
      R"(^--?(o|x|p|passes|mtriple|triple|target|march|mcpu|mattr|filetype|run-pass|mllvm|Xclang|)"
      R"((start|stop)-(before|after)|(relocation|code)-model|target-(abi|cpu|feature)|float-abi|)"
      R"(global-isel-abort|regalloc|mrelocation-model|pic-level|[IDU]|isystem|include|MF|MT|)"
      R"(dumpdir|tune-cpu|ferror-limit|main-file-name|resource-dir|internal-[\w-]*isystem)$)");
  return matches(flag, flags);
}

/// A file's name, or what people write in place of one.
bool is_input(const std::string &word, std::string &extension) {
  static const Pattern file(R"(^[^-]\S*?(\.(?:ll|bc|mir|c|cc|cpp|cxx|i|ii|m|mm|cl))>?$)");
  static const Pattern placeholder(
      R"(^(<?-|%s|<[\w ./-]+>|\[\w+\]|\$\{?\w+\}?|[A-Z_]{4,}|@@|[\w.~-]*/[\w./-]+|\w+\.(ir|txt|llvm))$)");
  return matches(word, file, &extension) || matches(word, placeholder);
}

/// A report's text must not make clang load code, or read or write a file by its name.
Strings harmless_for_clang(const Strings &words) {
  static const Pattern harmless(
      R"(^(-[OgWfmDU][\w+=,.:-]*|-w|--?std=[\w+]+|--?target(=[\w.-]+)?|-x[\w+-]*|-[cS]|-cc1|-triple(=[\w.-]+)?|)"
      R"(-emit-(llvm|obj)|-target-(abi|cpu|feature)|-pic-level|-pedantic[\w-]*|-pthread|-ansi)$)");
  static const Pattern harmful(
      R"(plugin|load|^-W[alp],|^-f(use-ld|modules|profile|crash|color|diagnostics)|)"
      R"(-(path|dir|file|list|output|ignorelist|report|trace)\b|^-main-file|\.\.)");
  static const Pattern plain_value(R"(^-{0,2}[\w+=,:][\w+=,.:-]*$)");
  Strings result{words.front()};
  for (size_t i = 1; i < words.size(); ++i) {
    Strings flag{words[i]};
    if (takes_value(words[i]) && i + 1 < words.size())
      flag.push_back(words[++i]);
    const std::string &name = flag.front() == "-Xclang" ? flag.back() : flag.front();
    if ((matches(name, harmless) || name.starts_with("-disable-llvm-") ||
         name == "-disable-O0-optnone") &&
        !matches(join(flag, " "), harmful) &&
        (flag.size() == 1 || matches(flag.back(), plain_value)))
      result.insert(result.end(), flag.begin(), flag.end());
  }
  static const Pattern action(R"( -([cS]|emit-obj|fsyntax-only|cc1)( |$))");
  if (!matches(join(result, " "), action))
    result.emplace_back("-c");
  return result;
}

/// Takes a tool's arguments off `line`, up to a word that can be none: prose, a pipe or a
/// redirection of the output. The input is left out, but gives the extension.
QuotedCommand take_arguments(const std::string &tool, std::string_view &line, bool &names_input) {
  static const Pattern punctuation(R"([.,:;]$)");
  static const Pattern dropped(
      R"(^--?(o|color|use-color|print-(after|before)-all|debug(-only)?)(=|$))");
  QuotedCommand command{{tool}};
  for (std::string_view rest = line;; line = rest) {
    std::string raw = unquoted(next_word(rest));
    std::string word = rewritten(raw, punctuation, "");
    if (word.ends_with(')') && !contains(word, "("))
      word.pop_back();
    std::string value = takes_value(word) ? unquoted(next_word(rest)) : "";
    if (word.size() > 1 && word.starts_with('-')) {
      if (!matches(word, dropped))
        command.words.push_back(word);
      if (!matches(word, dropped) && !value.empty())
        command.words.push_back(value);
    } else if (is_input(word, command.extension)) {
      names_input = true;
    } else if (word != "<") {
      // One plain word among flags is a file without an extension, and two are prose.
      std::string_view ahead = rest;
      if (names_input || word.empty() ||
          !std::ranges::all_of(
              word, [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }) ||
          !next_word(ahead).starts_with('-'))
        return command;
    }
  }
}

/// The words as part of a RUN line.
std::string run_line_of(const Strings &words) { return replace_all(shell_line(words), "%", "%%"); }

/// Takes the next command, with the llc and opt that it is piped into, off `line`.
std::optional<QuotedCommand> take_command(std::string_view &line, bool &is_definite) {
  static const Pattern tool(
      R"re((?:^|[\s`"'(/\\])(llc|opt|clang\+\+|clang)(?:tk|-[\w.]+)?(?:\.exe)?(?:["']?(?: +|$)|(`)))re");
  static const Pattern piped(R"(^\s*\|\s*(?:\S*/)?(llc|opt)(?:-\d+)?(?: |$))");
  re2::StringPiece rest = piece(line);
  std::string name;
  std::string closed;
  if (!RE2::FindAndConsume(&rest, tool, &name, &closed))
    return std::nullopt;
  line = {rest.data(), rest.size()};
  // The flags may have backticks of their own, as in: run `llc` with `-O2`.
  static const Pattern up_to_flags(R"(([^`.]{0,40}`)-)");
  if (std::string gap; !closed.empty() && RE2::Consume(&rest, up_to_flags, &gap)) {
    line.remove_prefix(gap.size());
    closed.clear();
  }
  std::string_view own = closed.empty() ? line.substr(0, line.find('`')) : "";
  size_t length = own.size();
  const char *end = own.data() + length;
  QuotedCommand command = take_arguments(name, own, is_definite);
  is_definite = is_definite || command.words.size() > 1;
  command.run_line = run_line_of(command.words) + " %s";
  for (rest = piece(own); name != "llc" && RE2::Consume(&rest, piped, &name); rest = piece(own)) {
    bool ignored = false;
    own = {rest.data(), rest.size()};
    command.run_line += " | " + run_line_of(take_arguments(name, own, ignored).words);
  }
  command.run_line += " -o /dev/null";
  if (length > 0)
    line.remove_prefix(length - static_cast<size_t>(end - own.data()));
  if (is_c_compiler(command.words))
    command.words = harmless_for_clang(command.words);
  command.words.emplace_back(input_marker);
  return command;
}

} // namespace

std::vector<QuotedCommand> commands_in(std::string_view text) {
  static const Pattern continuation(R"(\\\r?\n[ \t>;#]*)");
  static const Pattern no_break_space(R"(\xC2\xA0)");
  std::string unfolded =
      rewritten(rewritten(std::string(text), continuation, " "), no_break_space, " ");
  std::vector<QuotedCommand> definite;
  std::vector<QuotedCommand> mentioned;
  // What a crashed tool says of its own arguments is surer than what a person has typed.
  std::vector<std::string_view> lines = lines_of(unfolded);
  std::ranges::stable_partition(
      lines, [](std::string_view line) { return contains(line, "Program arguments: "); });
  for (std::string_view whole : lines)
    for (std::string_view line = head_of(whole); definite.size() < max_commands;) {
      bool is_definite = false;
      std::optional<QuotedCommand> command = take_command(line, is_definite);
      if (!command)
        break;
      auto is_same = [&](const QuotedCommand &other) {
        return other.words == command->words && other.run_line == command->run_line;
      };
      // A bare name is a command only as the last resort, and only for llc, which needs no flag.
      if (std::vector<QuotedCommand> &list = is_definite ? definite : mentioned;
          (is_definite || command->words.front() == "llc") && std::ranges::none_of(list, is_same))
        list.push_back(*command);
    }
  return definite.empty() ? mentioned : definite;
}

} // namespace culprit::reducer
