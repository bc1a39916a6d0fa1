#pragma once

#include "publish/forge/forge.hpp"
#include "service/context.hpp"

namespace culprit::service {

/// Files a stored report with the cases that it opens, joins or closes. Throws NoResult, with the
/// reason, for one that is of no use. There need not be a forge.
void read_report(const Context &context, const bisect::Repository &repository,
                 publish::Forge *forge, const store::Report &report);

} // namespace culprit::service
