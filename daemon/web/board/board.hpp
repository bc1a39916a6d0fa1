// The HTML pages of the board.
#pragma once

#include "web/call.hpp"

namespace culprit::web {

Response show_board(const Call &call);
Response show_case_page(const Call &call);
/// The file that the path's last segment names.
Response show_asset(const Call &call);

} // namespace culprit::web
