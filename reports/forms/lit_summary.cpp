// The lists of tests and the counts that lit prints at the end of a run.
#include "reports/forms/forms.hpp"
#include "reports/limits.hpp"

#include "culprit/core/pattern.hpp"

namespace culprit::reports {
namespace {

/// What a heading of the summary says of the tests below it; nothing unless they are failures.
std::optional<Kind> kind_of_heading(std::string_view text) {
  static const Pattern heading(R"(^([\w ]+) Tests \(\d+\):$)");
  std::string group;
  matches(text, heading, &group);
  if (group == "Failed" || group == "Failing")
    return Kind::unknown;
  if (group == "Unexpectedly Passed" || group == "Unexpected Passing")
    return Kind::xpass;
  if (group == "Timed Out")
    return Kind::timeout;
  return group == "Unresolved" ? std::optional(Kind::unresolved) : std::nullopt;
}

class LitSummaryForm : public Form {
public:
  bool read(const Line &line, Reading &reading) override {
    std::string_view text = line.text;
    bool is_first = std::exchange(is_first_, false);
    if (listing_ && read_listed(line, reading))
      return true;
    if (text.ends_with("):") && contains(text, " Tests (")) {
      has_heading_ = true;
      listing_ = kind_of_heading(text);
      if (listing_) {
        reading.close(true);
        reading.findings.note_summary();
      }
      return listing_.has_value();
    }
    if (text.starts_with("Total Discovered Tests: "))
      reading.findings.note_summary();
    // The first line of a text may have lost its start.
    if (!has_heading_ && !is_first && reading.inside(Block::Of::nothing_known))
      read_without_heading(line, reading);
    return false;
  }

private:
  bool read_listed(const Line &line, Reading &reading) {
    Kind kind = listing_.value_or(Kind::unknown);
    std::optional<ReportedFailure> test = test_named(line.text);
    if (!test) {
      listing_.reset();
      return false;
    }
    test->failure.kind = kind;
    if (is_whole_name(test->test, line.whole))
      reading.findings.add(std::move(*test));
    else
      reading.findings.announce(kind);
    return true;
  }

  /// An excerpt may begin below the heading of the last list. lit lists failures last, so the names
  /// right above its counts are those of failures if the counts show any.
  void read_without_heading(const Line &line, Reading &reading) {
    static const Pattern failed(R"(^Failed *: +[1-9])");
    std::string_view text = line.text;
    if (text.starts_with("Testing Time: ")) {
      above_counts_ = std::exchange(names_, {});
    } else if (!above_counts_.empty() && matches(text, failed)) {
      for (ReportedFailure &test : std::exchange(above_counts_, {}))
        reading.findings.add(std::move(test));
    } else if (text.front() < 'A' || text.front() == '[' || text.ends_with(')') ||
               !contains(text, ":: ")) {
      names_.clear();
    } else if (auto test = test_named(text); test && names_.size() < limits::failures) {
      names_.push_back(std::move(*test));
    }
  }

  std::optional<Kind> listing_;
  std::vector<ReportedFailure> names_; ///< on the latest lines
  std::vector<ReportedFailure> above_counts_;
  bool has_heading_ = false;
  bool is_first_ = true;
};

} // namespace

std::unique_ptr<Form> lit_summary_form() { return std::make_unique<LitSummaryForm>(); }

} // namespace culprit::reports
