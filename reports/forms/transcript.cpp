// The output of one lit test, in any of lit's dialects.
//
// lit stops at the first RUN line that fails, so only the last one shown counts. The internal shell
// shows each command's output and status apart; an external shell mixes a pipeline's output.
#include "reports/forms/command.hpp"
#include "reports/forms/forms.hpp"

#include "culprit/core/pattern.hpp"
#include "culprit/core/sieve.hpp"

namespace culprit::reports {
namespace {

/// One command under the internal shell, or one RUN line under an external shell.
struct Stretch {
  Commands commands;
  OutputReader errors;
  OutputReader output;
  std::optional<Failure> ending; ///< by the shell's notice
  std::optional<Failure> build;  ///< a line that only a build prints
  std::string first_error_line;
  bool is_command = false;
  bool in_stdout = false;

  void feed(std::string_view text) {
    (in_stdout ? output : errors).feed(text);
    if (is_command && !in_stdout && first_error_line.empty())
      first_error_line = text;
    if (!is_command && !ending)
      ending = failure_of_notice(text);
  }

  /// What the output shows, but for what `not` asks for.
  std::optional<Failure> shown() const {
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
};

class Transcript : public Block {
public:
  Transcript(ReportedFailure test, bool introduced)
      : test_(std::move(test)), introduced_(introduced), is_lit_(introduced) {}

  void read(const Line &line) override {
    std::string_view text = head_of(line.text);
    is_excerpt_ = is_excerpt_ || text == "...";
    // Half a message is a wrong one, and lit never ends its output without a line break.
    if ((is_lit_ && !line.whole) || text == "..." || text.starts_with("```"))
      return;
    if (text == "--") {
      in_script_ = in_script_ && ++rules_ < 2;
      ended_ = true;
      return;
    }
    if (read_heading(text) || read_run_line(text) || read_internal_shell(text)) {
      is_lit_ = true;
      if (test_.test.empty())
        note_test_paths(text);
    } else if (in_script_) {
      stretch_.commands.add(text);
    } else if (text.starts_with("+ ")) {
      stretch_.commands.add(is_lit_ ? text.substr(2) : "");
    } else if (is_lit_ || !text.starts_with('+')) {
      read_output(text);
    }
  }

  void close(Reading &reading, bool complete) override {
    reading.report.windows = reading.report.windows || on_windows_ || stretch_.commands.on_windows;
    is_lit_ = is_lit_ || (complete && ended_);
    std::optional<Failure> found = failure(complete);
    bool is_named = !test_.test.empty();
    if (!is_named && paths_.size() == 1 && (found || introduced_))
      test_ = {"LLVM", *paths_.begin(), false, "", test_.failure};
    if (test_.failure.kind == Kind::unknown || (found && found->kind == test_.failure.kind))
      test_.failure = found.value_or(Failure{});

    if (is_named)
      reading.findings.add(std::move(test_));
    else if (!test_.test.empty() || (introduced_ && reading.report.premerge))
      reading.findings.add_inferred(std::move(test_));
    else if (introduced_ ? !passed_ : found && is_lit_)
      reading.findings.add_headless(test_.failure);
    else if (found && !passed_)
      reading.findings.add_loose(*found);
  }

private:
  bool read_heading(std::string_view text) {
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

  bool read_run_line(std::string_view text) {
    static const Pattern marker(
        R"(^(?:# RUN: at line \d+|\$ ":" "RUN: at line \d+"|\+ : 'RUN: at line \d+'|)"
        R"(RUN: at line \d+(?:: (.*))?|(.*) +# RUN: at line \d+)$)");
    std::string before;
    std::string after;
    if (in_script_ || !contains(text, "RUN: at line ") || text.starts_with("# |") ||
        !matches(text, marker, &after, &before))
      return false;
    begin_stretch();
    stretch_.commands.add(before + after);
    first_.reset();
    from_start_ = true;
    echoes_command_ = text.starts_with("# RUN");
    return true;
  }

  bool read_internal_shell(std::string_view text) {
    bool echoed = std::exchange(echoes_command_, false);
    if (!starts_with_any(text, "#", "$", "error: "))
      return echoed;
    if (consume(text, "# executed command: ") || (text.starts_with("$ \"") && consume(text, "$"))) {
      begin_stretch();
      stretch_.is_command = true;
      stretch_.commands.add(text);
    } else if (consume(text, "# |")) {
      if (!is_lit_) // what came before is the rest of a cut line
        begin_stretch();
      stretch_.feed(trim(text));
    } else if (text.starts_with("# .---") || text.starts_with("# command ") ||
               text.starts_with("# redirected output")) {
      stretch_.in_stdout = !contains(text, "command stderr");
    } else if (consume(text, "# error: command ") || consume(text, "error: command ")) {
      read_status(text);
    } else {
      return echoed || text.starts_with("# `---") || text.starts_with("# note: command had");
    }
    return true;
  }

  void read_status(std::string_view text) {
    is_lit_ = true;
    if (text.starts_with("reached timeout: True")) {
      if (!std::exchange(has_slow_tool_, true))
        first_ = Failure{.tool = own_tool()};
      timed_out_ = true;
    }
    if (first_ || !consume(text, "failed with exit status: "))
      return;
    std::optional<Failure> status = failure_of_status(text);
    first_ = stretch_.shown();
    if (status && !(first_ && is_crash(*first_)))
      first_ = status;
    // As a local run words a failure that has no diagnostic.
    if (!first_ && !stretch_.first_error_line.empty() && !stretch_.commands.expects_error)
      first_ = Failure{.kind = Kind::error, .message = stretch_.first_error_line};
    first_ = attributed(first_.value_or(Failure{}));
    first_->signal = status ? status->signal : 0;
  }

  void read_output(std::string_view text) {
    static const Pattern unresolved(R"(^(?:Test has (?:no|unterminated) |Exception during |)"
                                    R"(Traceback \(most recent|Substitution's definition))");
    if (introduced_ && !has_heading_ && !unresolved_ && matches(text, unresolved))
      unresolved_ = Failure{.kind = Kind::unresolved,
                            .message = std::string(text.ends_with(':') ? "" : text)};
    if (!is_lit_ && !stretch_.build)
      if (std::optional<std::string> message = build_only_error_in(text))
        stretch_.build = {.kind = Kind::build, .message = *message};
    ended_ = false;
    stretch_.feed(text);
  }

  void begin_stretch() {
    on_windows_ = on_windows_ || stretch_.commands.on_windows;
    stretch_ = {};
    ended_ = false;
  }

  /// Where its name is lost, a test of LLVM's own suite is still the one file that it reads.
  void note_test_paths(std::string_view text) {
    static const Pattern path(R"([/\\]llvm[/\\]test[/\\]([^\s'":]+\.(?:ll|mir))(?:$|[\s'":]))");
    re2::StringPiece rest = piece(text);
    for (std::string name; paths_.size() < 2 && RE2::FindAndConsume(&rest, path, &name);) {
      std::ranges::replace(name, '\\', '/');
      if (!contains(name, "Output/") && !contains(name, "Inputs/") && !contains(name, "../"))
        paths_.insert(name);
    }
  }

  std::string own_tool() const {
    const std::set<std::string> &tools = stretch_.commands.tools;
    return stretch_.is_command && tools.size() == 1 ? *tools.begin() : "";
  }

  /// Names the tool, and leaves out what depends on lines that are lost.
  Failure attributed(Failure failure) const {
    if (std::optional<Failure> machine = infrastructure_failure_in(failure.message))
      return *machine;
    if (stretch_.is_command)
      failure.tool = own_tool();
    else if (failure.tool.empty() && from_start_)
      failure.tool = stretch_.commands.only_tool();
    if (!from_start_ && failure.message.starts_with("UNREACHABLE executed"))
      failure.message.clear();
    // With the start of a RUN line lost, anything short of a crash may only follow from one.
    if (!from_start_ &&
        (is_lit_ ? !is_crash(failure) : is_excerpt_ && failure.kind == Kind::mismatch))
      return {};
    return without_doubtful_facts(std::move(failure));
  }

  std::optional<Failure> failure(bool complete) const {
    if (passed_)
      return Failure{.kind = Kind::xpass};
    if (timed_out_)
      return Failure{.kind = Kind::timeout,
                     .tool = has_slow_tool_ && first_ && from_start_ ? first_->tool : ""};
    if (unresolved_ && !has_heading_)
      return unresolved_;
    if (first_)
      return first_;
    // A command whose output is followed by no status has passed, unless the status is cut off.
    std::optional<Failure> found = stretch_.is_command && ended_ ? std::nullopt : stretch_.shown();
    if (stretch_.build && !is_lit_ && (!found || found->kind == Kind::error))
      return stretch_.build;
    if (exit_ && !(found && is_crash(*found)) && (complete || ended_))
      found = exit_;
    return found ? std::optional(attributed(*found)) : std::nullopt;
  }

  ReportedFailure test_;
  bool introduced_; ///< by a banner or the like, so it is certainly a test's
  bool is_lit_;
  Stretch stretch_;
  std::optional<Failure> first_; ///< of the first command that failed on this RUN line
  std::optional<Failure> exit_;  ///< by the test's exit code, which is the last failing command's
  std::optional<Failure> unresolved_;
  std::set<std::string> paths_;
  int rules_ = 0; ///< `--` lines since `Script:`
  bool has_heading_ = false;
  bool from_start_ = false; ///< nothing of this RUN line's output is lost before here
  bool is_excerpt_ = false; ///< Buildbot has marked a cut
  bool in_script_ = false;
  bool echoes_command_ = false; ///< the next line is the RUN line's text
  bool ended_ = false;          ///< the last line was the `--` that ends output
  bool passed_ = false;
  bool timed_out_ = false;
  bool has_slow_tool_ = false;
  bool on_windows_ = false;
};

} // namespace

std::unique_ptr<Block> test_block(ReportedFailure test) {
  return std::make_unique<Transcript>(std::move(test), true);
}

std::unique_ptr<Block> loose_block() {
  return std::make_unique<Transcript>(ReportedFailure{}, false);
}

void read_test_output(ReportedFailure test, std::string_view output, bool complete,
                      Reading &reading) {
  Transcript transcript(std::move(test), true);
  StagePtr lines = split_lines([&](const Line &line) { transcript.read(line); });
  lines->write(output);
  lines->write(complete ? "\n" : "");
  lines->finish();
  transcript.close(reading, complete);
}

} // namespace culprit::reports
