#include "config/config.hpp"

#include "config/value.hpp"
#include "culprit/core/error.hpp"
#include "culprit/core/pattern.hpp"

#include <fnmatch.h>

#include <map>
#include <thread>

namespace culprit::config {
namespace {

fs::path default_state_dir() {
  if (fs::path state = from_environment("XDG_STATE_HOME"); state.is_absolute())
    return state / "culprit";
  fs::path home = from_environment("HOME");
  return home.empty() ? home : home / ".local/state/culprit";
}

void set_listen(Config &config, const Value &value) {
  static const Pattern form(R"(^(?:([\d.]+)|\[([\da-fA-F:.]+)\]|(localhost)):(\d{1,5})$)");
  std::string v4;
  std::string v6;
  std::string name;
  if (!matches(value.text(), form, &v4, &v6, &name, &config.daemon.port) ||
      config.daemon.port > 65535)
    value.must_be(R"(an address and a port, such as "127.0.0.1:8470")");
  config.daemon.address = name.empty() ? v4 + v6 : "127.0.0.1";
}

void set_forge_kind(Config &config, const Value &value) {
  if (value.text() != "github" && value.text() != "gitea")
    value.must_be(R"("github" or "gitea")");
  config.forge.kind = value.text() == "gitea" ? Forge::Kind::gitea : Forge::Kind::github;
}

std::string repository_in(const Value &value) {
  static const Pattern form(R"(^[\w.-]+/[\w.-]+$)");
  if (!matches(value.text(), form))
    value.must_be(R"(an owner and a name, such as "llvm/llvm-project")");
  return value.text();
}

void set_branch_prefix(Config &config, const Value &value) {
  static const Pattern form(R"(^(?:\w[\w-]*[/.]?)+$)");
  if (!matches(value.text(), form))
    value.must_be(R"(the beginning of a branch's name, such as "users/culprit/")");
  config.reverts.branch_prefix = value.text();
}

void set_remote_cache(Config &config, const Value &value) {
  // A password in this URL would be in the environment of every compiler, so it belongs in
  // ccache.conf instead.
  static const Pattern form(R"(^(?:redis://|redis\+unix:)[^@\s]+$)");
  if (!matches(value.text(), form))
    value.must_be(R"(a Redis URL without a password, such as "redis://cache.example.org")");
  config.build.remote_cache = value.text();
}

void set_warm_tools(Config &config, const Value &value) {
  if (value.texts().empty())
    value.must_be(R"(a list of programs, such as ["llc", "opt"])");
  config.daemon.warm_choice.tools = value.texts();
  config.daemon.warm_choice.skips_absent = false;
}

using Setter = void (*)(Config &, const Value &);

const std::map<std::string, Setter> &setters() {
  static const std::map<std::string, Setter> table{
      {"repo", [](Config &c, const Value &v) { c.repo = v.path(); }},
      {"state_dir", [](Config &c, const Value &v) { c.build.state_dir = v.path(); }},
      {"build.cmake_args", [](Config &c, const Value &v) { c.build.cmake_args = v.texts(); }},
      {"build.exclude", [](Config &c, const Value &v) { c.build.exclude = v.paths_in_tree(); }},
      {"build.jobs", [](Config &c, const Value &v) { c.build.jobs = v.count(); }},
      {"build.slots", [](Config &c, const Value &v) { c.build.slots = v.count(1); }},
      {"build.ccache_dir", [](Config &c, const Value &v) { c.build.ccache_dir = v.path(); }},
      {"build.remote_cache", set_remote_cache},
      {"build.keep_gib", [](Config &c, const Value &v) { c.build.keep_bytes = v.gibibytes(); }},
      {"test.allowed_tools", [](Config &c, const Value &v) { c.test.allowed_tools = v.texts(); }},
      {"test.features",
       [](Config &c, const Value &v) {
         for (const std::string &feature : v.texts())
           c.test.features.insert(feature);
       }},
      {"test.llvm_bin", [](Config &c, const Value &v) { c.test.installed_llvm = v.path(); }},
      {"test.timeout", [](Config &c, const Value &v) { c.test.limits.time = v.seconds(); }},
      {"test.memory_gib", [](Config &c, const Value &v) { c.test.limits.memory = v.gibibytes(); }},
      {"search.look_back", [](Config &c, const Value &v) { c.look_back = v.count(); }},
      {"search.tip", [](Config &c, const Value &v) { c.tip = v.text(); }},
      {"sandbox.readable", [](Config &c, const Value &v) { c.sandbox_readable = v.paths(); }},
      {"daemon.listen", set_listen},
      {"daemon.public_url", [](Config &c, const Value &v) { c.daemon.public_url = v.url(); }},
      {"daemon.token", [](Config &c, const Value &v) { c.daemon.token = v.secret(); }},
      {"daemon.remote", [](Config &c, const Value &v) { c.daemon.remote = v.text(); }},
      {"daemon.branch", [](Config &c, const Value &v) { c.daemon.branch = v.text(); }},
      {"daemon.poll_seconds", [](Config &c, const Value &v) { c.daemon.poll = v.seconds(); }},
      {"daemon.warm", [](Config &c, const Value &v) { c.daemon.warm = v.flag(); }},
      {"daemon.warm_tools", set_warm_tools},
      {"daemon.warm_targets",
       [](Config &c, const Value &v) { c.daemon.warm_choice.back_ends = v.texts(); }},
      {"daemon.max_queue", [](Config &c, const Value &v) { c.daemon.max_queue = v.count(1); }},
      {"daemon.max_connections",
       [](Config &c, const Value &v) { c.daemon.max_connections = v.count(1); }},
      {"daemon.max_body_mib",
       [](Config &c, const Value &v) { c.daemon.max_body_bytes = v.mebibytes(); }},
      {"daemon.client_seconds",
       [](Config &c, const Value &v) { c.daemon.client_timeout = v.seconds(); }},
      {"daemon.case_hours",
       [](Config &c, const Value &v) { c.daemon.case_timeout = v.seconds() * 3600; }},
      {"daemon.keep_days", [](Config &c, const Value &v) { c.daemon.keep_days = v.count(1); }},
      {"daemon.keep_gib", [](Config &c, const Value &v) { c.daemon.keep_bytes = v.gibibytes(); }},
      {"buildbot.url", [](Config &c, const Value &v) { c.buildbot.url = v.url(); }},
      {"buildbot.builders", [](Config &c, const Value &v) { c.buildbot.builders = v.texts(); }},
      {"buildbot.push_token",
       [](Config &c, const Value &v) { c.buildbot.push_token = v.secret(); }},
      {"buildbot.force_scheduler",
       [](Config &c, const Value &v) { c.buildbot.force_scheduler = v.text(); }},
      {"buildbot.user", [](Config &c, const Value &v) { c.buildbot.user = v.text(); }},
      {"buildbot.password", [](Config &c, const Value &v) { c.buildbot.password = v.secret(); }},
      {"buildbot.max_probes",
       [](Config &c, const Value &v) { c.buildbot.max_probes = v.count(1); }},
      {"buildbot.patience_seconds",
       [](Config &c, const Value &v) { c.buildbot.patience = v.seconds(); }},
      {"forge.kind", set_forge_kind},
      {"forge.api_url", [](Config &c, const Value &v) { c.forge.api_url = v.url(); }},
      {"forge.repository",
       [](Config &c, const Value &v) { c.forge.repository = repository_in(v); }},
      {"forge.token", [](Config &c, const Value &v) { c.forge.token = v.secret(); }},
      {"forge.app_id", [](Config &c, const Value &v) { c.forge.app_id = v.identifier(); }},
      {"forge.app_key", [](Config &c, const Value &v) { c.forge.app_key = v.secret(); }},
      {"forge.webhook_secret",
       [](Config &c, const Value &v) { c.forge.webhook_secret = v.secret(); }},
      {"forge.bots", [](Config &c, const Value &v) { c.forge.bots = v.texts(); }},
      {"forge.post", [](Config &c, const Value &v) { c.forge.post = v.flag(); }},
      {"forge.daily_cap", [](Config &c, const Value &v) { c.forge.daily_cap = v.count(); }},
      {"forge.early", [](Config &c, const Value &v) { c.forge.early = v.flag(); }},
      {"revert.automatic", [](Config &c, const Value &v) { c.reverts.automatic = v.flag(); }},
      {"revert.fork", [](Config &c, const Value &v) { c.reverts.fork = repository_in(v); }},
      {"revert.branch_prefix", set_branch_prefix},
      {"revert.remote", [](Config &c, const Value &v) { c.reverts.remote = v.text(); }},
      {"revert.email", [](Config &c, const Value &v) { c.reverts.email = v.text(); }},
      {"revert.daily_cap", [](Config &c, const Value &v) { c.reverts.daily_cap = v.count(); }},
      {"builder.match", [](Config &c, const Value &v) { c.builders.back().match = v.texts(); }},
      {"builder.cmake_args",
       [](Config &c, const Value &v) { c.builders.back().cmake_args = v.texts(); }},
      {"builder.probe_builder",
       [](Config &c, const Value &v) { c.builders.back().probe_builder = v.text(); }},
      {"builder.fleet_only",
       [](Config &c, const Value &v) { c.builders.back().fleet_only = v.flag(); }},
      {"builder.features",
       [](Config &c, const Value &v) { c.builders.back().features = v.texts(); }},
  };
  return table;
}

/// Lists the valid keys to suggest for an unknown `key`: those of its section, or else the section
/// names and the top-level keys.
std::string keys_near(const std::string &key) {
  std::string section = key.substr(0, key.find('.')) + ".";
  Strings inside;
  Strings outside;
  for (const auto &[other, setter] : setters())
    if (other.starts_with(section))
      inside.push_back(other);
    else if (size_t dot = other.find('.'); dot == std::string::npos)
      outside.push_back(other);
    else if (std::string name = "[" + other.substr(0, dot) + "]"; !has(outside, name))
      outside.push_back(name);
  return join(inside.empty() ? outside : inside, ", ");
}

void apply(Config &config, const fs::path &file, const toml::table &table,
           const std::string &prefix);

void apply_builders(Config &config, const fs::path &file, const toml::node &node) {
  if (!node.is_array_of_tables())
    Value(file, "builder", node).must_be("a list of sections; write [[builder]]");
  for (const toml::node &item : *node.as_array()) {
    config.builders.emplace_back();
    apply(config, file, *item.as_table(), "builder.");
    if (config.builders.back().match.empty())
      Value(file, "builder.match", item).must_be(R"(given, as in match = ["llvm-x86*"])");
  }
}

void apply(Config &config, const fs::path &file, const toml::table &table,
           const std::string &prefix) {
  for (const auto &[name, node] : table) {
    std::string key = prefix + std::string(name.str());
    Value value(file, key, node);
    auto next = setters().lower_bound(key + ".");
    bool is_section = next != setters().end() && next->first.starts_with(key + ".");
    if (auto setter = setters().find(key); setter != setters().end() && !contains(name.str(), "."))
      setter->second(config, value);
    else if (key == "builder")
      apply_builders(config, file, node);
    else if (node.is_table() && (is_section || !node.as_table()->empty()))
      apply(config, file, *node.as_table(), key + ".");
    else
      value.refuse(fmt::format("unknown key '{}'; use one of {}", key, keys_near(key)));
  }
}

/// Describes a conflict or a missing dependency between keys; empty if there is none.
std::string_view contradiction_in(const Config &config) {
  const Forge &forge = config.forge;
  bool is_app = !forge.app_id.empty();
  if (is_app != static_cast<bool>(forge.app_key))
    return "a GitHub App needs both forge.app_id and forge.app_key";
  if (is_app && (forge.token || forge.kind == Forge::Kind::gitea))
    return "forge.app_id is for GitHub, in place of forge.token; take one of them out";
  if (forge.kind == Forge::Kind::gitea && forge.api_url == Forge().api_url)
    return R"(Gitea needs forge.api_url, such as "https://gitea.example.org/api/v1")";
  if (forge.post && (forge.repository.empty() || !forge.has_credentials()))
    return "forge.post needs forge.repository, and forge.token or a GitHub App";
  if (forge.webhook_secret && (forge.repository.empty() || forge.bots.empty()))
    return "forge.webhook_secret needs forge.repository, and the accounts to heed in forge.bots";
  if (config.reverts.automatic && !config.reverts.are_possible())
    return "revert.automatic needs a place for the branches: revert.fork or revert.branch_prefix";
  if (config.reverts.are_possible() && (forge.repository.empty() || !forge.has_credentials()))
    return "[revert] needs forge.repository, and forge.token or a GitHub App";
  if (is_app && !config.reverts.fork.empty())
    return "a GitHub App's token does not reach revert.fork; use revert.branch_prefix alone";
  if (config.buildbot.push_token && config.buildbot.url.empty())
    return "buildbot.push_token needs buildbot.url, as a push carries no logs";
  if (config.buildbot.user.empty() == static_cast<bool>(config.buildbot.password))
    return "buildbot.user and buildbot.password go together";
  for (const BuilderSettings &builder : config.builders)
    if (builder.fleet_only && builder.probe_builder.empty())
      return "builder.fleet_only needs builder.probe_builder";
    else if (!builder.probe_builder.empty() && config.buildbot.url.empty())
      return "builder.probe_builder needs buildbot.url, the master that has it";
  return "";
}

} // namespace

Config load_config(const fs::path &file) {
  Config config;
  config.build.state_dir = default_state_dir();
  // Configuring, linking and testing leave most cores of a large machine idle.
  constexpr unsigned cores_per_slot = 8;
  config.build.slots = std::max(1U, std::thread::hardware_concurrency() / cores_per_slot);
  config.test.installed_llvm = CULPRIT_LLVM_BIN;
  if (file.empty())
    return config;
  std::string text = read_file(file);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    throw Error("{} is in UTF-16, and TOML must be UTF-8; save it again as UTF-8", file.string());
  try {
    toml::table table = toml::parse(text);
    apply(config, file, table, "");
    config.daemon.is_configured = table.contains("daemon");
  } catch (const toml::parse_error &error) {
    throw Error("{}:{}: this is not valid TOML: {}", file.string(), error.source().begin.line,
                error.description());
  }
  if (std::string_view problem = contradiction_in(config); !problem.empty())
    throw Error("{}: {}", file.string(), problem);
  return config;
}

bool matches_any(const Strings &shell_patterns, const std::string &name) {
  return std::ranges::any_of(shell_patterns, [&](const std::string &pattern) {
    return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  });
}

bool Config::watches(const std::string &builder) const {
  return matches_any(buildbot.builders, builder) &&
         (builder.empty() ||
          std::ranges::find(builders, builder, &BuilderSettings::probe_builder) == builders.end());
}

const BuilderSettings *Config::settings_of(const std::string &name) const {
  auto found = std::ranges::find_if(
      builders, [&](const BuilderSettings &builder) { return matches_any(builder.match, name); });
  return found != builders.end() ? &*found : nullptr;
}

Config Config::for_builder(const std::string &name) const {
  Config result = *this;
  if (const BuilderSettings *found = settings_of(name)) {
    std::ranges::copy(found->cmake_args, std::back_inserter(result.build.cmake_args));
    result.test.features.insert(found->features.begin(), found->features.end());
  }
  return result;
}

Fleet Config::fleet_for(const std::string &builder, bool premerge,
                        const std::string &chosen) const {
  const BuilderSettings *found = settings_of(builder);
  if (chosen.empty() && (found == nullptr || found->probe_builder.empty()))
    return {};
  if (buildbot.url.empty())
    throw Error("--probe-builder needs the master; set buildbot.url in the file given by --config");
  return {.url = buildbot.url,
          .builder = chosen.empty() ? found->probe_builder : chosen,
          .scheduler = buildbot.force_scheduler,
          .user = buildbot.user,
          .password = buildbot.password && !premerge ? buildbot.password.reveal() : "",
          .only = !chosen.empty() || found->fleet_only,
          .max_probes = buildbot.max_probes,
          .patience = buildbot.patience};
}

std::vector<const Secret *> Config::secrets() const {
  std::vector<const Secret *> all{&daemon.token, &buildbot.push_token, &buildbot.password,
                                  &forge.token,  &forge.app_key,       &forge.webhook_secret};
  std::erase_if(all, [](const Secret *secret) { return !*secret; });
  return all;
}

} // namespace culprit::config
