// Failures of the machine: disk, memory, network, a step that hangs, a worker that is lost.
#include "reports/forms/forms.hpp"

namespace culprit::reports {
namespace {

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
    std::optional<Failure> failure = infrastructure_failure_in(line.text);
    if (!failure)
      return false;
    reading.close(false);
    if (!line.whole)
      failure->message.clear();
    // Report only the first, because one fault causes many messages.
    if (!std::exchange(found_, true))
      reading.findings.add({.failure = *failure});
    return true;
  }

private:
  bool found_ = false;
};

} // namespace

std::unique_ptr<Form> infrastructure_form() { return std::make_unique<InfrastructureForm>(); }

} // namespace culprit::reports
