// Composes the text of Culprit's single comment on each pull request from the cases that concern
// it.
#pragma once

#include "publish/forge/forge.hpp"
#include "service/context.hpp"

namespace culprit::service {

/// Updates, in the database, the comments that mention the case. Without a forge, a commit's pull
/// request is taken from its title.
void compose_comments(const Context &context, publish::Forge *forge, const store::Case &one);

} // namespace culprit::service
