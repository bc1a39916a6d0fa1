// The secrets, and the services that the configuration names.
#include "cli/doctor/doctor.hpp"

#include "buildbot/fleet.hpp"
#include "publish/forge/forge.hpp"
#include "service/remote.hpp"

namespace culprit::doctor {
namespace {

using config::Config;

std::string secret_of(const config::Secret &secret) {
  secret.reveal();
  if (secret.file().empty())
    return "is in the environment";
  if ((fs::status(secret.file()).permissions() & fs::perms::others_read) != fs::perms::none)
    throw Warning("every user can read {0}; give it to Culprit's user, and run `chmod o-r {0}`",
                  secret.file().string());
  return secret.file();
}

std::string buildbot_of(const Config &config) {
  std::vector<buildbot::Builder> builders;
  try {
    builders = buildbot::Client(config.buildbot.url).builders();
  } catch (const Error &error) {
    throw Error("{}; check buildbot.url", error.what());
  }
  auto watched = std::ranges::count_if(
      builders, [&](const buildbot::Builder &builder) { return config.watches(builder.name); });
  if (watched == 0)
    throw Error("none of the {} at {} is watched; check buildbot.url and buildbot.builders",
                counted(builders.size(), "builder"), config.buildbot.url);
  return fmt::format("{} of {} watched", watched, counted(builders.size(), "builder"));
}

std::string fleet_of(const Config &config, const std::string &probe_builder) {
  size_t idle = 0;
  try {
    for (const bisect::Worker &worker :
         buildbot::Fleet(config.fleet_for("", false, probe_builder)).workers())
      idle += worker.available ? 1 : 0;
  } catch (const std::runtime_error &error) {
    throw Error("{}; add probe_builder and probe_scheduler to master.cfg, as docs/fleet.md shows",
                error.what());
  }
  if (idle == 0)
    throw Warning("no worker is idle, so probes would wait; see whether its workers are connected");
  return counted(idle, "idle worker");
}

std::string forge_of(const config::Forge &settings) {
  std::unique_ptr<publish::Forge> forge = publish::connect(settings);
  std::string account = settings.has_credentials() ? forge->account() : "";
  forge->pull_request(1); // throws if the repository cannot be seen
  if (account.empty())
    throw Warning(
        "{} can be read, but rate limits are low and nothing can be posted; add forge.token",
        settings.repository);
  return fmt::format("{} reads {}; {}", account, settings.repository,
                     settings.post ? "posting is on" : "this is a dry run");
}

} // namespace

void examine_services(const Config &config, Examination &examination) {
  for (const config::Secret *secret : config.secrets())
    examination.check(secret->key(), [&] { return secret_of(*secret); });
  bool is_for_daemon = !config.buildbot.url.empty() || !config.forge.repository.empty() ||
                       config.daemon.is_configured;
  if (is_for_daemon && !config.repo.empty())
    examination.check("remote", [&] {
      return "the branch is at " + bisect::short_id(service::Remote(config).tip());
    });
  if (!config.buildbot.url.empty())
    examination.check("buildbot", [&] { return buildbot_of(config); });
  for (const config::BuilderSettings &builder : config.builders)
    if (const std::string &name = builder.probe_builder; !name.empty())
      examination.check("probe builder " + name, [&] { return fleet_of(config, name); });
  if (!config.forge.repository.empty())
    examination.check("forge", [&] { return forge_of(config.forge); });
}

} // namespace culprit::doctor
