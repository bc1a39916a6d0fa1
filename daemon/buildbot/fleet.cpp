#include "buildbot/fleet.hpp"

#include "buildbot/fleet_log.hpp"
#include "net/fields.hpp"
#include "net/http.hpp"

#include <boost/json.hpp>

namespace culprit::buildbot {
namespace {

namespace json = boost::json;
using net::list_at, net::text_at, net::value_at;

/// The master itself begins a build anew whenever its worker is lost, and would do so for ever.
constexpr size_t max_builds_of_a_request = 4;
constexpr unsigned polls_between_counts = 10;
/// How many of a builder's latest requests are searched for a key.
constexpr int requests_searched = 500;
/// Of one step's log. The end is kept, as that is where a build's error is.
constexpr size_t max_log_bytes = size_t{32} << 20U;

/// Gives the master's faults the meaning that they have for a search.
template <typename Call> auto translated(const Call &call) {
  try {
    return call();
  } catch (const net::Unavailable &error) {
    throw bisect::FleetDown("{}", error.what());
  } catch (const bisect::FleetDown &) {
    throw;
  } catch (const Error &error) {
    throw bisect::FleetRefuses("{}", error.what());
  }
}

std::int64_t number(const json::value &object, std::string_view pointer) {
  const std::int64_t *found = value_at(object, pointer).if_int64();
  if (found == nullptr)
    throw Error("a reply of the master has no number at {}", pointer);
  return *found;
}

json::object properties_of(const bisect::Order &order) {
  const bisect::Probe &probe = order.probe;
  return {{"reason", "Culprit probes " + probe.describe()},
          {"culprit_key", order.key},
          {"culprit_commit", probe.commit},
          {"culprit_reverts", join(probe.reverts, " ")},
          {"culprit_undone", join(order.undone, "\n")},
          {"culprit_whole", probe.whole_revert ? "yes" : ""},
          {"culprit_test_from", probe.test_from},
          {"culprit_pinned", join(order.pinned, "\n")},
          {"culprit_clean", probe.clean ? "yes" : ""},
          {"culprit_after", probe.after},
          {"culprit_tree", order.tree},
          {"culprit_targets", join(order.targets, " ")},
          {"culprit_test", order.test},
          {"culprit_projects", join(order.projects, " ")},
          {"culprit_runtimes", join(order.runtimes, " ")},
          {"culprit_first_targets", join(order.first_targets, " ")},
          {"culprit_filter", order.filter},
          {"culprit_site", join(order.site, "\n")},
          {"culprit_worker", order.worker},
          {"culprit_avoid", join(order.avoid, "\n")},
          {"culprit_runs", std::to_string(order.runs)}};
}

std::string log_of(const Client &client, const Step &step) {
  std::string text;
  client.read_logs(step, [&](std::string_view piece) {
    if (text.append(piece).size() > 2 * max_log_bytes)
      text.erase(0, text.size() - max_log_bytes);
  });
  // What Buildbot adds would hide the last line, which is often the complaint.
  return text.substr(0, text.rfind("program finished with exit code "));
}

} // namespace

Fleet::Fleet(config::Fleet settings)
    : settings_(std::move(settings)), client_(settings_.url), control_(settings_) {}

std::int64_t Fleet::builder_id() {
  if (builder_id_)
    return *builder_id_;
  json::array found =
      client_.list("forceschedulers/" + net::url_encoded(settings_.scheduler), "forceschedulers");
  if (found.empty())
    throw Error("{} has no force scheduler '{}'", settings_.url, settings_.scheduler);
  // Any other scheduler would drop the properties, and build its branch's tip.
  if (!contains(json::serialize(value_at(found.front(), "/all_fields")), "culprit_avoid"))
    throw Error("the force scheduler '{}' of {} is not a probe_scheduler", settings_.scheduler,
                settings_.url);
  if (has(list_at(found.front(), "/builder_names"), json::value(settings_.builder)))
    for (const Builder &builder : client_.builders())
      if (builder.name == settings_.builder)
        return builder_id_.emplace(builder.id);
  throw Error("the force scheduler '{}' of {} has no builder '{}'", settings_.scheduler,
              settings_.url, settings_.builder);
}

std::map<std::int64_t, std::string> Fleet::live_workers() {
  std::map<std::int64_t, std::string> live;
  for (const json::value &worker :
       client_.list(fmt::format("builders/{}/workers", builder_id()), "workers"))
    if (!list_at(worker, "/connected_to").empty() && value_at(worker, "/paused") != true &&
        value_at(worker, "/graceful") != true)
      live[number(worker, "/workerid")] = text_at(worker, "/name");
  return live;
}

bool Fleet::can_be_taken(const json::value &request) {
  std::map<std::int64_t, std::string> live = live_workers();
  if (live.empty())
    throw bisect::FleetDown("no worker of the builder {} is connected", settings_.builder);
  std::string only = text_at(request, "/properties/culprit_worker/0");
  std::string avoid = text_at(request, "/properties/culprit_avoid/0");
  return std::ranges::any_of(live, [&](const auto &worker) {
    return (only.empty() || only == worker.second) && !has(split(avoid, '\n'), worker.second);
  });
}

std::vector<bisect::Worker> Fleet::workers() {
  return translated([&] {
    // A worker may run builds of several builders at once.
    std::map<std::int64_t, bool> is_ours;
    for (const json::value &build : client_.list("builds?complete=false", "builds"))
      is_ours[number(build, "/workerid")] |= ours_.contains(number(build, "/buildrequestid"));
    std::vector<bisect::Worker> workers;
    for (const auto &[id, name] : live_workers())
      workers.push_back({name, !is_ours.contains(id) || is_ours[id]});
    return workers;
  });
}

Fleet::Ticket Fleet::start(const bisect::Order &order) {
  return translated([&] {
    json::object parameters = properties_of(order);
    parameters["builderid"] = builder_id();
    json::value result = control_.call("forceschedulers/" + net::url_encoded(settings_.scheduler),
                                       "force", parameters);
    return ours_.try_emplace(number(result, fmt::format("/1/{}", builder_id()))).first->first;
  });
}

std::optional<Fleet::Ticket> Fleet::find(const std::string &key) {
  return translated([&]() -> std::optional<Ticket> {
    for (const json::value &request : client_.list(
             fmt::format("builders/{}/buildrequests?property=culprit_key&order=-buildrequestid&"
                         "limit={}",
                         builder_id(), requests_searched),
             "buildrequests"))
      if (value_at(request, "/properties/culprit_key/0") == json::value(key))
        return ours_.try_emplace(number(request, "/buildrequestid")).first->first;
    return std::nullopt;
  });
}

bisect::OrderState Fleet::outcome_of(const Build &build, unsigned restarts) const {
  std::string origin = fmt::format("the worker {}, {}", build.worker, client_.page_of(build));
  if (build.result == Result::cancelled)
    return bisect::Lost{fmt::format("its build was cancelled ({})", origin)};
  ProbeLogs logs;
  for (const Step &step : client_.steps(build.id))
    if (step.result == Result::failure || step.result == Result::exception)
      return bisect::Lost{fmt::format("the step '{}' failed: {} ({})", step.name,
                                      last_lines(trim(log_of(client_, step)), 1).substr(0, 300),
                                      origin),
                          build.worker};
    else if (step.name == "checkout")
      logs.checkout = log_of(client_, step);
    else if (step.name == "build")
      logs.build = log_of(client_, step);
    else if (step.name == "test")
      logs.test = log_of(client_, step);
  bisect::OrderState state = read_probe(logs);
  if (auto *lost = std::get_if<bisect::Lost>(&state))
    *lost = {fmt::format("{} ({})", lost->why, origin), build.worker};
  if (auto *delivery = std::get_if<bisect::Delivery>(&state)) {
    delivery->worker = build.worker;
    delivery->origin = origin;
    delivery->restarts = restarts;
  }
  return state;
}

bisect::OrderState Fleet::poll(Ticket ticket) {
  return translated([&]() -> bisect::OrderState {
    json::array found = client_.list(
        fmt::format("buildrequests/{}?property=culprit_worker&property=culprit_avoid", ticket),
        "buildrequests");
    if (found.empty())
      return bisect::Lost{"the master has forgotten its request"};
    bool is_complete = value_at(found.front(), "/complete") == true;
    if (!is_complete && value_at(found.front(), "/claimed") != true &&
        !can_be_taken(found.front())) {
      cancel(ticket);
      return bisect::Lost{"no worker that may take it is connected"};
    }
    if (!is_complete && ++ours_[ticket] % polls_between_counts != 0)
      return bisect::Pending{};
    std::vector<Build> builds =
        client_.builds(fmt::format("buildrequests/{}/builds?order=number", ticket));
    if (is_complete)
      return builds.empty() ? bisect::Lost{"its request was cancelled"}
                            : outcome_of(builds.back(), static_cast<unsigned>(builds.size() - 1));
    if (builds.size() > max_builds_of_a_request) {
      cancel(ticket);
      return bisect::Lost{"it keeps losing its worker", builds[builds.size() - 2].worker};
    }
    return bisect::Pending{};
  });
}

void Fleet::cancel(Ticket ticket) {
  translated([&] {
    return control_.call(fmt::format("buildrequests/{}", ticket), "cancel",
                         {{"reason", "Culprit no longer needs this probe"}});
  });
}

triage::FleetAccess access_to(const config::Fleet &settings) {
  if (settings.builder.empty())
    return {};
  return {
      std::make_shared<Fleet>(settings), settings.only, {settings.max_probes, settings.patience}};
}

} // namespace culprit::buildbot
