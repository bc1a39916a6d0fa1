// From the cases to the text of each pull request's one comment.
#pragma once

#include "publish/forge/forge.hpp"
#include "service/context.hpp"

namespace culprit::service {

/// Begins each comment, so that it is found again whatever the database knows.
inline constexpr std::string_view comment_marker = "<!-- culprit -->";

/// Brings the comments that speak of the case up to date, in the database. Without a forge, a
/// commit's title has to tell its pull request.
void compose_comments(const Context &context, publish::Forge *forge, const store::Case &one);

} // namespace culprit::service
