// Buildbot's comment and mail, and the markers in an annotated builder's log.
#include "reports/forms/forms.hpp"

#include "culprit/core/pattern.hpp"
#include "culprit/core/sieve.hpp"

namespace culprit::reports {
namespace {

/// A mail filter may replace a link with one to itself, which has the real one as its `url=`.
std::string without_redirection(std::string_view text) {
  static const Pattern target(R"([?&]url=(https?%3A[^&\s]+))");
  std::string url;
  if (!matches(text, target, &url))
    return std::string(text);
  return replace_all(replace_all(replace_all(url, "%3A", ":"), "%2F", "/"), "%23", "#");
}

class BuildbotForm : public Form {
public:
  bool read(const Line &line, Reading &reading) override {
    return read_step(line.text, reading) ||
           (reading.inside(Block::Of::nothing_known) && read_heading(line, reading));
  }

private:
  static bool read_step(std::string_view text, Reading &reading) {
    static const Pattern step(R"(^Step \d+ \(.*\) (?:failure|exception|retry))");
    if (text.starts_with("@@@BUILD_STEP ")) {
      reading.close(false);
      return true;
    }
    if (text == "@@@STEP_FAILURE@@@" || text == "@@@STEP_EXCEPTION@@@" ||
        text.starts_with("BUILD FAILED:") || (text.starts_with("Step ") && matches(text, step))) {
      reading.close(false);
      reading.findings.announce(Kind::unknown);
      // If the step's summary reports a lost worker or a timeout, leave the line to the
      // infrastructure form.
      return !infrastructure_failure_in(text) && !step_timeout_in(text);
    }
    return false;
  }

  static bool read_heading(const Line &line, Reading &reading) {
    static const Pattern heading(
        R"(Buildbot has detected a (?:new failure|failed build|build exception) on builder)"
        R"((?: `?([^`\s]+)[` ](?: ?running on `?([^`\s]+)[` ])?)?)");
    static const Pattern worker(R"(^(?:Worker|Buildslave) for this Build: (\S+))");
    static const Pattern url(R"((https?://[^\s<>()]+/builders/[^\s/]+/builds/\d+))");
    auto keep_first = [](std::string &fact, const std::string &value) {
      if (fact.empty())
        fact = value;
    };
    std::string_view text = line.text;
    std::string first;
    std::string second;
    if (contains(text, "Buildbot has") && matches(text, heading, &first, &second)) {
      keep_first(reading.report.builder, first);
      keep_first(reading.report.worker, second);
      reading.findings.announce(Kind::unknown);
    } else if (line.whole && starts_with_any(text, "Worker ", "Buildslave ") &&
               matches(text, worker, &first)) {
      keep_first(reading.report.worker, first);
    } else if (line.whole && starts_with_any(text, "Full details", "http", "<http", "[http") &&
               matches(without_redirection(text), url, &first)) {
      keep_first(reading.report.build_url, first);
    } else {
      return false;
    }
    return true;
  }
};

} // namespace

std::unique_ptr<Form> buildbot_form() { return std::make_unique<BuildbotForm>(); }

} // namespace culprit::reports
