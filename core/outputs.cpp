#include "culprit/core/outputs.hpp"

#include "culprit/core/pattern.hpp"
#include "culprit/core/run.hpp"
#include "lit/sandbox.hpp"

namespace culprit {
namespace {

/// A compiler names these files after its output or its input, so they cannot be redirected.
Strings without_side_files(const Strings &command) {
  static const Pattern alone(R"(^-(M?MD|MP|M[FTQJ].+|-?save-(temps|stats).*|ftime-trace.*|)"
                             R"(fstack-usage|f(save-)?optimization-record.*|ftest-coverage|)"
                             R"(Wp,-M.*|Wl,--?Map.*|Wa,-a\w*=.*)$)");
  static const Pattern with_value(R"(^-(M[FTQJ]|-?serialize-diagnostics|dependency-file)$)");
  Strings result;
  for (size_t i = 0; i < command.size(); ++i)
    if (matches(command[i], with_value))
      ++i;
    else if (!matches(command[i], alone))
      result.push_back(command[i]);
  return result;
}

/// How many words come before the compiler in a command such as `timeout 10 clang -c a.c`.
size_t length_of_wrapper(const Strings &command) {
  static const Pattern wrapper(R"(^(timeout|env|nice|ionice|s?ccache|distcc|time|nohup|stdbuf|)"
                               R"(taskset|setarch|setsid|prlimit|not|valgrind)$)");
  if (matches(tool_name(command.front()), wrapper))
    for (size_t i = 1; i < command.size(); ++i)
      if (!contains(command[i], "=") && is_c_compiler({command[i]}))
        return i;
  return 0;
}

/// Whether the word at `index` is `-o` with a file's name joined to it.
bool is_joined_output(const Strings &words, size_t index) {
  static const Pattern path(R"(^-o[^=]*[./][^=]*$)");
  static const Pattern other_flag(R"(^-o($|bjc|bject|pt|ffload|penmp))");
  static const Pattern passes_on(R"(^-(mllvm|X\w+)$)");
  const std::string &word = words[index];
  return matches(word, path) ||
         (is_c_compiler(words) && word.starts_with("-o") && !matches(word, other_flag) &&
          !matches(words[index - 1], passes_on));
}

} // namespace

bool is_c_compiler(const Strings &command) {
  static const Pattern compiler(R"((^|-)(clang(\+\+)?|g?cc|[cg]\+\+)(-[\d.]+)?$)");
  return !command.empty() && matches(tool_name(command.front()), compiler);
}

Strings with_outputs_discarded(const Strings &command) {
  static const Pattern shell(R"(^(ba|da|z)?sh$)");
  static const Pattern flag(R"(^--?([\w-]+)(=.*)?$)");
  static const Pattern no_file(R"(^(-|/dev/(null|stdout|stderr)|true|false|[01])$)");
  // A shell's -o sets an option.
  if (command.empty() || matches(tool_name(command.front()), shell))
    return command;
  auto program = command.begin() + static_cast<long>(length_of_wrapper(command));
  Strings words(program, command.end());
  if (is_c_compiler(words))
    words = without_side_files(words);
  Strings result{words.front()};
  for (size_t i = 1; i < words.size(); ++i) {
    std::string name;
    std::string value;
    bool writes = matches(words[i], flag, &name, &value) && lit::is_output_flag(name);
    bool takes_next =
        writes && value.empty() && i + 1 < words.size() &&
        (name == "o" || (!words[i + 1].starts_with('-') && !contains(words[i + 1], input_marker)));
    if (writes && (name.ends_with("-dir") || name.ends_with("-directory"))) {
      i += takes_next ? 1 : 0;
    } else if (takes_next) {
      result.push_back(words[i++]);
      result.push_back(matches(words[i], no_file) ? words[i] : "/dev/null");
    } else if (writes && !value.empty() && !matches(value.substr(1), no_file)) {
      result.push_back(words[i].substr(0, words[i].find('=')) + "=/dev/null");
    } else if (is_joined_output(words, i)) {
      result.insert(result.end(), {"-o", "/dev/null"});
    } else {
      result.push_back(words[i]);
    }
  }
  if (is_c_compiler(result) && !has(result, "-o"))
    result.insert(result.end(), {"-o", "/dev/null"});
  // Otherwise clang preprocesses the source again after each crash, and leaves the files behind.
  if (is_c_compiler(result) && contains(tool_name(result.front()), "clang") && !has(result, "-cc1"))
    add_new(result, {"-fno-crash-diagnostics"});
  result.insert(result.begin(), command.begin(), program);
  return result;
}

Strings without_output_flags(const Strings &command) {
  static const Pattern form(R"(^--?(o=|filetype=|disable-output$|S$))");
  Strings result;
  for (size_t i = 0; i < command.size(); ++i)
    if (command[i] == "-o" || command[i] == "-filetype")
      ++i;
    else if (!matches(command[i], form))
      result.push_back(command[i]);
  return result;
}

Strings with_input_marker(Strings command, const fs::path &input) {
  if (command.empty() || contains(join(command, " "), input_marker))
    return command;
  std::error_code ignored;
  for (size_t i = 1; i < command.size(); ++i)
    if (command[i - 1] != "-o" && (command[i] == "-" || fs::equivalent(command[i], input, ignored)))
      command[i] = input_marker;
  return command;
}

} // namespace culprit
