// A probe builder of a Buildbot, as config/buildbot/ defines it, driven through a force scheduler.
#pragma once

#include "buildbot/client.hpp"
#include "buildbot/fleet_control.hpp"
#include "config/fleet.hpp"
#include "triage/prober.hpp"

#include <map>
#include <set>

namespace culprit::buildbot {

class Fleet : public bisect::Fleet {
public:
  explicit Fleet(config::Fleet settings);

  std::string address() const override { return settings_.url + " " + settings_.builder; }
  std::string name() const override { return settings_.builder; }
  unsigned workers() override;
  Ticket start(const bisect::Order &order) override;
  std::optional<Ticket> find(const std::string &key) override;
  bisect::OrderState poll(Ticket ticket) override;
  void cancel(Ticket ticket) override;

private:
  /// Also checks, once, that the scheduler can force the builder.
  std::int64_t builder_id();
  /// Those that are connected and take builds.
  std::set<std::int64_t> live_workers();
  bisect::OrderState outcome_of(const Build &build, unsigned restarts) const;

  config::Fleet settings_;
  Client client_;
  Control control_;
  std::optional<std::int64_t> builder_id_;
  std::map<Ticket, unsigned> ours_; ///< with how often each has been polled
};

/// With no fleet if the settings name no builder. Calls nobody.
triage::FleetAccess access_to(const config::Fleet &settings);

} // namespace culprit::buildbot
