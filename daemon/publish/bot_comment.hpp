// A bot's comment as a report, whether a webhook or a poll has brought it.
#pragma once

#include "publish/forge/forge.hpp"
#include "store/records.hpp"

namespace culprit::publish {

/// Every comment of Culprit starts with this, so that it can be found on the forge even if the
/// database has no record of it.
inline constexpr std::string_view comment_marker = "<!-- culprit -->";

bool is_bot(const config::Forge &settings, std::string_view login);

/// Each version of a comment has a delivery of its own.
store::Report report_of(const Remark &remark);

} // namespace culprit::publish
