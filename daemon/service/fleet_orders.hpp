#pragma once

#include "service/context.hpp"

namespace culprit::service {

/// A stopped search leaves its forced builds running, for its next run to pick up. This cancels
/// those that the case has left.
void cancel_orders(const Context &context, const store::Case &one);

} // namespace culprit::service
