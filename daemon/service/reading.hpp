#pragma once

#include "publish/forge/forge.hpp"
#include "service/context.hpp"

namespace culprit::service {

/// Applies a stored report to the cases that it opens, joins or closes. Throws NoResult, with the
/// reason, if the report is unusable. `forge` may be null.
void read_report(const Context &context, const bisect::Repository &repository,
                 publish::Forge *forge, const store::Report &report);

} // namespace culprit::service
