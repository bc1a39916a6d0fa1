// The log of a build with Ninja, Make or CMake.
#include "culprit/core/commands.hpp"
#include "reports/forms/forms.hpp"
#include "reports/names.hpp"

#include "culprit/core/pattern.hpp"

namespace culprit::reports {
namespace {

/// What Ninja prints under `FAILED:`: the command, and then its output.
class FailedCommand : public Block {
public:
  explicit FailedCommand(std::string output) : output_(std::move(output)) {}

  void read(const Line &line) override {
    static const Pattern in_source(R"(\d\)?: error[: ])");
    std::string_view text = head_of(line.text);
    if (!line.whole) {
      // A truncated line can show the kind of failure, but its message cannot be trusted.
      if (!machine_ && !error_ && tells_of_full_disk(text))
        machine_ = infrastructure_failure_in(text);
      if (!error_ && matches(text, in_source))
        error_ = Failure{.kind = Kind::build};
      return;
    }
    printed_.feed(text);
    if (!machine_ && !error_)
      machine_ = machine_fault_in(text);
    if (error_)
      return;
    error_ = build_failure_in(text);
    if (error_)
      error_->tool = read_failure(text).value_or(Failure{}).tool;
  }

  void close(Reading &reading, bool complete) override {
    std::optional<Failure> crash = printed_.failure();
    Failure failure = error_.value_or(Failure{.kind = complete ? Kind::build : Kind::unknown});
    if (machine_)
      failure = *machine_;
    else if (crash && crash->message == "out of memory")
      failure = {.kind = Kind::infrastructure, .message = crash->message};
    else if (crash && is_crash(*crash))
      failure = without_doubtful_facts(*crash);
    reading.findings.add({.output = output_, .failure = failure});
  }

private:
  std::string output_;
  OutputReader printed_;
  std::optional<Failure> machine_;
  std::optional<Failure> error_;
};

/// `[12/3456] Building...`, or with `NINJA_STATUS` as Buildbot sets it, `1.234 [5/6/7] Building...`
bool is_progress(std::string_view text) {
  auto is_figure = [](char c) { return (c >= '.' && c <= '9') || c == '%' || c == ' '; };
  std::string_view rest(std::ranges::find_if_not(text, is_figure), text.end());
  if (!consume(rest, "["))
    return false;
  std::string_view end(std::ranges::find_if_not(rest, is_figure), rest.end());
  return end.starts_with(']') && rest.size() - end.size() > 2;
}

class BuildLogForm : public Form {
public:
  bool read(const Line &line, Reading &reading) override {
    static const Pattern make(R"(^g?make(?:\[\d+\])?: \*\*\* )");
    std::string_view text = line.text;
    if (reading.inside(Block::Of::test))
      return false;
    if (is_progress(text)) {
      end_command(reading);
    } else if (text.starts_with("FAILED: ")) {
      end_command(reading);
      begin_command(line, reading);
    } else if (text.starts_with("ninja: build stopped: ")) {
      end_command(reading);
      reading.findings.announce(Kind::unknown);
      reading.findings.note_build();
      // This matters only if the `FAILED:` line is missing; otherwise that line has already
      // produced a failure.
      reading.findings.note_lost_start();
      // Ninja's own reason may be a full disk, which the infrastructure form reads.
      return !infrastructure_failure_in(text);
    } else if ((text.starts_with("make") || text.starts_with("gmake")) && matches(text, make)) {
      reading.findings.announce(Kind::unknown);
      reading.findings.note_build();
      return !infrastructure_failure_in(text);
    } else {
      if (text.starts_with("ninja: error: "))
        reading.findings.note_build();
      return false;
    }
    return true;
  }

private:
  static void end_command(Reading &reading) {
    if (reading.inside(Block::Of::build_command))
      reading.close(true);
  }

  static void begin_command(const Line &line, Reading &reading) {
    static const Pattern failed(R"(^FAILED: (?:\[code=-?\d+\] )?(\S+))");
    static const Pattern runs_tests(R"((?:^|[/\\])CMakeFiles[/\\]check(?:-[\w+-]+)?$)");
    std::string output;
    reading.findings.announce(Kind::unknown);
    if (line.whole && matches(head_of(line.text), failed, &output) && !matches(output, runs_tests))
      reading.open(Block::Of::build_command,
                   std::make_unique<FailedCommand>(output_on_linux(output)));
  }
};

} // namespace

std::unique_ptr<Form> build_log_form() { return std::make_unique<BuildLogForm>(); }

} // namespace culprit::reports
