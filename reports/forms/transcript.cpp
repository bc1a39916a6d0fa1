// The output of one lit test in a report, and the test that it belongs to.
#include "reports/forms/forms.hpp"

#include "culprit/core/pattern.hpp"
#include "culprit/core/transcript.hpp"
#include "reports/limits.hpp"

namespace culprit::reports {
namespace {

/// Whether a full disk that the output also shows is the likelier cause of the failure.
bool may_be_symptom(const Failure &failure) {
  return failure.kind == Kind::unknown || failure.kind == Kind::error ||
         failure.kind == Kind::unresolved || failure.message.ends_with("' is empty.");
}

class TestOutput : public Block {
public:
  TestOutput(ReportedFailure test, bool introduced)
      : test_(std::move(test)), introduced_(introduced), transcript_(introduced) {}

  void read(const Line &line) override {
    std::string_view text = head_of(line.text);
    if (transcript_.read(text, line.whole) && test_.test.empty())
      note_test_paths(text);
    if (line.whole)
      note_unit_case(text);
    if (introduced_)
      note_full_disk(text);
  }

  void close(Reading &reading, bool complete) override {
    reading.report.windows = reading.report.windows || transcript_.is_from_windows();
    std::optional<Failure> found = transcript_.finish(complete);
    if (full_disk_ && full_disk_at_ == transcript_.run_line() && (!found || may_be_symptom(*found)))
      found = full_disk_;
    bool is_named = !test_.test.empty();
    if (!is_named && paths_.size() == 1 && (found || introduced_))
      test_ = {"LLVM", *paths_.begin(), false, "", test_.failure};
    if (test_.failure.kind == Kind::unknown || (found && found->kind == test_.failure.kind))
      test_.failure = found.value_or(Failure{});

    if (is_named)
      add_named(reading.findings);
    else if (!test_.test.empty() || (introduced_ && reading.report.premerge))
      reading.findings.add_inferred(std::move(test_));
    else if (introduced_ ? !transcript_.has_passed() : found && transcript_.is_lits())
      reading.findings.add_headless(test_.failure);
    else if (found && !transcript_.has_passed())
      reading.findings.add_loose(*found);
  }

private:
  /// A shard of a GoogleTest program yields one failure for each of its failed cases.
  void add_named(Findings &findings) {
    // The program died while it was running this case.
    if (!running_case_.empty())
      failed_cases_ = {running_case_};
    if (!is_shard(test_.test) || failed_cases_.empty())
      failed_cases_ = {""};
    for (const std::string &name : failed_cases_) {
      test_.unit_case = replace_all(name, ".", "/");
      findings.add(test_);
    }
  }

  /// Programs such as `cp` and Python tell of a full disk without the word `error:`.
  void note_full_disk(std::string_view text) {
    // A search is faster for a word that begins with a rare letter.
    if (!contains(text, "pace") && !contains(text, "quota") && !contains(text, "k is full"))
      return;
    if ((text.starts_with('#') && !consume(text, "# | ")) || contains(text, "RUN: at line") ||
        !tells_of_full_disk(text))
      return;
    if (std::optional<Failure> fault = infrastructure_failure_in(text)) {
      full_disk_ = fault;
      full_disk_at_ = transcript_.run_line();
    }
  }

  void note_unit_case(std::string_view text) {
    static const Pattern filter(R"( --gtest_filter=([\w/]+\.[\w/]+)$)");
    static const Pattern begins(R"(^\[ +RUN +\] ([\w/]+\.[\w/]+)$)");
    static const Pattern ends(R"(^\[ +(?:OK|FAILED|SKIPPED) +\] )");
    if (std::string name; contains(text, "--gtest_filter=") && matches(text, filter, &name)) {
      if (failed_cases_.size() <= limits::failures)
        failed_cases_.push_back(name);
    } else if (text.starts_with("[ ") && !matches(text, begins, &running_case_) &&
               matches(text, ends)) {
      running_case_.clear();
    }
  }

  /// Collects the test files that the commands mention. If the test's name is missing, a test of
  /// LLVM's own suite can be identified as the only such file.
  void note_test_paths(std::string_view text) {
    static const Pattern path(R"([/\\]llvm[/\\]test[/\\]([^\s'":]+\.(?:ll|mir))(?:$|[\s'":]))");
    re2::StringPiece rest = piece(text);
    for (std::string name; paths_.size() < 2 && RE2::FindAndConsume(&rest, path, &name);) {
      std::ranges::replace(name, '\\', '/');
      if (!contains(name, "Output/") && !contains(name, "Inputs/") && !contains(name, "../"))
        paths_.insert(name);
    }
  }

  ReportedFailure test_;
  bool introduced_; ///< a banner or the like showed that this is a test's output
  lit::Transcript transcript_;
  std::set<std::string> paths_;
  Strings failed_cases_;
  std::string running_case_;
  std::optional<Failure> full_disk_;
  size_t full_disk_at_ = 0; ///< the RUN line whose output shows it
};

} // namespace

std::unique_ptr<Block> test_block(ReportedFailure test) {
  return std::make_unique<TestOutput>(std::move(test), true);
}

std::unique_ptr<Block> loose_block() {
  return std::make_unique<TestOutput>(ReportedFailure{}, false);
}

void read_test_output(ReportedFailure test, std::string_view output, bool complete,
                      Reading &reading) {
  TestOutput block(std::move(test), true);
  StagePtr lines = split_lines([&](const Line &line) { block.read(line); }, [](const Error &) {});
  lines->write(output);
  lines->write(complete ? "\n" : "");
  lines->finish();
  block.close(reading, complete);
}

} // namespace culprit::reports
