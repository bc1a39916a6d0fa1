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

/// How long the repeated runs of one test in one lit may take, going by its first run.
constexpr Seconds time_for_repeats{30};

bool is_site(const fs::path &folder) {
  return fs::exists(folder / "lit.site.cfg.py") || fs::exists(folder / "lit.site.cfg");
}

/// Whether the test would run differently without a feature that a tool may have to report. A test
/// that requires such a feature shows that by being unsupported.
bool depends_on_a_tools_feature(std::string_view text) {
  static const Pattern condition(R"((?:UNSUPPORTED:|XFAIL:|REQUIRES:[^!\n]*!|%if )([^%\n]*))");
  static const Pattern known_to_lit(
      R"(target=\S+|system-\w+|\w+-registered-target|\b(?:asserts|expensive_checks|\w+san)\b)");
  static const Pattern word("[A-Za-z]");
  return std::ranges::any_of(all_matches(text, condition), [](const std::string &features) {
    return matches(rewritten(features, known_to_lit, ""), word);
  });
}

bool end_alike(const RunResult &a, const RunResult &b) {
  const auto *first = std::get_if<Failed>(&a);
  const auto *second = std::get_if<Failed>(&b);
  return first != nullptr && second != nullptr
             ? Signature(first->failure).matches(Signature(second->failure))
             : a.index() == b.index();
}

} // namespace

void locate_failure(Failure &failure, std::string_view test_text, size_t run_line) {
  failure.run_line = lit::run_line_at(test_text, run_line);
  if (failure.kind == Kind::mismatch && failure.check_line != 0)
    failure.function = lit::function_checked_at(test_text, failure.check_line);
}

LitRunner::LitRunner(const Suite &suite, const Layout &layout, std::vector<File> files,
                     TestSettings settings)
    : suite_(suite), folder_(suite.tests_in(layout)), files_(std::move(files)),
      settings_(std::move(settings)) {}

Strings LitRunner::targets() const {
  Strings targets = words_of(suite_.targets);
  add_new(targets,
          {"bin/FileCheck"}); // so that there is a build even for a test that names nothing
  // Not by the target's name, as a word such as `test` or `install` would name another kind.
  for (const File &file : files_)
    for (const std::string &program : programs_named_in(file.text))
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
  // The prefix keeps bytecode out of the checkout. It also hides that of the standard library, so
  // Python has to be allowed to write there, or it compiles all of it at every start.
  command.environment["PYTHONPYCACHEPREFIX"] = build.source.parent_path() / "pycache";
  command.environment["PYTHONDONTWRITEBYTECODE"] = "";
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
    query.argv.insert(query.argv.end(), {"--show-suites", site / in_suite(files_.front())});
    if (const std::string &name = files_.front().test.suite;
        name.empty() ||
        contains(run_process(query, settings_.limits).out, fmt::format("  {} - ", name)))
      return site;
  }
  return std::nullopt;
}

std::vector<LitRunner::LitResult> LitRunner::run_lit(Command lit) const {
  namespace json = boost::json;
  TempDir scratch;
  lit.environment["TMPDIR"] = scratch.path();
  lit.argv.insert(lit.argv.end(), {"-o", scratch / "results.json"});
  bool is_one_test = files_.front().test.path == files_.back().test.path;
  if (is_one_test)
    lit.argv.emplace_back("-j1");
  ProcessResult ran = run_process(lit, settings_.limits);
  // lit's own limit on each test needs psutil, so of several tests the one that hangs is not known.
  if (ran.ending.how == Ending::How::timed_out && files_.size() == 1)
    return {{"TIMEOUT"}};
  if (ran.ending.how != Ending::How::exited)
    return {files_.size(), {"SKIPPED", "lit " + ran.ending.describe()}};
  std::vector<LitResult> results(files_.size(), {"", std::string(last_lines(ran.out, 5))});
  if (!fs::exists(scratch / "results.json"))
    return results;

  json::error_code error;
  // Python writes an escape for half a surrogate pair, which is not JSON.
  static const Pattern surrogate(R"(\\ud[89a-f][0-9a-f]{2})");
  json::value all =
      json::parse(rewritten(read_file(scratch / "results.json"), surrogate, R"(\\ufffd)"), error);
  const json::value *tests = all.find_pointer("/tests", error);
  std::multimap<std::string, LitResult> by_name;
  for (const json::value &test :
       tests != nullptr && tests->is_array() ? tests->get_array() : json::array()) {
    auto text_at = [&](std::string_view pointer) {
      const json::value *found = test.find_pointer(pointer, error);
      return found != nullptr && found->is_string() ? std::string(found->get_string()) : "";
    };
    std::string name = text_at("/name");
    name.erase(0, name.rfind(" :: ") + std::string_view(" :: ").size());
    by_name.emplace(is_one_test ? in_suite(files_.front()) : name,
                    LitResult{text_at("/code"), text_at("/output")});
  }
  for (size_t i = 0; i < files_.size(); ++i)
    if (auto found = by_name.extract(in_suite(files_[i])))
      results[i] = found.mapped();
  return results;
}

RunResult LitRunner::interpret(const LitResult &result, const File &file, bool xfail_passes) {
  const auto &[code, output] = result;
  // A test that allows itself retries is green on its builders too.
  if (code == "PASS" || code == "FLAKYPASS" || (code == "XFAIL" && xfail_passes))
    return Passed{};
  if (code == "XFAIL")
    return CouldNotRun{"it is marked XFAIL, and fails as expected", true};
  if (code == "UNSUPPORTED")
    return CouldNotRun{fmt::format("lit calls it unsupported ({})", last_lines(trim(output), 1)),
                       true};
  if (code == "TIMEOUT" || code == "XPASS")
    return Failed{{.kind = code == "XPASS" ? Kind::xpass : Kind::timeout}, output};
  if (code != "FAIL" && code != "UNRESOLVED")
    return CouldNotRun{fmt::format("lit gives no result: {}", last_lines(trim(output), 1))};

  auto [failure, run_line] = lit::read_transcript(output);
  if (failure.kind == Kind::infrastructure)
    return CouldNotRun{failure.message.empty() ? "it was killed" : failure.message};
  if (code == "UNRESOLVED")
    failure.kind = Kind::unresolved;
  locate_failure(failure, file.text, run_line);
  return Failed{failure, output};
}

std::variant<std::vector<RunResult>, Missing> LitRunner::run_each(const Build &build,
                                                                  bool xfail_passes) {
  auto for_all = [&](const CouldNotRun &why) { return std::vector<RunResult>(files_.size(), why); };
  has_loaded_ = fs::exists(build.tools.folder / "bin/llvm-lit");
  if (!has_loaded_)
    return for_all({"its build has no bin/llvm-lit"});
  MissingTools unbuilt(build);
  StandIns stand_ins(build.tools.folder, unbuilt.of_this_build(), unbuilt.of_other_builds());
  Command lit = lit_command(build, stand_ins);
  if (!site_)
    site_ = find_site(build, lit);
  if (!site_)
    return for_all({fmt::format("its build does not have the suite in {}", folder_)});
  for (const File &file : files_) {
    fs::path in_build = *site_ / in_suite(file);
    // lit maps a source folder to only one site.
    lit.argv.push_back(suite_.project().is_runtime() ? in_build : build.source / file.test.path);
    // lit never clears `%t`, and what another tree's tools have left there could pass for output.
    std::error_code ignored;
    fs::remove_all(in_build.parent_path() / "Output", ignored);
  }

  std::vector<LitResult> results = run_lit(lit);
  StandIns::Calls calls = stand_ins.calls();
  std::vector<RunResult> runs;
  for (size_t i = 0; i < results.size(); ++i) {
    const auto &[code, output] = results[i];
    has_loaded_ = !code.empty();
    Strings called = calls.by_test;
    if (code.empty() || code == "UNSUPPORTED" || code == "UNRESOLVED" ||
        depends_on_a_tools_feature(files_[i].text))
      add_new(called, unbuilt.buildable(calls.by_configuration));
    // A test is unresolved if a file that it redirects from is missing.
    auto lack =
        unbuilt.explain(called, output, code == "FAIL" || code == "XFAIL" || code == "UNRESOLVED");
    if (const auto *needed = std::get_if<Missing>(&lack))
      return *needed;
    const auto *absent = std::get_if<CouldNotRun>(&lack);
    runs.push_back(absent != nullptr ? *absent : interpret(results[i], files_[i], xfail_passes));
  }
  return runs;
}

/// lit takes longer to start than most tests take to run, so it is given the test several times.
/// The result is empty unless each of those runs has passed or failed. They share one `%t`, so it
/// is also empty if only one of them ends as the run `alone` did: the rest have met its files.
std::vector<RunResult> LitRunner::run_repeatedly(const Build &build, bool xfail_passes,
                                                 unsigned times, const RunResult &alone) const {
  LitRunner repeated = *this;
  repeated.files_.assign(times, files_.front());
  if (settings_.limits.time)
    repeated.settings_.limits.time = *settings_.limits.time + time_for_repeats;
  auto outcome = repeated.run_each(build, xfail_passes);
  const auto *results = std::get_if<std::vector<RunResult>>(&outcome);
  auto has_no_result = [](const RunResult &run) {
    return std::holds_alternative<CouldNotRun>(run);
  };
  auto is_as_alone = [&](const RunResult &run) { return end_alike(run, alone); };
  if (results == nullptr || std::ranges::any_of(*results, has_no_result) ||
      std::ranges::count_if(*results, is_as_alone) <= 1)
    return {};
  return *results;
}

std::variant<Observation, Missing> LitRunner::run(const Build &build, Runs runs) {
  std::optional<Missing> missing;
  std::vector<RunResult> ready;
  RunResult alone;
  unsigned left = runs.count;
  unsigned at_once = 1;
  Observation seen = repeat_runs(runs.count, [&](bool /*has_failed*/) -> RunResult {
    if (ready.empty() && at_once > 1 && left > 1)
      ready = run_repeatedly(build, runs.xfail_passes, std::min(left, at_once), alone);
    if (ready.empty()) {
      Stopwatch clock;
      auto outcome = run_each(build, runs.xfail_passes);
      if (const auto *needed = std::get_if<Missing>(&outcome)) {
        missing = *needed;
        return CouldNotRun{};
      }
      ready = std::get<std::vector<RunResult>>(outcome);
      alone = ready.front();
      at_once = left == runs.count ? static_cast<unsigned>(time_for_repeats / clock.elapsed()) : 1;
    }
    --left;
    RunResult result = ready.back();
    ready.pop_back();
    return result;
  });
  if (missing)
    return *missing;
  if (!has_loaded_ && seen.state == Observation::State::not_run)
    seen.state = Observation::State::unbuildable;
  return seen;
}

} // namespace culprit::bisect
