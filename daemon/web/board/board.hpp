// The HTML pages of the board.
#pragma once

#include "web/call.hpp"

namespace culprit::web {

/// What is red now.
Response show_board(const Call &call);
Response show_search_page(const Call &call);
Response show_case_page(const Call &call);
Response show_flaky_page(const Call &call);
Response show_dropped_page(const Call &call);
/// What has become of a report. It leads on to the report's case, once there is exactly one.
Response show_report_page(const Call &call);
Response show_shrink_page(const Call &call);
Response show_triage_page(const Call &call);
/// The file that the path's last segment names.
Response show_asset(const Call &call);

/// Tells a person why the request has failed.
Response error_page(const Request &request, unsigned status, std::string_view why);

} // namespace culprit::web
