// The subcommands, separate from the parsing of their flags. Each returns its exit status.
#pragma once

#include "cli/console.hpp"
#include "config/config.hpp"

namespace culprit::cli {

using config::Config;

inline constexpr int exit_result = 0;
inline constexpr int exit_no_result = 1;
inline constexpr int exit_bad_usage = 2;

/// Every command's flags. Those that the configuration also has are merged into `Config`.
struct Arguments {
  bool json = false;
  bool quick = false;
  bool explain = false;
  bool lit = false;
  bool wrong_code = false;
  bool premerge = false;
  unsigned jobs = 0;
  std::string report;
  std::string input;
  std::string output;
  std::string good;
  std::string bad;
  std::string commit;
  std::string lit_test;
  std::string build_output;
  std::string probe_builder;
  std::string script;
  std::string url;
  Strings script_arguments;
  Strings toolchains;
  Strings targets;
  Strings tools;
  Strings command; ///< what follows `--`
};

int parse_command(const Arguments &arguments, const Config &config, Console &console);
int reduce_command(const Arguments &arguments, const Config &config, Console &console);
int bisect_command(const Arguments &arguments, const Config &config, Console &console);
int suspects_command(const Arguments &arguments, const Config &config, Console &console);
int triage_command(const Arguments &given, const Config &config, Console &console);
int warm_command(const Arguments &arguments, const Config &config, Console &console);
int build_command(const Arguments &arguments, const Config &config, Console &console);

int serve_command(const Arguments &arguments, const Config &config, Console &console);
int status_command(const Arguments &arguments, const Config &config, Console &console);
int doctor_command(const Arguments &arguments, const Config &config, Console &console);
/// Runs the job process that the daemon starts for each case. It is not meant to be run by hand.
int worker_command(const Arguments &arguments, const Config &config, Console &console);

} // namespace culprit::cli
