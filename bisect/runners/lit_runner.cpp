#include "runners/lit_runner.hpp"

#include "builds/needs.hpp"
#include "culprit/core/machine_fault.hpp"
#include "culprit/core/pattern.hpp"
#include "culprit/core/transcript.hpp"
#include "runners/missing_tools.hpp"
#include "runners/unit_runner.hpp"

#include <boost/json.hpp>
#include <fmt/core.h>

#include <cstdlib>

namespace culprit::bisect {
namespace {

bool is_site(const fs::path &folder) {
  return fs::exists(folder / "lit.site.cfg.py") || fs::exists(folder / "lit.site.cfg");
}

} // namespace

void locate_failure(Failure &failure, std::string_view test_text, size_t run_line) {
  failure.run_line = lit::run_line_at(test_text, run_line);
  if (failure.kind == Kind::mismatch && failure.check_line != 0)
    failure.function = lit::function_checked_at(test_text, failure.check_line);
}

LitRunner::LitRunner(const Suite &suite, const Layout &layout, LitTest test, std::string text,
                     TestSettings settings)
    : suite_(suite), test_(std::move(test)),
      in_suite_(test_.path.substr(suite.tests_in(layout).size() + 1)), text_(std::move(text)),
      settings_(std::move(settings)) {}

Strings LitRunner::targets() const {
  Strings targets = words_of(suite_.targets);
  add_new(targets,
          {"bin/FileCheck"}); // so that there is a build even for a test that names nothing
  // Not by the target's name, as a word such as `test` or `install` would name another kind.
  for (const std::string &program : programs_named_in(text_))
    add_new(targets, {"bin/" + target_of(program)});
  return targets;
}

Command LitRunner::lit_command(const Build &build, const StandIns &stand_ins) const {
  fs::path script = build.tools.folder / "bin/llvm-lit";
  Command command{.argv = {script},
                  .cwd = build.tools.folder,
                  .environment = without_test_variables(),
                  .merge_stderr = true};
  // Old trees ask for `python`, which few systems still have.
  if (std::string text = read_file(script);
      !text.starts_with("#!") || text.starts_with("#!/usr/bin/env python") || !is_program(script))
    command.argv.insert(command.argv.begin(), "python3");
  const char *path = std::getenv("PATH");
  command.environment["PATH"] =
      fmt::format("{}:{}:{}", stand_ins.folder().string(), path != nullptr ? path : "",
                  settings_.installed_llvm.string());
  command.environment.merge(StandIns::marker());
  command.environment["PYTHONPYCACHEPREFIX"] = build.source.parent_path() / "pycache";
  // It only names the frames of a crash, so the tree's own need not be built.
  if (fs::path symbolizer = settings_.installed_llvm / "llvm-symbolizer"; is_program(symbolizer))
    command.environment["LLVM_SYMBOLIZER_PATH"] = symbolizer;
  return command;
}

/// The sanitizers' tests have a site for each way in which they are run, below the suite's folder.
std::optional<fs::path> LitRunner::find_site(const Build &build, const Command &lit) const {
  fs::path folder = build.tools.folder / suite_.build_folder();
  if (is_site(folder))
    return folder;
  std::set<fs::path> sites;
  std::error_code ignored;
  for (const fs::directory_entry &entry : fs::directory_iterator(folder, ignored))
    if (is_site(entry.path()) && entry.path().filename() != "Unit")
      sites.insert(entry.path());
  for (const fs::path &site : sites) {
    Command query = lit;
    query.argv.insert(query.argv.end(), {"--show-suites", site / in_suite_});
    if (test_.suite.empty() ||
        contains(run_process(query, settings_.limits).out, fmt::format("  {} - ", test_.suite)))
      return site;
  }
  return std::nullopt;
}

LitRunner::LitResult LitRunner::run_lit(Command lit, const fs::path &test) const {
  namespace json = boost::json;
  TempDir scratch;
  lit.environment["TMPDIR"] = scratch.path();
  lit.argv.insert(lit.argv.end(), {"-j1", "-o", scratch / "results.json", test});
  ProcessResult ran = run_process(lit, settings_.limits);
  if (ran.ending.how == Ending::How::timed_out)
    return {"TIMEOUT"};
  if (ran.ending.how != Ending::How::exited)
    return {"SKIPPED", "lit " + ran.ending.describe()};
  if (!fs::exists(scratch / "results.json"))
    return {"", ran.out};
  json::error_code error;
  json::parse_options options;
  options.allow_invalid_utf8 = true;
  // Python writes an escape for half a surrogate pair, which is not JSON.
  static const Pattern surrogate(R"(\\ud[89a-f][0-9a-f]{2})");
  json::value results = json::parse(
      rewritten(read_file(scratch / "results.json"), surrogate, R"(\\ufffd)"), error, {}, options);
  auto text_at = [&](std::string_view pointer) {
    const json::value *found = results.find_pointer(pointer, error);
    return found != nullptr && found->is_string() ? std::string(found->get_string()) : "";
  };
  std::string code = text_at("/tests/0/code");
  return {code, code.empty() ? ran.out : text_at("/tests/0/output")};
}

RunResult LitRunner::interpret(const LitResult &result, bool xfail_passes) const {
  const auto &[code, output] = result;
  // A test that allows itself retries is green on its builders too.
  if (code == "PASS" || code == "FLAKYPASS" || (code == "XFAIL" && xfail_passes))
    return Passed{};
  if (code == "XFAIL")
    return CouldNotRun{"it is marked XFAIL, and fails as expected"};
  if (code == "UNSUPPORTED")
    return CouldNotRun{fmt::format("lit calls it unsupported ({})", last_lines(trim(output), 1))};
  if (code == "TIMEOUT" || code == "XPASS")
    return Failed{{.kind = code == "XPASS" ? Kind::xpass : Kind::timeout}, output};
  if (code != "FAIL" && code != "UNRESOLVED")
    return CouldNotRun{fmt::format("lit gives no result: {}", last_lines(trim(output), 1))};

  auto [failure, run_line] = lit::read_transcript(output);
  if (failure.kind == Kind::infrastructure)
    return CouldNotRun{failure.message.empty() ? "it was killed" : failure.message};
  if (code == "UNRESOLVED")
    failure.kind = Kind::unresolved;
  locate_failure(failure, text_, run_line);
  return Failed{failure, output};
}

std::variant<Observation, Missing> LitRunner::run(const Build &build, Runs runs) {
  using enum Observation::State;
  if (!fs::exists(build.tools.folder / "bin/llvm-lit"))
    return Observation{unbuildable, "cannot be run: its build has no bin/llvm-lit"};
  MissingTools unbuilt(build);
  StandIns stand_ins(build.tools.folder, unbuilt.of_this_build(), unbuilt.of_other_builds());
  Command lit = lit_command(build, stand_ins);
  std::optional<fs::path> site = find_site(build, lit);
  if (!site)
    return Observation{not_run, fmt::format("cannot be run: its build does not have the suite {}",
                                            test_.suite.empty() ? suite_.name : test_.suite)};
  // lit maps a source folder to only one site.
  fs::path test = suite_.project().is_runtime() ? *site / in_suite_ : build.source / test_.path;

  std::optional<Missing> missing;
  bool has_loaded = true;
  Observation seen = repeat_runs(runs.count, [&](bool /*has_failed*/) -> RunResult {
    // lit never clears `%t`, and what another tree's tools have left there could pass for output.
    std::error_code ignored;
    fs::remove_all((*site / in_suite_).parent_path() / "Output", ignored);
    LitResult result = run_lit(lit, test);
    has_loaded = !result.code.empty();
    StandIns::Calls calls = stand_ins.calls();
    if (!has_loaded || result.code == "UNSUPPORTED" || result.code == "UNRESOLVED")
      add_new(calls.by_test, unbuilt.buildable(calls.by_configuration));
    auto lack = unbuilt.explain(calls.by_test, result.output,
                                result.code == "FAIL" || result.code == "XFAIL");
    if (const auto *absent = std::get_if<CouldNotRun>(&lack))
      return *absent;
    if (const auto *needed = std::get_if<Missing>(&lack))
      missing = *needed;
    return missing ? CouldNotRun{} : interpret(result, runs.xfail_passes);
  });
  if (missing)
    return *missing;
  if (!has_loaded && seen.state == not_run)
    seen.state = unbuildable;
  return seen;
}

} // namespace culprit::bisect
