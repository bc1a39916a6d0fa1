// Failures of the machine: disk, memory, network, a step that hangs, a worker that is lost.
#include "culprit/core/commands.hpp"
#include "reports/forms/forms.hpp"

#include "culprit/core/pattern.hpp"
#include "culprit/core/sieve.hpp"

namespace culprit::reports {
namespace {

/// The fault that the line shows, or that it quotes between backticks.
std::optional<Failure> fault_in(std::string_view line) {
  if (contains(line, "`")) {
    std::vector<std::string_view> parts = split(head_of(line), '`');
    for (size_t i = 1; i + 1 < parts.size(); i += 2)
      if (std::optional<Failure> quoted = infrastructure_failure_in(parts[i]))
        return quoted;
  }
  return machine_fault_in(line);
}

class InfrastructureForm : public Form {
public:
  bool read(const Line &line, Reading &reading) override {
    // Buildbot's own messages end any open block. Other phrases inside a block are left for that
    // block to read.
    bool from_buildbot = line.text.starts_with("command timed out: ") ||
                         line.text.starts_with("process killed by signal ") ||
                         line.text.starts_with("remoteFailed: ");
    if (!from_buildbot && !reading.inside(Block::Of::nothing_known))
      return false;
    std::optional<Failure> failure = fault_in(line.text);
    if (!failure)
      return read_timeout(line.text);
    reading.close(false);
    if (!line.whole)
      failure->message.clear();
    // Report only the first, because one fault causes many messages.
    if (!std::exchange(found_, true))
      reading.findings.add({.failure = *failure});
    return true;
  }

  /// A step's summary says less than its log, so it counts only if the log shows no fault.
  void finish(Reading &reading) override {
    if (timeout_ && !found_)
      reading.findings.add({.failure = *timeout_});
  }

private:
  bool read_timeout(std::string_view text) {
    std::optional<Failure> timeout = step_timeout_in(text);
    if (timeout && (!timeout_ || timeout_->message.empty()))
      timeout_ = timeout;
    return timeout.has_value();
  }

  std::optional<Failure> timeout_;
  bool found_ = false;
};

} // namespace

std::optional<Failure> machine_fault_in(std::string_view line) {
  // Builders compile through sccache, whose server may not start or may die.
  static const Pattern server(
      R"(^sccache: error: ((?:Timed out waiting for server|Server startup failed|)"
      R"(failed to (?:connect to server|execute compile)).*))");
  if (std::string message; line.starts_with("sccache: ") && matches(line, server, &message))
    return Failure{.kind = Kind::infrastructure, .message = message};
  return infrastructure_failure_in(line);
}

std::optional<Failure> step_timeout_in(std::string_view line) {
  static const Pattern reason(R"(\b(\d+ seconds (?:without output|elapsed))(?: running|,|$))");
  Failure timeout{.kind = Kind::infrastructure};
  bool is_summary = starts_with_any(line, "Step ", "BUILD FAILED:");
  if (((is_summary || contains(line, "without output") || contains(line, "kill")) &&
       matches(line, reason, &timeout.message)) ||
      (is_summary && line.ends_with("(timed out)")))
    return timeout;
  return std::nullopt;
}

std::unique_ptr<Form> infrastructure_form() { return std::make_unique<InfrastructureForm>(); }

} // namespace culprit::reports
