#include "service/fleet_orders.hpp"

#include "buildbot/fleet.hpp"

namespace culprit::service {
namespace {

/// Serves the cases that will not run again, whether they were cancelled in a run, in the queue, or
/// just before the daemon stopped.
class OrderCanceller : public Loop {
public:
  explicit OrderCanceller(const Context &context) : context_(context) {}

  bool step() override {
    for (const store::Case &one : store::idle_cases_with_orders(context_.database))
      if (!context_.slots.hold(one.id))
        cancel_orders(context_, one);
    return false;
  }

private:
  const Context &context_;
};

} // namespace

void cancel_orders(const Context &context, const store::Case &one) {
  triage::FleetAccess access = buildbot::access_to(context.config.fleet_for(one.builder, false));
  bisect::Repository repository = context.mirror.open();
  Progress silent;
  if (access.fleet && repository.has_object(one.orders_for))
    bisect::FleetBisector(repository, *access.fleet, access.limits, context.config.build.state_dir,
                          {}, silent)
        .abandon(one.orders_for);
  context.database.transaction([&] {
    // A run that has begun meanwhile may place new orders.
    if (auto now = store::find_case(context.database, one.id);
        now && now->state == one.state && now->orders_for == one.orders_for)
      context.record(one.id, store::event::OrdersCancelled{});
  });
}

std::unique_ptr<Loop> order_canceller(const Context &context) {
  return std::make_unique<OrderCanceller>(context);
}

} // namespace culprit::service
