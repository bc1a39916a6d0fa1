#include "cli/commands.hpp"
#include "culprit/core/error.hpp"

#include <unistd.h>

#include <CLI/CLI.hpp>

#include <csignal>

namespace culprit::cli {
namespace {

using Run = int (*)(const Arguments &, const Config &, Console &);

class CommandLine {
public:
  CommandLine() {
    app_.set_version_flag("--version",
                          "culprit " CULPRIT_VERSION ", with LLVM " CULPRIT_LLVM_VERSION);
    app_.require_subcommand(1);
    app_.fallthrough();
    app_.add_option("--config", config_file_, "A configuration in TOML")->type_name("FILE");
    app_.add_option("--state-dir", state_dir_, "For checkouts, builds and results")
        ->type_name("DIR");
    app_.add_flag("--json", arguments_.json, "Print the result as one JSON object");
    add_parse();
    add_reduce();
    add_bisect();
    add_suspects();
    add_triage();
    add_warm();
    add_build();
    command("serve", "Watch a CI, comment on pull requests and show the board", serve_command);
    command("status", "Ask the daemon what is red", status_command)
        .add_option("--url", arguments_.url, "Of the daemon (default: the one on this machine)")
        ->type_name("URL");
    command("doctor", "Check the configuration, the tools and the services", doctor_command)
        .add_option("--repo", repo_, "A clone of LLVM")
        ->type_name("DIR");
    command("worker", "", worker_command).group("");
  }

  int run(Strings words) {
    // What follows `--` is another program's command line, which CLI11 must not look into.
    if (auto dashes = std::ranges::find(words, "--"); dashes != words.end()) {
      arguments_.command.assign(dashes + 1, words.end());
      words.erase(dashes, words.end());
    }
    std::ranges::reverse(words);
    try {
      app_.parse(words);
    } catch (const CLI::ParseError &error) {
      return app_.exit(error) == 0 ? exit_result : exit_bad_usage;
    }
    if (!arguments_.command.empty() && run_ != reduce_command && run_ != bisect_command)
      throw Error("only reduce and bisect take a command after `--`; leave it out");
    Config config = culprit::config::load_config(config_file_);
    if (!state_dir_.empty())
      config.build.state_dir = fs::absolute(state_dir_);
    if (!repo_.empty())
      config.repo = repo_;
    if (!llvm_bin_.empty())
      config.test.installed_llvm = fs::absolute(llvm_bin_);
    if (timeout_ > 0)
      config.test.limits.time = Seconds(timeout_);
    Console console;
    return run_(arguments_, config, console);
  }

private:
  CLI::App &command(const std::string &name, const std::string &purpose, Run action) {
    CLI::App &command = *app_.add_subcommand(name, purpose);
    command.callback([this, action] { run_ = action; });
    command.add_flag("--json", arguments_.json, "Print the result as one JSON object");
    command.footer("--config FILE and --state-dir DIR go with every command.");
    return command;
  }

  void add_range(CLI::App &command) {
    command.add_option("--repo", repo_, "A clone of LLVM")->type_name("DIR");
    command.add_option("--good", arguments_.good, "A commit that passed")->type_name("REV");
    command.add_option("--bad", arguments_.bad, "A later commit that failed")->type_name("REV");
  }

  void add_timeout(CLI::App &command) {
    command.add_option("--timeout", timeout_, "A tool that runs longer hangs (default: 60)")
        ->type_name("SECONDS")
        ->check(CLI::Range(0.01, 1e6).description(""));
  }

  CLI::Option *add_wrong_code(CLI::App &command) {
    return command.add_flag("--wrong-code", arguments_.wrong_code,
                            "The input's main behaves differently once it is compiled");
  }

  void add_search(CLI::App &command) {
    add_range(command);
    add_timeout(command);
    command.add_flag("--quick", arguments_.quick, "Stop at the early answer");
    command.add_flag("--explain", arguments_.explain,
                     "Say why each probe is chosen, and what it costs");
    command
        .add_option("--probe-builder", arguments_.probe_builder,
                    "Probe on this builder of buildbot.url, and build nothing here")
        ->type_name("NAME");
  }

  void add_parse() {
    command("parse", "Read a failure report", parse_command)
        .add_option("REPORT", arguments_.report, "A file, or - for standard input")
        ->required();
  }

  void add_reduce() {
    CLI::App &reduce = command(
        "reduce", "Shrink a failing input: reduce INPUT -o OUT -- llc ARGS @@", reduce_command);
    reduce
        .add_option("INPUT", arguments_.input,
                    "IR, MIR, C, a lit test, an issue's text, or - for standard input")
        ->required();
    reduce.add_option("-o,--output", arguments_.output, "The reproducer, or - for standard output")
        ->type_name("OUT")
        ->required();
    reduce
        .add_option("-j,--jobs", arguments_.jobs, "Candidates tried at once (default: all cores)")
        ->type_name("N")
        ->check(CLI::Range(1, 256).description(""));
    reduce.add_option("--good", arguments_.good, "A tool on which the result has to pass")
        ->type_name("TOOL");
    reduce.add_flag("--lit", arguments_.lit, "Write a lit test that passes once the bug is fixed");
    add_wrong_code(reduce);
    reduce.add_option("--test", arguments_.script, "An llvm-reduce script, in place of a command")
        ->type_name("SCRIPT");
    reduce.add_option("--test-arg", arguments_.script_arguments, "An argument for the script")
        ->allow_extra_args(false)
        ->needs("--test");
    reduce.add_option("--llvm-bin", llvm_bin_, "Has the tools that the input's RUN lines name")
        ->type_name("DIR")
        ->check(CLI::ExistingDirectory.description(""));
    add_timeout(reduce);
  }

  void add_bisect() {
    CLI::App &bisect = command("bisect", "Find the commit or release that broke an input or a test",
                               bisect_command);
    add_search(bisect);
    bisect
        .add_option("--input", arguments_.input, "Run by the command after --, or by its RUN lines")
        ->type_name("FILE");
    add_wrong_code(bisect)->needs("--input");
    bisect
        .add_option("--lit-test", arguments_.lit_test, "A test of any suite, as each commit has it")
        ->type_name("PATH");
    bisect
        .add_option("--build-output", arguments_.build_output, "A Ninja output that fails to build")
        ->type_name("PATH");
    bisect.add_option("--report", arguments_.report, "What the failure has printed at bad")
        ->type_name("REPORT");
    bisect.add_option("--toolchains", arguments_.toolchains, "Installed releases, oldest first")
        ->type_name("BINDIR,...")
        ->delimiter(',')
        ->excludes("--repo", "--good", "--bad", "--lit-test", "--build-output", "--probe-builder",
                   "--report");
  }

  void add_suspects() {
    CLI::App &suspects =
        command("suspects", "Rank the commits of a range, without building", suspects_command);
    add_range(suspects);
    suspects.add_option("--report", arguments_.report, "The failure to rank them by")
        ->type_name("REPORT");
    suspects.add_option("--target", arguments_.targets, "The back end that fails, such as X86")
        ->delimiter(',');
  }

  void add_triage() {
    CLI::App &triage = command(
        "triage", "Go from a report to the culprit, a reproducer and a comment", triage_command);
    triage
        .add_option("REPORT", arguments_.report,
                    "A file, - for standard input, or the URL of a Buildbot build")
        ->required();
    add_search(triage);
    triage.add_flag("--premerge", arguments_.premerge,
                    "Bad is a pull request's head, to be built in a sandbox, and good its base");
  }

  void add_tools(CLI::App &command) {
    command.add_option("--target", arguments_.targets, "The back ends, such as X86 (default: all)")
        ->delimiter(',')
        ->allow_extra_args(false);
    command.add_option("TOOL", arguments_.tools, "The programs to build (default: llc)");
  }

  void add_warm() {
    CLI::App &warm =
        command("warm", "Store the tools of every commit from good to bad", warm_command);
    add_range(warm);
    add_tools(warm);
  }

  void add_build() {
    CLI::App &build =
        command("build", "Give the tools of one commit, and print their folder", build_command);
    build.add_option("--repo", repo_, "A clone of LLVM")->type_name("DIR");
    build.add_option("--commit", arguments_.commit, "The commit")->type_name("REV")->required();
    add_tools(build);
  }

  CLI::App app_{"Finds the commit that broke an LLVM test, and the smallest IR that shows it.",
                "culprit"};
  Arguments arguments_;
  std::string config_file_;
  std::string state_dir_;
  std::string repo_;
  std::string llvm_bin_;
  double timeout_ = 0;
  Run run_ = nullptr;
};

void complain(std::string_view text) {
  write_all(STDERR_FILENO, "culprit: " + printable(text) + "\n");
}

int run(const Strings &words) {
  try {
    stop_on_signals();
    return CommandLine().run(words);
  } catch (const Interrupted &) {
    complain("interrupted; the same command goes on from here");
  } catch (const NoResult &error) {
    complain(error.what());
    return exit_no_result;
  } catch (const std::exception &error) {
    complain(error.what());
  }
  return exit_bad_usage;
}

} // namespace
} // namespace culprit::cli

int main(int argc, char **argv) {
  int status = culprit::cli::run({argv + 1, argv + argc});
  // Re-raise the signal, so that a calling shell sees that it killed us and stops too.
  if (int signal = culprit::stopping_signal(); signal != 0)
    static_cast<void>(std::raise(signal));
  return status;
}
