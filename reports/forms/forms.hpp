// There is one reader for each form of report. They see every line of a large log, so each checks a
// line's prefix before it runs a regular expression.
#pragma once

#include "culprit/core/machine_fault.hpp"
#include "reports/reading.hpp"

namespace culprit::reports {

std::unique_ptr<Form> build_log_form();
std::unique_ptr<Form> buildbot_form();
std::unique_ptr<Form> configuration_form();
std::unique_ptr<Form> infrastructure_form();
std::unique_ptr<Form> lit_json_form();
std::unique_ptr<Form> lit_log_form();
std::unique_ptr<Form> lit_summary_form();
std::unique_ptr<Form> premerge_form();
std::unique_ptr<Form> pull_request_form();
std::unique_ptr<Form> quoted_source_form();
std::unique_ptr<Form> sanitizer_log_form();
std::unique_ptr<Form> xunit_form();

/// Returns a block that reads the output of `test`. If the test's kind of failure is already known,
/// it came from lit and is kept.
std::unique_ptr<Block> test_block(ReportedFailure test);
/// Returns a block that reads output with no header: a pasted crash, or the remainder of a
/// truncated log.
std::unique_ptr<Block> loose_block();
/// Reads a test's output that a file of results holds as one string.
void read_test_output(ReportedFailure test, std::string_view output, bool complete,
                      Reading &reading);

/// Parses a lit test name such as `LLVM :: CodeGen/X86/a.ll`.
std::optional<ReportedFailure> test_named(std::string_view name);
/// Parses a name such as `LLVM.CodeGen/X86/a.ll`, as xunit files and the premerge comment write it.
std::optional<ReportedFailure> test_named_lossily(std::string_view name);
/// Whether a test's path is complete, given whether its line is known to be.
bool is_whole_name(std::string_view test, bool line_is_whole);
/// The fault of the machine that a line outside any test shows.
std::optional<Failure> machine_fault_in(std::string_view line);
/// The timeout that Buildbot's summary of a step tells of, also where prose quotes it.
std::optional<Failure> step_timeout_in(std::string_view line);
/// What a result code such as `XPASS` says; nothing unless the code is a failure's.
std::optional<Kind> kind_of_code(std::string_view code);

} // namespace culprit::reports
