#include "culprit/core/failure.hpp"

#include "culprit/core/pattern.hpp"

#include <array>
#include <utility>

namespace culprit {
namespace {

constexpr size_t max_frames = 32;

std::string symbol(std::string_view name) {
  consume(name, "@");
  if (name.size() > 1 && name.starts_with('"') && name.ends_with('"'))
    name = name.substr(1, name.size() - 2);
  return std::string(name);
}

/// The function of a stack frame, without its parameters; empty if it has no symbol, or only
/// belongs to the machinery of dying.
std::string frame_function(std::string_view frame) {
  static const Pattern machinery(
      R"(^(llvm::sys::|SignalHandler|CrashRecovery|llvm::report_fatal|llvm::llvm_unreachable|)"
      R"(__restore_rt|__pthread_kill|pthread_kill|__GI_|__assert|__sanitizer|__interceptor|)"
      R"((raise|gsignal|abort|_sigtramp)\b))");
  std::string name = replace_all(frame, "(anonymous namespace)::", "");
  name = trim(std::string_view(name).substr(0, name.find('(')));
  // A C function has no parameters, so its place follows its name directly.
  if (size_t space = name.rfind(' '); space != std::string::npos && !name.ends_with('>') &&
                                      name.find_first_of("/.", space) != std::string::npos)
    name.resize(space);
  bool is_place = name.starts_with("./") || name.starts_with('/');
  return is_place || matches(name, machinery) ? "" : name;
}

/// Whether the fatal error only says that a verifier has spoken.
bool blames_verifier(std::string_view message) {
  return contains(message, "Broken module found") || contains(message, "Broken function found");
}

} // namespace

std::string_view name_of(Kind kind) {
  constexpr std::array names{"crash",      "error",     "mismatch", "timeout",        "xpass",
                             "unresolved", "sanitizer", "build",    "infrastructure", "unknown"};
  return names.at(static_cast<size_t>(kind));
}

std::string tool_name(std::string_view path) {
  std::string_view name = path.substr(path.find_last_of("/\\") + 1);
  while (name.starts_with('"') || name.starts_with('\''))
    name.remove_prefix(1);
  while (name.ends_with('"') || name.ends_with('\''))
    name.remove_suffix(1);
  if (lower(name).ends_with(".exe"))
    name.remove_suffix(4);
  return lower(name) == "filecheck" ? "FileCheck" : std::string(name);
}

Failure &OutputReader::begin_crash(Kind kind, std::string_view message) {
  if (!crash_)
    crash_ = Failure{.kind = kind, .message = std::string(trim(message))};
  return *crash_;
}

bool OutputReader::read_stack(std::string_view line) {
  static const Pattern program(R"(^\d+\.\s+Program arguments: ("[^"]*"|\S+))");
  static const Pattern pass(R"(^\d+\.\s+Running pass ['"](.*?)['"] on (\w+)(?: ['"](.*)['"])?)");
  static const Pattern loop(R"( in function ['"](.*)['"])");
  static const Pattern frame(R"(^\s*#\d+ 0x[0-9a-fA-F]+ +(?:in )?(.*))");

  if (trim(line) == "Stack dump:") {
    ++stack_dumps_;
    begin_crash(Kind::crash, "");
    return true;
  }
  std::string name;
  std::string unit;
  std::string unit_name;
  if (stack_dumps_ > 1)
    return false;
  if (matches(line, program, &name)) {
    begin_crash(Kind::crash, "").tool = tool_name(name);
  } else if (matches(line, pass, &name, &unit, &unit_name)) {
    Failure &crash = begin_crash(Kind::crash, "");
    crash.pass = name;
    if (unit == "function" || matches(line, loop, &unit_name))
      crash.function = symbol(unit_name);
  } else if (matches(line, frame, &name)) {
    Failure &crash = begin_crash(Kind::crash, "");
    if (name = frame_function(name); !name.empty() && crash.frames.size() < max_frames)
      crash.frames.push_back(name);
  } else {
    return false;
  }
  return true;
}

bool OutputReader::read_crash(std::string_view line) {
  static const Pattern fatal(R"((?:LLVM ERROR:|error in backend:|LINK : LLVM error :) (.*))");
  static const Pattern glibc(R"(^(?:(\S+): )?(\S+):\d+: .*(Assertion [`'].*' failed\.))");
  static const Pattern other_libc(R"((Assertion failed: .*, file (.*), line \d+\.?))");
  static const Pattern unreachable(R"(^UNREACHABLE executed(?: at (.*):\d+)?!)");
  static const Pattern machine_verifier(R"(^\*\*\* (Bad machine code: .*?) \*\*\*)");
  static const Pattern sanitizer(
      R"((?:(?:ERROR|WARNING): (\w+Sanitizer: .*)|:\d+: (runtime error: .*)))");
  static const Pattern function(R"(^(?:In function: |- function: +)(\S+))");

  std::string message;
  std::string other;
  std::string file;
  if (crash_) {
    if (!crash_->function.empty() || !matches(line, function, &other))
      return false;
    crash_->function = other;
  } else if (matches(line, fatal, &message)) {
    begin_crash(Kind::crash,
                blames_verifier(message) && !complaint_.empty() ? complaint_ : message);
  } else if (matches(line, glibc, &other, &file, &message) ||
             matches(line, other_libc, &message, &file)) {
    Failure &crash = begin_crash(Kind::crash, message);
    crash.tool = tool_name(other);
    crash.file = file;
  } else if (matches(line, unreachable, &file)) {
    begin_crash(Kind::crash, previous_line_.empty() ? line : previous_line_).file = file;
  } else if (matches(line, machine_verifier, &message)) {
    begin_crash(Kind::crash, message);
  } else if (matches(line, sanitizer, &message, &other)) {
    begin_crash(Kind::sanitizer, message + other);
  } else {
    return false;
  }
  return true;
}

bool OutputReader::read_diagnostic(std::string_view line) {
  static const Pattern mismatch(
      R"(^.*?:(\d+):\d+: error: (([\w-]+)(?:\{LITERAL\})?: (?:expected string not found|)"
      R"(excluded string found|is not on the line after|is on the same line as).*))");
  static const Pattern implicit_mismatch(R"(^command line:\d+:\d+: error: (([\w-]+): .*))");
  static const Pattern empty_input(R"(^FileCheck error: ('.*' is empty\.))");
  static const Pattern located(R"(:\d+:\d+: (?:error|note|warning|remark): )");
  static const Pattern error(R"(^(?:([^\s:]+|[A-Za-z]:[^\s:]+): )?(?:.*: )?error: (.*))");
  static const Pattern function(R"((?:^|: )in function (\S+) .*\): | in function '([^']+)')");

  quotes_source_ = matches(line, located);
  Failure found{.kind = Kind::mismatch, .tool = "FileCheck"};
  if (matches(line, implicit_mismatch, &found.message, &found.directive) ||
      matches(line, mismatch, &found.check_line, &found.message, &found.directive) ||
      matches(line, empty_input, &found.message)) {
    if (!mismatch_)
      mismatch_ = found;
    return true;
  }
  std::string tool;
  std::string message;
  if (!matches(line, error, &tool, &message))
    return quotes_source_;
  if (error_)
    return true;
  error_ = Failure{.kind = Kind::error, .tool = tool_name(tool), .message = message};
  if (std::string quoted; matches(message, function, &error_->function, &quoted))
    error_->function += quoted;
  if (contains(message, "input module cannot be verified") ||
      contains(message, "input module is broken"))
    error_->message = complaint_.empty() ? message : complaint_;
  return true;
}

void OutputReader::feed(std::string_view line) {
  static const Pattern caret(R"(^\s*~*\^~*\s*$)");
  static const Pattern chatter(R"(^\s|warning: |WARNING: |\(ignoring \w+\)$|^[;#])");

  std::string_view text = trim(line);
  if (text == "<<<<<<" || in_input_dump_) {
    in_input_dump_ = text != ">>>>>>";
    return;
  }
  // A diagnostic need not quote its source, and then the next one follows at once.
  static const Pattern message_start(R"(^(\S+:\d+:\d+: (error|note|warning): |LLVM ERROR: ))");
  if (std::exchange(quotes_source_, false) && !matches(line, message_start))
    return;
  if (text.empty() || matches(line, caret))
    return;
  if (std::string_view pass = text; !crash_ && consume(pass, "# After "))
    guilty_pass_ = pass;
  bool understood = read_stack(line) || read_crash(line) || read_diagnostic(line);
  previous_line_ = understood ? "" : text;
  if (!understood && complaint_.empty() && !matches(line, chatter))
    complaint_ = text;
}

std::optional<Failure> OutputReader::failure() const {
  if (!crash_)
    return error_ ? error_ : mismatch_;
  Failure crash = *crash_;
  if (crash.message.starts_with("Bad machine code") && !guilty_pass_.empty())
    crash.pass = guilty_pass_;
  return crash;
}

std::optional<Failure> read_failure(std::string_view output) {
  OutputReader reader;
  for (std::string_view line : lines_of(output))
    reader.feed(line);
  return reader.failure();
}

} // namespace culprit
