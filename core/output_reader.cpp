// The reducer passes the output of every run through this reader, and a log may have millions of
// lines. Each regular expression is therefore guarded by a cheap test for a fixed string, and is
// compiled on first use.
#include "culprit/core/failure.hpp"

#include "culprit/core/pattern.hpp"
#include "output_lines.hpp"

#include <utility>

namespace culprit {
namespace {

using namespace output;

constexpr size_t max_frames = 32;
/// The machine verifier prints this before the name of the pass that ran last.
constexpr std::string_view banner = "# After ";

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
  if (stack_dumps_ > 1 || (!is_digit(line.front()) && line.front() != '#'))
    return false;
  std::string name;
  if (line.front() == '#') {
    static const Pattern frame(R"(^#\d+ 0x[0-9a-fA-F]+ +(?:in )?(.*))");
    if (!contains(line, " 0x") || (crash_ && crash_->frames.size() == max_frames) ||
        !matches(line, frame, &name))
      return false;
    Failure &crash = begin_crash("");
    if (name = frame_function(name); !name.empty())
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

bool OutputReader::read_crash(std::string_view line, std::string_view lead_in) {
  std::string_view rest = line;
  if (crash_ && (consume(rest, "In function: ") || consume(rest, "- function: "))) {
    if (crash_->function.empty())
      crash_->function = trim(rest);
  } else if (line.starts_with("*** Bad machine code: ") && line.ends_with(" ***")) {
    begin_crash(line.substr(4, line.size() - 8));
  } else if (line.starts_with("UNREACHABLE executed")) {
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
    else if (lead_in.empty() || lead_in == "warning" || lead_in == "note")
      return false;
    else if (contains(line, "Sanitizer") || contains(line, ": runtime error: "))
      found = sanitizer_report_in(line);
    if (!found)
      return read_fatal_error(line);
    // If only stack frames have been seen so far, they may belong to a sanitizer report whose first
    // line is missing.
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
  // The clang driver's message about a tool that it ran tells only how the tool ended, so it is not
  // used as the failure's message.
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

bool OutputReader::read_diagnostic(std::string_view line, std::string_view lead_in) {
  if (!error_ && !mismatch_)
    error_ = start_failure_in(line);
  if (lead_in.empty()) {
    // These two errors are printed without an `error: ` prefix.
    std::string_view rest = line.substr(std::min(line.find(": "), line.size()));
    if (!error_ && (rest.starts_with(": Unknown command line argument '") ||
                    rest.starts_with(": assembly parsed, but does not verify")))
      error_ = Failure{Kind::error, speaker(line.substr(0, line.size() - rest.size())),
                       std::string(line)};
    return false;
  }
  std::string_view place = line.substr(0, static_cast<size_t>(lead_in.data() - line.data()));
  quotes_source_ = place.size() > 2 && place.ends_with(": ") && is_digit(place[place.size() - 3]);
  if (lead_in != "error")
    return quotes_source_ || lead_in == "warning" || lead_in == "WARNING";
  std::optional<Failure> found = mismatch_in(line);
  if (found && !mismatch_)
    mismatch_ = found;
  return found || read_error(line) || quotes_source_;
}

void OutputReader::read_plain(std::string_view line) {
  // These lines introduce other output or belong to a listing, so none of them is an error message.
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
  // Skip the source line quoted below a diagnostic. FileCheck always quotes one, while other tools
  // may go straight on to their next message.
  if (std::exchange(quotes_source_, false) && (mismatch_ || !starts_message(line)))
    return;
  if (line.empty() || is_quoted_text(line))
    return;
  // A caret line shows that the line above was quoted source and not a real crash message, even if
  // the diagnostic itself is missing.
  bool began_crash = std::exchange(began_crash_, false);
  if (std::ranges::all_of(line, [](char c) { return c == '^' || c == '~' || c == ' '; })) {
    if (began_crash)
      crash_.reset();
    return;
  }
  bool had_crash = crash_.has_value();
  std::string_view lead_in = lead_in_of(line);
  if (!crash_ && line.starts_with(banner))
    guilty_pass_ = line.substr(banner.size());
  else if (read_stack(line) || read_crash(line, lead_in) || read_diagnostic(line, lead_in))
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
