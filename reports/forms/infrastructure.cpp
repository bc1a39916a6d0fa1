// Failures of the machine: disk, memory, network, a step that hangs, a worker that is lost.
#include "reports/forms/forms.hpp"

#include "culprit/core/pattern.hpp"
#include "culprit/core/sieve.hpp"

namespace culprit::reports {
namespace {

/// Spares most lines the pattern below.
bool may_be_a_sign(std::string_view line) {
  auto is_cause = [](std::string_view rest) {
    return starts_with_any(rest, "[Errno", "No space", "Disk", "Cannot alloc", "There is not",
                           "Killed", "out of memory", "compiler is");
  };
  return starts_with_any(line, "command", "virtual", "fatal", "error: RPC", "The ", "remote",
                         "process", "Killed", "Step", "BUILD") ||
         any_clause(line, is_cause);
}

class InfrastructureForm : public Form {
public:
  bool read(const Line &line, Reading &reading) override {
    // Buildbot's own words end whatever was being printed. Other signs are left to an open block.
    bool from_buildbot = line.text.starts_with("command timed out: ") ||
                         line.text.starts_with("process killed by signal ") ||
                         line.text.starts_with("remoteFailed: ");
    if (!from_buildbot && !reading.inside(Block::Of::nothing_known))
      return false;
    std::optional<Failure> failure = infrastructure_failure_in(line.text);
    if (!failure)
      return false;
    reading.close(false);
    if (!line.whole)
      failure->message.clear();
    // One fault sets off many complaints.
    if (!std::exchange(found_, true))
      reading.findings.add({.failure = *failure});
    return true;
  }

private:
  bool found_ = false;
};

} // namespace

std::optional<Failure> infrastructure_failure_in(std::string_view line) {
  // The groups are causes. The last choices only follow from a cause, so they make no message.
  static const Pattern sign(
      R"((?:[:\]] ((?:No space left on device|Disk quota exceeded|Cannot allocate memory|)"
      R"(There is not enough space on the disk|Killed signal terminated program .*|)"
      R"(unable to execute command: Killed|out of memory allocating .*|)"
      R"(compiler is out of heap space.*))|)"
      R"(^(command timed out: \d+ seconds(?: without output| elapsed)?|virtual memory exhausted|)"
      R"(fatal: (?:unable to access|[Cc]ould not read from remote|early EOF|unable to connect|)"
      R"([Tt]he remote end hung up|reference is not a tree|Unable to create '.*\.lock').*|)"
      R"(error: RPC failed.*|The runner has received a shutdown signal|)"
      R"(The (?:self-)?hosted runner.* lost communication with the server)|)"
      R"(^remoteFailed: .*?(Connection to the other side was [\w -]+)|)"
      R"(^(?:process killed by signal \d+|remoteFailed: |Killed$|)"
      R"((?:Step \d+ \(.*\) \w+:|BUILD FAILED:).*(?:retry lost connection|\(retry\)))))");
  if (!may_be_a_sign(line) || line.starts_with('+') || line.starts_with(';'))
    return std::nullopt;
  std::string cause;
  std::string whole_line;
  std::string connection;
  if (!matches(line, sign, &cause, &whole_line, &connection))
    return std::nullopt;
  return Failure{.kind = Kind::infrastructure, .message = cause + whole_line + connection};
}

std::unique_ptr<Form> infrastructure_form() { return std::make_unique<InfrastructureForm>(); }

} // namespace culprit::reports
