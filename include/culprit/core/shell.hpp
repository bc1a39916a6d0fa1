// The shell language of RUN lines, as lit's internal shell reads it. Nothing here runs anything.
#pragma once

#include "culprit/core/text.hpp"

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace culprit::shell {

struct Redirection {
  enum class Kind : std::uint8_t {
    read,      ///< `< file`
    write,     ///< `> file`, `2> file`
    append,    ///< `>> file`, `2>> file`
    both,      ///< `&> file`, `>& file`
    duplicate, ///< `2>&1`
  };
  Kind kind = Kind::read;
  int fd = 0;
  std::string target;
};

struct SimpleCommand {
  Strings words;
  std::vector<Redirection> redirections;
};

struct Pipeline {
  /// When it runs, going by the pipeline before: after `;`, `&&` and `||`.
  enum class When : std::uint8_t { always, after_success, after_failure };
  When when = When::always;
  std::vector<SimpleCommand> commands;
};

using CommandLine = std::vector<Pipeline>;

/// A form that Culprit does not replay, by name.
struct Unsupported {
  std::string form;
};

std::variant<CommandLine, Unsupported> parse(std::string_view line);

} // namespace culprit::shell
