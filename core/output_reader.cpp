// The reducer reads every run's output through this, and a log may have millions of lines. So each
// pattern stands behind a test for a fixed string, and is compiled only when first needed.
#include "culprit/core/failure.hpp"

#include "culprit/core/pattern.hpp"

#include <utility>

namespace culprit {
namespace {

constexpr size_t max_frames = 32;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string symbol(std::string_view name) {
  if (!consume(name, "@"))
    consume(name, " at "); // as a mail archive spells it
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

/// The tool in `llc: ` or `C:\bin\llc.exe: `; empty if the word is an input's name or a place.
std::string speaker(std::string_view word) {
  static const Pattern program(R"(^[A-Za-z][\w+-]*(?:\.(?:lld|bfd|gold))?$)");
  std::string name = tool_name(word);
  return !name.empty() && matches(name, program) ? name : "";
}

/// Whether the line is a test's comment, or is from FileCheck's dump or a compiler's listing. These
/// may spell out any message.
bool is_quoted_text(std::string_view line) {
  if (line.starts_with(';') || line.starts_with("//") || line.starts_with("# CHECK"))
    return true;
  std::string_view rest = line.substr(std::min(line.find_first_not_of("0123456789"), line.size()));
  return (is_digit(line.front()) && (rest.starts_with(": ") || rest.starts_with(" | "))) ||
         line.ends_with("error: no match found") || line.ends_with("error: match on wrong line") ||
         line.ends_with("error: no match expected");
}

bool starts_message(std::string_view line) {
  static const Pattern place(R"(^\S+:\d+:\d+: (?:fatal error|error|note|warning|remark): )");
  return line.starts_with("LLVM ERROR: ") || line.starts_with("error: ") ||
         line.starts_with("PLEASE ") || (contains(line, ": ") && matches(line, place));
}

/// Whether the line is a value, such as the IR verifier prints under a complaint.
bool is_value(std::string_view line) {
  static const Pattern value(R"(^(?:[%@<\[]|!\d|#dbg|(?:ret|i\d+|ptr|void|float|double) |)"
                             R"(unreachable$|in function |[a-z].*[ (][%@][\w."]))");
  return !(line.front() >= 'A' && line.front() <= 'Z') && matches(line, value);
}

/// Whether the message only says that the IR verifier has spoken.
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
  return Failure{.kind = Kind::sanitizer, .message = message + undefined};
}

std::optional<Failure> mismatch_in(std::string_view line) {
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

} // namespace

Failure &OutputReader::begin_crash(std::string_view message) {
  if (!crash_)
    crash_ = Failure{.kind = Kind::crash, .message = std::string(trim(message))};
  return *crash_;
}

bool OutputReader::read_stack(std::string_view line) {
  if (line == "Stack dump:" || line.starts_with("PLEASE submit a bug report") ||
      line.starts_with("Stack dump without symbol") || line.starts_with("Exception Code: 0x")) {
    stack_dumps_ += line == "Stack dump:" ? 1 : 0;
    begin_crash("");
    return true;
  }
  if (stack_dumps_ > 1 || !(is_digit(line.front()) || line.front() == '#'))
    return false;
  std::string name;
  if (line.front() == '#') {
    static const Pattern frame(R"(^#\d+ 0x[0-9a-fA-F]+ +(?:in )?(.*))");
    if (!contains(line, " 0x") || !matches(line, frame, &name))
      return false;
    Failure &crash = begin_crash("");
    if (crash.frames.size() < max_frames && !(name = frame_function(name)).empty())
      crash.frames.push_back(name);
  } else if (contains(line, "Program arguments: ")) {
    static const Pattern program(R"(^\d+\.\s+Program arguments: ("[^"]*"|\S+))");
    if (!matches(line, program, &name))
      return false;
    begin_crash("").tool = tool_name(name);
  } else {
    return contains(line, "Running pass ") && read_pass(line);
  }
  return true;
}

bool OutputReader::read_pass(std::string_view line) {
  static const Pattern pass(R"(^\d+\.\s+Running pass ['"](.*?)['"] on (\w+)(?: ['"](.*)['"])?)");
  std::string name;
  std::string unit;
  std::string unit_name;
  if (!matches(line, pass, &name, &unit, &unit_name))
    return false;
  Failure &crash = begin_crash("");
  crash.pass = name;
  if (unit == "function") {
    crash.function = symbol(unit_name);
  } else if (contains(line, " in function ")) {
    static const Pattern loop(R"( in function ['"](.*)['"])");
    if (matches(line, loop, &unit_name))
      crash.function = symbol(unit_name);
  }
  return true;
}

bool OutputReader::read_fatal_error(std::string_view line) {
  for (std::string_view lead : {"LLVM ERROR: ", "error in backend: ", "LLVM error : "}) {
    size_t at = line.find(lead);
    if (at == std::string_view::npos)
      continue;
    std::string_view message = line.substr(at + lead.size());
    // The machine verifier's count of errors says nothing of what they were.
    if (message.ends_with(" machine code errors."))
      message = "";
    begin_crash(blames_verifier(message) ? complaint_ : message);
    return true;
  }
  return false;
}

bool OutputReader::read_crash(std::string_view line) {
  std::string_view rest = line;
  if (crash_ && (consume(rest, "In function: ") || consume(rest, "- function: "))) {
    if (crash_->function.empty())
      crash_->function = trim(rest);
  } else if (consume(rest, "*** Bad machine code: ") && rest.ends_with(" ***")) {
    begin_crash(line.substr(4, line.size() - 8));
  } else if (contains(line, "UNREACHABLE executed")) {
    static const Pattern unreachable(R"(^UNREACHABLE executed(?: at (.*):\d+)?!)");
    std::string file;
    if (crash_ || !matches(line, unreachable, &file))
      return false;
    begin_crash(previous_line_.empty() ? line : previous_line_).file = file;
  } else if (line.starts_with("terminate called ")) {
    begin_crash(line);
  } else {
    std::optional<Failure> found;
    if (contains(line, "Assertion "))
      found = assertion_in(line);
    else if (contains(line, "Sanitizer") || contains(line, ": runtime error: "))
      found = sanitizer_report_in(line);
    if (!found)
      return read_fatal_error(line);
    // Frames alone may be a sanitizer's, whose first line is lost.
    if (!crash_)
      crash_ = found;
    else if (found->kind == Kind::sanitizer && crash_->message.empty() && stack_dumps_ == 0)
      crash_->kind = Kind::sanitizer;
  }
  return true;
}

bool OutputReader::read_error(std::string_view line) {
  static const Pattern error(R"(^(?:((?:[A-Za-z]:)?[^\s:]+): )?(?:.*: )?(?:fatal )?error: (.*))");
  static const Pattern function(R"((?:^|: )in function (\S+) .*\): | in function '([^']+)')");
  // The driver's account of a tool that it ran says no more than how that ended.
  if (contains(line, "command failed due to signal"))
    return true;
  if (contains(line, "frontend command failed") ||
      (contains(line, "unable to execute command: ") && !contains(line, ": Executable ") &&
       !contains(line, ": Killed"))) {
    begin_crash("");
    return true;
  }
  std::string tool;
  std::string message;
  if (error_ || !matches(line, error, &tool, &message))
    return error_.has_value();
  error_ = Failure{.kind = Kind::error};
  if (contains(message, " command failed with exit code"))
    return true;
  error_->tool = speaker(tool);
  error_->message = blames_verifier(message) ? complaint_ : message;
  if (std::string quoted; matches(message, function, &error_->function, &quoted))
    error_->function += quoted;
  return true;
}

bool OutputReader::read_diagnostic(std::string_view line) {
  auto has_place = [&](std::string_view severity) {
    size_t at = line.find(severity);
    return at != std::string_view::npos && at > 0 && is_digit(line[at - 1]);
  };
  quotes_source_ = has_place(": error: ") || has_place(": note: ") || has_place(": warning: ") ||
                   has_place(": remark: ");
  if (contains(line, "error: ")) {
    std::optional<Failure> found = mismatch_in(line);
    if (found && !mismatch_)
      mismatch_ = found;
    return found || read_error(line) || quotes_source_;
  }
  if (!error_ && (contains(line, ": Unknown command line argument '") ||
                  contains(line, ": assembly parsed, but does not verify")))
    error_ = Failure{Kind::error, speaker(line.substr(0, line.find(": "))), std::string(line)};
  return quotes_source_ || contains(line, "warning: ") || contains(line, "WARNING: ");
}

void OutputReader::read_plain(std::string_view line) {
  // These introduce output, or belong to a listing.
  if (line.ends_with(':') || line.ends_with('{') || line == "}" || line.starts_with("$ ")) {
    complaint_.clear();
    previous_line_.clear();
    after_value_ = false;
    return;
  }
  bool continues = std::exchange(after_value_, is_value(line)) && !complaint_.empty();
  if (!after_value_ && !continues)
    complaint_ = line;
  previous_line_ = line;
}

void OutputReader::feed(std::string_view line) {
  line = trim(line);
  if (line == "<<<<<<" || line == ">>>>>>" || in_input_dump_) {
    in_input_dump_ = line != ">>>>>>";
    return;
  }
  // FileCheck always quotes a line under a diagnostic. Other tools may go on to the next message.
  if (std::exchange(quotes_source_, false) && (mismatch_ || !starts_message(line)))
    return;
  if (line.empty() || is_quoted_text(line))
    return;
  // A caret shows that the line above it was quoted, even if the diagnostic is lost.
  bool began_crash = std::exchange(began_crash_, false);
  if (line.find_first_not_of("^~ ") == std::string_view::npos) {
    if (began_crash)
      crash_.reset();
    return;
  }
  bool had_crash = crash_.has_value();
  if (std::string_view pass = line; !crash_ && consume(pass, "# After "))
    guilty_pass_ = pass;
  else if (read_stack(line) || read_crash(line) || read_diagnostic(line))
    previous_line_.clear();
  else if (!crash_)
    read_plain(line);
  began_crash_ = crash_ && !had_crash;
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
