// docs/configuration.md describes each key.
#pragma once

#include "config/fleet.hpp"
#include "config/secret.hpp"
#include "culprit/bisect/subject.hpp"

namespace culprit::config {

struct Daemon {
  std::string address = "127.0.0.1";
  unsigned port = 8470;   ///< 0 for any free one
  std::string public_url; ///< of the board, for links in comments; without a final slash
  Secret token;           ///< for every write through the API or the board
  std::string remote;     ///< a remote of the clone, or a URL; empty for `origin` or the clone
  std::string branch;     ///< empty for the remote's HEAD
  Seconds poll{60};
  bool warm = false;
  bisect::ToolChoice warm_choice = bisect::ToolChoice::common();
  bool is_configured = false; ///< the file has the section
  unsigned max_queue = 1000;  ///< of reports that wait to be read, and of cases that wait to run
  unsigned max_connections = 256;
  std::uint64_t max_body_bytes = std::uint64_t{16} << 20U;
  Seconds client_timeout{30};
  Seconds case_timeout{6 * 3600};
  unsigned keep_days = 90;
  std::uint64_t keep_bytes = std::uint64_t{2} << 30U; ///< the size limit of the database
};

struct Buildbot {
  std::string url;       ///< without a final slash; empty if there is none
  Strings builders{"*"}; ///< shell patterns of the builders that are watched
  Secret push_token;
  std::string force_scheduler = "culprit";
  std::string user;
  Secret password;
  unsigned max_probes = 8;
  Seconds patience{1800};
};

struct Forge {
  enum class Kind : std::uint8_t { github, gitea };
  Kind kind = Kind::github;
  std::string api_url = "https://api.github.com"; ///< without a final slash
  std::string repository;                         ///< `owner/name`; empty if there is no forge
  Secret token;
  std::string app_id;
  Secret app_key;
  Secret webhook_secret;
  Strings bots; ///< the accounts whose comments are reports
  bool post = false;
  unsigned daily_cap = 20;
  bool early = false;

  bool has_credentials() const { return token || !app_id.empty(); }
  bool can_post() const { return !repository.empty() && has_credentials(); }
};

/// Pull requests that revert a culprit.
struct Reverts {
  bool automatic = false;
  std::string fork;          ///< `owner/name`; empty for the forge's repository itself
  std::string branch_prefix; ///< such as `users/culprit/`
  std::string remote; ///< where branches are pushed; empty for the address that the forge gives
  std::string email = "culprit@localhost";
  unsigned daily_cap = 2;

  bool are_possible() const { return !fork.empty() || !branch_prefix.empty(); }
};

/// How the failures of some builders are reproduced.
struct BuilderSettings {
  Strings match; ///< shell patterns
  Strings cmake_args;
  Strings features;
  std::string probe_builder;
  bool fleet_only = false;
};

struct Config {
  fs::path repo;
  bisect::BuildSettings build;
  bisect::TestSettings test;
  size_t look_back = 200;
  std::string tip; ///< empty for the repository's HEAD
  std::vector<fs::path> sandbox_readable;
  Daemon daemon;
  Buildbot buildbot;
  Forge forge;
  Reverts reverts;
  std::vector<BuilderSettings> builders;

  /// Whether the daemon follows the builder.
  bool watches(const std::string &builder) const;
  /// The first `[[builder]]` that matches the name, if any.
  const BuilderSettings *settings_of(const std::string &name) const;
  /// Returns a copy of this configuration with the builder's CMake arguments and lit features
  /// added.
  Config for_builder(const std::string &name) const;
  /// Returns the fleet on which the builder's failures may be probed. If `chosen` names a probe
  /// builder, every probe runs there. For a premerge failure the password is left out, because the
  /// result goes into a sandbox.
  Fleet fleet_for(const std::string &builder, bool premerge, const std::string &chosen = "") const;
  std::vector<const Secret *> secrets() const;
};

bool matches_any(const Strings &shell_patterns, const std::string &name);

/// The defaults, overridden by `file` unless that is empty. Throws an Error on any unknown key.
Config load_config(const fs::path &file);

} // namespace culprit::config
