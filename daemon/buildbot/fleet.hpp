// A probe builder of a Buildbot, as config/buildbot/ defines it, driven through a force scheduler.
#pragma once

#include "buildbot/client.hpp"
#include "buildbot/fleet_control.hpp"
#include "config/fleet.hpp"
#include "triage/prober.hpp"

#include <map>

namespace culprit::buildbot {

class Fleet : public bisect::Fleet {
public:
  explicit Fleet(config::Fleet settings);

  std::string address() const override { return settings_.url + " " + settings_.builder; }
  std::string name() const override { return settings_.builder; }
  std::vector<bisect::Worker> workers() override;
  Ticket start(const bisect::Order &order) override;
  std::optional<Ticket> find(const std::string &key) override;
  bisect::OrderState poll(Ticket ticket) override;
  void cancel(Ticket ticket) override;

private:
  /// Returns the probe builder's id. The first call also checks that the scheduler can force that
  /// builder.
  std::int64_t builder_id();
  /// Maps the id of each worker that is connected and accepts builds to its name.
  std::map<std::int64_t, std::string> live_workers();
  /// Whether some worker can take a build request that none has claimed yet. Throws
  /// bisect::FleetDown if no worker is connected.
  bool can_be_taken(const boost::json::value &request);
  bisect::OrderState outcome_of(const Build &build, unsigned restarts) const;

  config::Fleet settings_;
  Client client_;
  Control control_;
  std::optional<std::int64_t> builder_id_;
  std::map<Ticket, unsigned> ours_; ///< our build requests, and how often each was polled
};

/// The result has no fleet if the settings name no builder. This makes no network request.
triage::FleetAccess access_to(const config::Fleet &settings);

} // namespace culprit::buildbot
