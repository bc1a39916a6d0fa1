// The subject and the footer of a mail about a pull request.
#include "reports/forms/forms.hpp"

#include "culprit/core/pattern.hpp"

namespace culprit::reports {
namespace {

class PullRequestForm : public Form {
public:
  bool read(const Line &line, Reading &reading) override {
    static const Pattern subject(R"(\(PR #(\d{1,9})\)$)");
    static const Pattern footer(R"(^https://github\.com/[\w.-]+/[\w.-]+/pull/(\d{1,9})(?:$|[#/]))");
    std::string_view text = line.text;
    if (in_hunk(text))
      return true;
    long number = 0;
    bool is_subject = text.ends_with(')') && contains(text, "(PR #") &&
                      reading.inside(Block::Of::nothing_known) && matches(text, subject, &number);
    if (!is_subject && !(text.starts_with("https://") && matches(text, footer, &number)))
      return false;
    // The body may link to other pull requests, so prefer the subject's number, and otherwise use
    // the last link.
    if (!has_subject_)
      reading.report.pull_request = number;
    has_subject_ = has_subject_ || is_subject;
    return true;
  }

private:
  /// Whether the line is in the diff hunk that a review comment quotes. A test there may contain
  /// any error message.
  bool in_hunk(std::string_view text) {
    if (text == "----------------")
      in_hunk_ = false;
    else if (after_rule_ && text.starts_with("@@ -"))
      in_hunk_ = true;
    after_rule_ = text == "================";
    return in_hunk_;
  }

  bool has_subject_ = false;
  bool after_rule_ = false;
  bool in_hunk_ = false;
};

} // namespace

std::unique_ptr<Form> pull_request_form() { return std::make_unique<PullRequestForm>(); }

} // namespace culprit::reports
