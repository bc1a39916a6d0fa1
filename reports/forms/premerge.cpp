// The comment that the premerge checks post on a pull request.
#include "reports/forms/forms.hpp"

#include "culprit/core/pattern.hpp"
#include "culprit/core/sieve.hpp"

namespace culprit::reports {
namespace {

class PremergeForm : public Form {
public:
  bool read(const Line &line, Reading &reading) override {
    std::string_view text = line.text;
    has_details_ = has_details_ || text.starts_with("<details");
    if (text == "</details>" && !has_details_)
      reading.findings.note_lost_start();
    if (text == "</details>" || text.starts_with("If these failures are unrelated")) {
      reading.close(false);
      return true;
    }
    return read_platform(text, reading) || read_name(line, reading) ||
           (reading.inside(Block::Of::nothing_known) && read_outcome(text, reading));
  }

private:
  static bool read_platform(std::string_view text, Reading &reading) {
    // Text copied from the rendered page has the title, but not the HTML comment that marks it.
    static const Pattern title(R"((?:Linux|Windows|macOS) \w+ Test Results$)");
    if (!text.starts_with("<!--PREMERGE ADVISOR COMMENT") &&
        !(text.ends_with(" Test Results") && matches(text, title)))
      return false;
    reading.close(false);
    reading.report.premerge = true;
    reading.report.windows = reading.report.windows || contains(text, "Windows");
    return true;
  }

  bool read_name(const Line &line, Reading &reading) {
    static const Pattern tagged(
        R"(^(?:<details>\s*)?<summary>(.*?)(?: \(Likely Already Failing\))?</summary>)");
    static const Pattern bare(R"(^(.+?\.\S+/\S+)(?: \(Likely Already Failing\))?$)");
    std::string_view text = line.text;
    std::string name;
    if (reading.report.premerge && text.starts_with("### ") && !text.ends_with('#')) {
      suite_ = text.substr(4);
      return true;
    }
    // If the HTML tags are missing, a test's name is distinguished from output by starting with its
    // suite.
    bool may_be_bare = reading.report.premerge && line.whole &&
                       (text.starts_with("LLVM.") || (!suite_.empty() && text.starts_with(suite_)));
    if (!(text.starts_with('<') && matches(text, tagged, &name)) &&
        !(may_be_bare && matches(text, bare, &name)))
      return false;
    if (std::optional<ReportedFailure> test = test_named_lossily(name)) {
      reading.report.premerge = true;
      reading.open(Block::Of::test, test_block(std::move(*test)));
    }
    return true;
  }

  static bool read_outcome(std::string_view text, Reading &reading) {
    static const Pattern count(R"(^(?:[*-] )?[1-9]\d* tests? failed$)");
    if (!starts_with_any(text, "The ", "All ", "Failed ") && !reading.report.premerge)
      return false;
    if (text.starts_with("The build failed before running any tests") ||
        (text.starts_with("All ") && contains(text, "but another part of the build"))) {
      // If details follow, leave the kind open, because they may show a full disk or a crash.
      reading.findings.announce(contains(text, "Click on") ? Kind::unknown : Kind::build);
      reading.findings.note_build();
      return true;
    }
    if (!text.starts_with("Failed tests and their output was too large") &&
        !(reading.report.premerge && text.ends_with(" failed") && matches(text, count)))
      return false;
    reading.findings.announce(Kind::unknown);
    return true;
  }

  std::string suite_;
  bool has_details_ = false;
};

} // namespace

std::unique_ptr<Form> premerge_form() { return std::make_unique<PremergeForm>(); }

} // namespace culprit::reports
