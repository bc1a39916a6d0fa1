#include "culprit/core/failure.hpp"

#include "culprit/core/pattern.hpp"

namespace culprit {

std::optional<std::string> build_error_in(std::string_view line) {
  static const Pattern error(
      R"((?:^|: )(?:fatal )?error: (.*)|: (?:fatal )?error ((?:C|LNK)\d+: .*)|)"
      R"(((?:undefined reference to|multiple definition of|^CMake Error).*))");
  std::string plain;
  std::string msvc;
  std::string other;
  if (!matches(line, error, &plain, &msvc, &other))
    return std::nullopt;
  return std::string(trim(plain + msvc + other));
}

std::string first_build_error(std::string_view log) {
  for (std::string_view line : lines_of(log))
    if (std::optional<std::string> message = build_error_in(line))
      return *message;
  return std::string(last_lines(log, 1));
}

} // namespace culprit
