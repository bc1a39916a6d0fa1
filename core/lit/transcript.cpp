// lit stops at the first RUN line that fails, so only the last one shown counts. The internal shell
// shows each command's output and status apart; an external shell mixes a pipeline's output.
#include "culprit/core/transcript.hpp"

#include "culprit/core/machine_fault.hpp"
#include "culprit/core/pattern.hpp"
#include "culprit/core/sieve.hpp"

#include <utility>

namespace culprit::lit {

void Transcript::Section::feed(std::string_view text) {
  (in_stdout ? output : errors).feed(text);
  if (is_command && !in_stdout && first_error_line.empty())
    first_error_line = text;
  if (!is_command && !ending)
    ending = failure_of_notice(text);
}

/// Returns the failure that the section's output shows, ignoring an error or crash that `not` or
/// `not --crash` expects.
std::optional<Failure> Transcript::Section::shown() const {
  std::optional<Failure> found = errors.failure();
  if (std::optional<Failure> merged = output.failure(); !found && merged && is_crash(*merged))
    found = merged;
  if (ending && !(found && is_crash(*found)))
    found = ending;
  if (!found)
    return found;
  bool expected = is_crash(*found) ? commands.expects_crash
                                   : found->kind == Kind::error && commands.expects_error;
  return expected ? errors.mismatch() : found;
}

bool Transcript::read(std::string_view text, bool whole) {
  is_excerpt_ = is_excerpt_ || text == "...";
  // Skip a truncated line, because part of a message would be taken for a different message. lit
  // always ends its output with a line break.
  if ((is_lit_ && !whole) || text == "..." || text.starts_with("```"))
    return false;
  if (text == "--") {
    in_script_ = in_script_ && ++rules_ < 2;
    ended_ = true;
    return false;
  }
  if (read_heading(text) || read_run_line(text) || read_internal_shell(text))
    return is_lit_ = true;
  if (in_script_)
    section_.commands.add(text);
  else if (text.starts_with("+ "))
    section_.commands.add(is_lit_ ? text.substr(2) : "");
  else if (is_lit_ || !text.starts_with('+'))
    read_output(text);
  return false;
}

std::optional<Failure> Transcript::finish(bool complete) {
  is_lit_ = is_lit_ || (complete && ended_);
  return failure(complete);
}

bool Transcript::read_heading(std::string_view text) {
  if (text == "Script:" || text == "Script(shard):") {
    in_script_ = has_heading_ = from_start_ = true;
    rules_ = 0;
  } else if (text.starts_with("Exit Code: ")) {
    text = trim(text.substr(text.find(':') + 1));
    in_script_ = false;
    has_heading_ = from_start_ = true;
    passed_ = text == "0";
    exit_ = failure_of_status(text);
  } else if (text.starts_with("Timeout: Reached timeout") ||
             text.starts_with("Reached timeout of ")) {
    timed_out_ = true;
  } else if (text.starts_with("Command Output (")) {
    in_script_ = false;
  } else if (text != "]]></failure>") {
    return false;
  }
  return true;
}

bool Transcript::read_run_line(std::string_view text) {
  static const Pattern marker(
      R"(^(?:# RUN: at line \d+|\$ ":" "RUN: at line \d+"|\+ : 'RUN: at line \d+'|)"
      R"(RUN: at line \d+(?:: (.*))?|(.*) +# RUN: at line \d+)$)");
  std::string before;
  std::string after;
  if (in_script_ || !contains(text, "RUN: at line ") || text.starts_with("# |") ||
      !matches(text, marker, &after, &before))
    return false;
  begin_section();
  section_.commands.add(before + after);
  first_.reset();
  from_start_ = true;
  static const Pattern number(R"(RUN: at line (\d{1,9}))");
  matches(text, number, &run_line_);
  echoes_command_ = text.starts_with("# RUN");
  return true;
}

bool Transcript::read_internal_shell(std::string_view text) {
  bool echoed = std::exchange(echoes_command_, false);
  if (!starts_with_any(text, "#", "$", "error: "))
    return echoed;
  if (consume(text, "# executed command: ") || (text.starts_with("$ \"") && consume(text, "$"))) {
    begin_section();
    section_.is_command = true;
    section_.commands.add(text);
  } else if (consume(text, "# |")) {
    // The output before this line was the remainder of a truncated line.
    if (!is_lit_)
      begin_section();
    section_.feed(trim(text));
  } else if (text.starts_with("# .---") || text.starts_with("# command ") ||
             text.starts_with("# redirected output")) {
    section_.in_stdout = !contains(text, "command stderr");
  } else if (consume(text, "# error: command ") || consume(text, "error: command ")) {
    read_status(text);
  } else {
    return echoed || text.starts_with("# `---") || text.starts_with("# note: command had");
  }
  return true;
}

void Transcript::read_status(std::string_view text) {
  is_lit_ = true;
  if (text.starts_with("reached timeout: True")) {
    if (!std::exchange(has_slow_tool_, true))
      first_ = Failure{.tool = own_tool()};
    timed_out_ = true;
  }
  if (first_ || !consume(text, "failed with exit status: "))
    return;
  std::optional<Failure> status = failure_of_status(text);
  first_ = section_.shown();
  if (status && !(first_ && is_crash(*first_)))
    first_ = status;
  // Without a diagnostic, use the first line of standard error as the message, as a local run does.
  if (!first_ && !section_.first_error_line.empty() && !section_.commands.expects_error)
    first_ = Failure{.kind = Kind::error, .message = section_.first_error_line};
  first_ = attributed(first_.value_or(Failure{}));
  first_->signal = status ? status->signal : 0;
}

void Transcript::read_output(std::string_view text) {
  static const Pattern unresolved(R"(^(?:Test has (?:no|unterminated) |Exception during |)"
                                  R"(Traceback \(most recent|Substitution's definition))");
  if (introduced_ && !has_heading_ && !unresolved_ && matches(text, unresolved))
    unresolved_ =
        Failure{.kind = Kind::unresolved, .message = std::string(text.ends_with(':') ? "" : text)};
  if (!is_lit_ && !section_.build)
    if (std::optional<std::string> message = build_only_error_in(text))
      section_.build = {.kind = Kind::build, .message = *message};
  ended_ = false;
  section_.feed(text);
}

void Transcript::begin_section() {
  on_windows_ = on_windows_ || section_.commands.on_windows;
  section_ = {};
  ended_ = false;
}

std::string Transcript::own_tool() const {
  const std::set<std::string> &tools = section_.commands.tools;
  return section_.is_command && tools.size() == 1 ? *tools.begin() : "";
}

/// Fills in the failing tool, and drops the facts that cannot be trusted when the start of the
/// output is missing.
Failure Transcript::attributed(Failure failure) const {
  if (std::optional<Failure> machine = infrastructure_failure_in(failure.message))
    return *machine;
  if (section_.is_command)
    failure.tool = own_tool();
  else if (failure.tool.empty() && from_start_)
    failure.tool = section_.commands.only_tool();
  if (!from_start_ && failure.message.starts_with("UNREACHABLE executed"))
    failure.message.clear();
  // If the start of the RUN line's output is missing, a failure other than a crash may be only the
  // consequence of a crash that is no longer shown.
  if (!from_start_ &&
      (is_lit_ ? !is_crash(failure) : is_excerpt_ && failure.kind == Kind::mismatch))
    return {};
  return without_doubtful_facts(std::move(failure));
}

std::optional<Failure> Transcript::failure(bool complete) const {
  if (passed_)
    return Failure{.kind = Kind::xpass};
  if (timed_out_)
    return Failure{.kind = Kind::timeout,
                   .tool = has_slow_tool_ && first_ && from_start_ ? first_->tool : ""};
  if (unresolved_ && !has_heading_)
    return unresolved_;
  if (first_)
    return first_;
  // lit prints no exit status after a command that passed. A missing status means a pass unless the
  // output was truncated there.
  std::optional<Failure> found = section_.is_command && ended_ ? std::nullopt : section_.shown();
  if (section_.build && !is_lit_ && (!found || found->kind == Kind::error))
    return section_.build;
  if (exit_ && !(found && is_crash(*found)) && (complete || ended_))
    found = exit_;
  return found ? std::optional(attributed(*found)) : std::nullopt;
}

FailedRun read_transcript(std::string_view output) {
  Transcript transcript(true);
  for (std::string_view line : lines_of(output))
    if (!trim(line).empty())
      transcript.read(head_of(trim(line)), true);
  return {transcript.finish(true).value_or(Failure{}), transcript.run_line()};
}

} // namespace culprit::lit
