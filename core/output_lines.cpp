#include "output_lines.hpp"

#include "culprit/core/pattern.hpp"
#include "culprit/core/sieve.hpp"

#include <array>

namespace culprit::output {

std::string symbol(std::string_view name) {
  if (!consume(name, "@"))
    // Mailing list archives rewrite "@" as " at ".
    consume(name, " at ");
  if (name.size() > 1 && name.starts_with('"') && name.ends_with('"'))
    name = name.substr(1, name.size() - 2);
  return std::string(name);
}

std::string frame_function(std::string_view frame) {
  static const Pattern machinery(
      R"(^(llvm::sys::|SignalHandler|CrashRecovery|llvm::report_fatal|llvm::llvm_unreachable|)"
      R"(__restore_rt|__pthread_kill|pthread_kill|__GI_|__assert|__sanitizer|__interceptor|)"
      R"((raise|gsignal|abort|_sigtramp)\b))");
  std::string name = replace_all(frame, "(anonymous namespace)::", "");
  name = trim(std::string_view(name).substr(0, name.find('(')));
  // A C function is printed without a parameter list, so its source location directly follows its
  // name. Remove the location.
  if (size_t space = name.rfind(' '); space != std::string::npos && !name.ends_with('>') &&
                                      name.find_first_of("/.", space) != std::string::npos)
    name.resize(space);
  bool is_place = name.starts_with("./") || name.starts_with('/');
  return is_place || matches(name, machinery) ? "" : name;
}

std::string speaker(std::string_view word) {
  static const Pattern program(R"(^[A-Za-z][\w+-]*(?:\.(?:lld|bfd|gold))?$)");
  std::string name = tool_name(word);
  return !name.empty() && matches(name, program) ? name : "";
}

bool is_quoted_text(std::string_view line) {
  if (line.starts_with(';') || line.starts_with("//") || line.starts_with("# CHECK"))
    return true;
  std::string_view rest(std::ranges::find_if_not(line, is_digit), line.end());
  return (is_digit(line.front()) && (rest.starts_with(": ") || rest.starts_with(" | "))) ||
         line.ends_with("error: no match found") || line.ends_with("error: match on wrong line") ||
         line.ends_with("error: no match expected");
}

bool is_value(std::string_view line) {
  if (line.front() < 'a' || line.front() > 'z')
    return has(std::string_view("%@<["), line.front()) || line.starts_with("#dbg") ||
           (line.starts_with('!') && line.size() > 1 && is_digit(line[1]));
  return starts_with_any(line, "ret ", "ptr ", "void ", "float ", "double ", "in function ") ||
         line == "unreachable" || (line.size() > 1 && line[0] == 'i' && is_digit(line[1])) ||
         contains(line, "%") || contains(line, " @");
}

std::string_view lead_in_of(std::string_view line) {
  constexpr std::array<std::string_view, 9> lead_ins{
      "error", "warning", "note", "remark", "ERROR", "WARNING", "backend", "error ", "SUMMARY"};
  for (size_t at = 0; (at = line.find(": ", at)) != std::string_view::npos; at += 2)
    for (std::string_view word : lead_ins)
      if (at > 0 && line[at - 1] == word.back() && line.substr(0, at).ends_with(word))
        return line.substr(at - word.size(), word.size());
  return {};
}

bool starts_message(std::string_view line) {
  static const Pattern place(R"(^\S+:\d+:\d+: (?:fatal error|error|note|warning|remark): )");
  return line.starts_with("LLVM ERROR: ") || line.starts_with("error: ") ||
         line.starts_with("PLEASE ") || (!lead_in_of(line).empty() && matches(line, place));
}

bool blames_verifier(std::string_view message) {
  return contains(message, "Broken module found") || contains(message, "Broken function found") ||
         contains(message, "input module cannot be verified") ||
         contains(message, "input module is broken");
}

std::optional<Failure> assertion_in(std::string_view line) {
  static const Pattern glibc(R"(^(?:(\S+): )?(\S+):\d+: .*?(Assertion [`'].*' failed\.))");
  static const Pattern other_libc(R"((Assertion failed: .*, file (.*), line \d+\.?))");
  Failure found{.kind = Kind::crash};
  if (!matches(line, glibc, &found.tool, &found.file, &found.message) &&
      !matches(line, other_libc, &found.message, &found.file))
    return std::nullopt;
  found.tool = speaker(found.tool);
  return found;
}

std::optional<Failure> sanitizer_report_in(std::string_view line) {
  static const Pattern start(
      R"((?:(?:ERROR|WARNING): (\w+Sanitizer: .*)|:\d+: (runtime error: .*)|^SUMMARY: \w+Sanitizer))");
  std::string message;
  std::string undefined;
  if (!matches(line, start, &message, &undefined))
    return std::nullopt;
  // With `log_exe_name=1`, the name of the program comes before the process id.
  static const Pattern program(R"(^==([^=\s]+)==\d+==)");
  std::string tool;
  matches(line, program, &tool);
  return Failure{Kind::sanitizer, speaker(tool), message + undefined};
}

std::optional<Failure> start_failure_in(std::string_view line) {
  static const Pattern loader(
      R"(^(\S+): (?:error while loading shared libraries|symbol lookup error|)"
      R"(relocation error|\S+: version .* not found))");
  static const Pattern shell(
      R"(^\S+: line \d+: (\S+): (?:command not found|No such file or directory|)"
      R"(Permission denied|cannot execute|Text file busy))");
  // These are the loaders of macOS, AIX, FreeBSD, Solaris and musl.
  static const Pattern other_loader(
      R"(^(?:dyld(?:\[\d+\])?: (?:Library not loaded|Symbol not found)|exec\(\): 0509-036 |)"
      R"(ld-elf\.so\.1: |ld\.so\.1: \S+: fatal: |Error loading shared library ))");
  auto may_be_cause = [](std::string_view clause) {
    return starts_with_any(clause, "error while", "symbol lookup", "relocation", "version ",
                           "line ");
  };
  if (!starts_with_any(line, "dyld", "exec()", "ld-elf", "ld.so", "Error loading") &&
      !any_clause(line, may_be_cause))
    return std::nullopt;
  std::string tool;
  if (!matches(line, loader, &tool) && !matches(line, shell, &tool) && !matches(line, other_loader))
    return std::nullopt;
  return Failure{Kind::error, speaker(tool), std::string(line)};
}

std::optional<Failure> mismatch_in(std::string_view line) {
  auto is_complaint = [](std::string_view clause) {
    return starts_with_any(clause, "expected string", "excluded string", "is not on", "is on the");
  };
  if (!line.starts_with("FileCheck") && !any_clause(line, is_complaint))
    return std::nullopt;
  static const Pattern mismatch(
      R"(^(?:.*?:(\d+):\d+: |\S*: |: )?error: (([\w-]+)(?:\{LITERAL\})?: (?:expected string not )"
      R"(found|excluded string found|is not on the line after|is on the same line as).*))");
  static const Pattern empty_input(R"(^FileCheck error: ('.*' is empty\.))");
  Failure found{.kind = Kind::mismatch, .tool = "FileCheck"};
  std::string number;
  if (!matches(line, mismatch, &number, &found.message, &found.directive) &&
      !matches(line, empty_input, &found.message))
    return std::nullopt;
  // `--implicit-check-not` has its pattern on the command line, and not in the test.
  if (!number.empty() && number.size() < 10 && !line.starts_with("command line:"))
    found.check_line = std::stoul(number);
  return found;
}

} // namespace culprit::output
