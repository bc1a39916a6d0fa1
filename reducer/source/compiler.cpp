#include "source/compiler.hpp"

#include "culprit/core/outputs.hpp"

namespace culprit::reducer {
namespace {

Strings with_action(const Strings &command, const Strings &action) {
  Strings result = without_output_flags(command);
  std::erase_if(result, [](const std::string &flag) {
    return flag == "-c" || flag == "-w" || flag == "-fsyntax-only" || flag.starts_with("-emit-");
  });
  result.insert(result.end(), action.begin(), action.end());
  return result;
}

} // namespace

Strings preprocessing(const Strings &command, bool keeps_line_markers) {
  return with_action(command, keeps_line_markers ? Strings{"-E", "-w"} : Strings{"-E", "-w", "-P"});
}

Strings checking_syntax(const Strings &command) {
  return with_action(command, {"-fsyntax-only", "-Wno-error"});
}

Strings without_forced_headers(const Strings &command) {
  Strings result;
  for (size_t i = 0; i < command.size(); ++i)
    if (command[i] == "-include")
      ++i;
    else
      result.push_back(command[i]);
  return result;
}

} // namespace culprit::reducer
