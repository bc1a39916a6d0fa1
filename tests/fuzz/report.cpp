// The report readers: any bytes give a report or an Error.
#include "target.hpp"

#include "reports/report.hpp"
#include "reports/transit/transit.hpp"

#include "culprit/core/error.hpp"
#include "culprit/core/signature.hpp"

void culprit::fuzz::try_input(std::string_view input) {
  reports::Report report;
  try {
    report = reports::read_report(input);
  } catch (const Error &) {
    return;
  }
  for (const reports::ReportedFailure &found : report.failures) {
    fs::path test = fs::path(found.test).lexically_normal();
    require(test.is_relative() && !has(test, ".."), "a test lies within its suite");
    const Failure &failure = found.failure;
    for (const std::string &fact :
         {found.test, failure.tool, failure.message, failure.pass, failure.function})
      require(valid_utf8(fact) == fact, "a fact is valid UTF-8");
    require(Signature(failure).admits(Signature(failure)), "a failure admits itself");
  }
}
