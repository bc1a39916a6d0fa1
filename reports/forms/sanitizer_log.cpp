// A sanitizer's reports outside any test's output. LLVM's sanitizer builders send these to files
// named `report.TOOL.PID`, and print the files after lit's summary.
#include "culprit/core/commands.hpp"
#include "reports/forms/forms.hpp"

#include "culprit/core/pattern.hpp"
#include "culprit/core/sieve.hpp"

namespace culprit::reports {
namespace {

/// This form takes no line, so that a report in a text without tests is still read as loose output.
class SanitizerLogForm : public Form {
public:
  bool read(const Line &line, Reading &reading) override {
    static const Pattern file(R"([/\\]report\.(\S+)\.\d+(?: <==)?$)");
    std::string_view text = head_of(line.text);
    if (!reading.inside(Block::Of::nothing_known) || !line.whole || text.starts_with("SUMMARY: ")) {
      finish(reading);
    } else if (std::string name; (text.starts_with('/') || text.starts_with("==> ")) &&
                                 contains(text, "report.") && matches(text, file, &name)) {
      finish(reading);
      tool_of_file_ = tool_name(name);
    } else if (begins_report(text)) {
      finish(reading);
      report_.emplace().feed(text);
    } else if (report_ && text.starts_with('#')) {
      report_->feed(text);
    }
    return false;
  }

  void finish(Reading &reading) override {
    if (!report_)
      return;
    std::optional<Failure> failure = report_->failure();
    report_.reset();
    std::string tool = std::exchange(tool_of_file_, {});
    if (!failure || failure->kind != Kind::sanitizer)
      return;
    if (failure->tool.empty())
      failure->tool = tool;
    reading.findings.add_sanitizer_report(std::move(*failure));
  }

private:
  static bool begins_report(std::string_view text) {
    static const Pattern start(
        R"(^(?:(?:==\S+==)?(?:ERROR|WARNING): \w+Sanitizer: |\S+:\d+: runtime error: ))");
    std::string_view after_place = text.substr(std::min(text.find(' '), text.size()));
    return (starts_with_any(text, "==", "WARNING: ") ||
            after_place.starts_with(" runtime error: ")) &&
           matches(text, start);
  }

  std::optional<OutputReader> report_;
  std::string tool_of_file_;
};

} // namespace

std::unique_ptr<Form> sanitizer_log_form() { return std::make_unique<SanitizerLogForm>(); }

} // namespace culprit::reports
