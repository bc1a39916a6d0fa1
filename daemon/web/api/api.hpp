// The API's handlers, one for each route. docs/api.md describes them.
#pragma once

#include "web/call.hpp"

namespace culprit::web {

Response list_cases(const Call &call);
Response show_case(const Call &call);
Response show_reproducer(const Call &call);
Response show_lit_test(const Call &call);
Response show_revert(const Call &call);
Response show_comment(const Call &call);
Response show_probe_log(const Call &call);
Response retry_case(const Call &call);
Response cancel_case(const Call &call);
Response post_case(const Call &call);
Response revert_case(const Call &call);

Response take_report(const Call &call);
Response take_crash(const Call &call);
Response list_dropped_reports(const Call &call);
Response show_report(const Call &call);
/// Stores a report, and acknowledges it.
Response accepted(const Call &call, const store::Report &report, std::string_view text);

Response buildbot_hook(const Call &call);
/// This handler checks the signature itself, because the signature covers the body, which is not
/// yet read when a request is admitted.
Response github_hook(const Call &call);

Response list_builders(const Call &call);
Response list_flaky_tests(const Call &call);
Response show_status(const Call &call);
Response show_health(const Call &call);
Response show_metrics(const Call &call);

} // namespace culprit::web
