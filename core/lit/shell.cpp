#include "culprit/core/shell.hpp"

#include <fmt/core.h>

#include <array>
#include <cctype>
#include <optional>
#include <stdexcept>

namespace culprit::shell {
namespace {

struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

bool is_blank(char c) { return std::isspace(static_cast<unsigned char>(c)) != 0; }

class Parser {
public:
  explicit Parser(std::string_view line) : rest_(line) {}

  CommandLine command_line() {
    CommandLine line;
    for (auto when = Pipeline::When::always;;) {
      line.push_back({when, pipeline()});
      if (take("&&"))
        when = Pipeline::When::after_success;
      else if (take("||"))
        when = Pipeline::When::after_failure;
      else if (take(";"))
        when = Pipeline::When::always;
      else if (rest_.empty())
        return line;
      else
        throw Refusal("the background operator `&`");
    }
  }

private:
  void skip_blanks() {
    while (!rest_.empty() && is_blank(rest_.front()))
      rest_.remove_prefix(1);
  }

  bool take(std::string_view token) {
    skip_blanks();
    return consume(rest_, token);
  }

  char next() {
    char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
  }

  bool at_word() const {
    return !rest_.empty() && !is_blank(rest_.front()) && !contains("|&;<>", rest_.substr(0, 1));
  }

  std::vector<SimpleCommand> pipeline() {
    std::vector<SimpleCommand> commands{command()};
    while (!rest_.starts_with("||") && take("|"))
      commands.push_back(command());
    return commands;
  }

  SimpleCommand command() {
    SimpleCommand result;
    for (;;) {
      if (std::optional<Redirection> found = redirection())
        result.redirections.push_back(*found);
      else if (at_word())
        result.words.push_back(word());
      else
        break;
    }
    if (result.words.empty())
      throw Refusal("an empty command");
    return result;
  }

  std::optional<Redirection> redirection() {
    using enum Redirection::Kind;
    if (take("2>&1"))
      return Redirection{duplicate, 2, {}};
    for (std::string_view form : {"<<", "<&", "<(", "1>&", "2>&", ">&1", ">&2"})
      if (take(form))
        throw Refusal(fmt::format("the redirection `{}`", form));
    if (rest_.size() > 1 && rest_[0] >= '3' && rest_[0] <= '9' && rest_[1] == '>')
      throw Refusal(fmt::format("the redirection `{}`", rest_.substr(0, 2)));
    static const std::array<Redirection, 9> forms{{{append, 2, "2>>"},
                                                   {write, 2, "2>"},
                                                   {append, 1, "1>>"},
                                                   {write, 1, "1>"},
                                                   {both, 1, "&>"},
                                                   {both, 1, ">&"},
                                                   {append, 1, ">>"},
                                                   {write, 1, ">"},
                                                   {read, 0, "<"}}};
    for (const Redirection &form : forms)
      if (take(form.target)) {
        skip_blanks();
        if (!at_word())
          throw Refusal(fmt::format("`{}` without a file", form.target));
        return Redirection{form.kind, form.fd, word()};
      }
    return std::nullopt;
  }

  /// Refuses command substitution. lit treats it as plain text, but it would run a command if the
  /// line were pasted into a shell.
  char not_expanding(char c) const {
    if (c == '`' || (c == '$' && !rest_.empty() && contains("({['", rest_.substr(0, 1))))
      throw Refusal("command substitution");
    return c;
  }

  std::string word() {
    std::string text;
    while (at_word()) {
      char c = next();
      if (c == '\'' || c == '"')
        text += quoted(c);
      else if (c == '\\' && !rest_.empty())
        text += next();
      else
        text += not_expanding(c);
    }
    return text;
  }

  std::string quoted(char quote) {
    std::string text;
    while (!rest_.empty()) {
      char c = next();
      if (c == quote)
        return text;
      bool escapes =
          c == '\\' && quote == '"' && !rest_.empty() && contains("\"\\$", rest_.substr(0, 1));
      if (escapes)
        text += next();
      else
        text += quote == '"' ? not_expanding(c) : c;
    }
    throw Refusal("an unclosed quotation");
  }

  std::string_view rest_;
};

} // namespace

std::variant<CommandLine, Unsupported> parse(std::string_view line) {
  try {
    return Parser(line).command_line();
  } catch (const Refusal &refusal) {
    return Unsupported{refusal.what()};
  }
}

} // namespace culprit::shell
