// Where a failure is probed: on this machine, on a fleet, or there after it has not shown here.
#pragma once

#include "culprit/bisect/bisection.hpp"
#include "culprit/bisect/fleet.hpp"

namespace culprit::triage {

struct FleetAccess {
  std::shared_ptr<bisect::Fleet> fleet; ///< null if there is none
  bool only = false;                    ///< nothing is tried on this machine first
  bisect::FleetLimits limits;
};

class Prober {
public:
  Prober(const bisect::Repository &repository, bisect::BuildSettings build,
         bisect::TestSettings test, const FleetAccess &access, Progress &progress);

  /// `builder` is the one that has reported the failure, if that is known.
  bisect::Finding investigate(const bisect::Subject &subject, const bisect::Request &request,
                              const std::string &builder);
  /// Looks for the failure of a finding of the fleet on this machine, at its culprit and that
  /// commit's parent. Nothing if it does not show here in the same way.
  std::optional<bisect::Finding> repeat_here(const bisect::Subject &subject,
                                             const bisect::Request &request,
                                             const bisect::Finding &there);
  /// This machine's workspace, which is taken only once it is needed.
  bisect::Bisector &local();
  void finish();

private:
  const bisect::Repository &repository_;
  bisect::BuildSettings build_;
  bisect::TestSettings test_;
  FleetAccess access_;
  Progress &progress_;
  std::optional<bisect::Bisector> local_;
  std::optional<bisect::FleetBisector> remote_;
};

} // namespace culprit::triage
