#include "builds/user_options.hpp"

#include "culprit/core/files.hpp"
#include "culprit/core/pattern.hpp"

#include <fmt/core.h>

namespace culprit::bisect {
namespace {

/// What follows each `flag`, in the same argument or in the next.
Strings values_of(const Strings &arguments, std::string_view flag) {
  Strings values;
  for (size_t i = 0; i < arguments.size(); ++i)
    if (std::string_view text = arguments[i];
        (consume(text, flag) && !text.empty()) || (i > 0 && arguments[i - 1] == flag))
      values.emplace_back(text.substr(text.starts_with('=') ? 1 : 0));
  return values;
}

/// CMake itself reports a file that is missing.
std::string text_of(const Strings &files) {
  std::string text;
  for (const std::string &file : files)
    if (fs::is_regular_file(file))
      text += read_file(file) + "\n";
  return text;
}

} // namespace

std::optional<std::string> cmake_value(const Strings &arguments, std::string_view name) {
  std::optional<std::string> value;
  for (const std::string &definition : values_of(arguments, "-D"))
    if (std::string_view text = definition;
        consume(text, name) && (text.starts_with('=') || text.starts_with(':')))
      value = text.substr(text.find('=') + 1);
  std::string scripts = value ? "" : text_of(values_of(arguments, "-C"));
  if (scripts.empty())
    return value;
  // An indented line is under a condition, which may not hold.
  Pattern set(fmt::format(R"re((?m)^(?i:set)\s*\(\s*{}\s+"?([^)]*?)"?\s+CACHE\b)re", name));
  if (std::string text; matches(scripts, set, &text))
    value = contains(text, "$") ? "" : text;
  return value;
}

std::string text_of_scripts(const Strings &arguments) {
  return text_of(values_of(arguments, "-C")) + text_of(values_of(arguments, "--toolchain")) +
         text_of({cmake_value(arguments, "CMAKE_TOOLCHAIN_FILE").value_or("")});
}

} // namespace culprit::bisect
