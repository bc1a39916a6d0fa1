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
  /// Also checks, once, that the scheduler can force the builder.
  std::int64_t builder_id();
  /// The names of those that are connected and take builds, by their ids.
  std::map<std::int64_t, std::string> live_workers();
  /// Of a request that no worker has claimed. Throws bisect::FleetDown if none is connected.
  bool can_be_taken(const boost::json::value &request);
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
