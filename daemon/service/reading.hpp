#pragma once

#include "publish/forge/forge.hpp"
#include "service/context.hpp"

namespace culprit::service {

/// Thrown when a report turns out to need a service, so that the reader of that one takes over.
struct NeedsService : std::exception {
  explicit NeedsService(store::Report::Needs needed) : service(needed) {}
  store::Report::Needs service;
};

/// Applies a stored report to the cases that it opens, joins or closes. Throws NoResult, with the
/// reason, if the report is unusable. `forge` may be null.
void read_report(const Context &context, const bisect::Repository &repository,
                 publish::Forge *forge, const store::Report &report);

} // namespace culprit::service
