// Reduces a FileCheck mismatch. An empty file would fail FileCheck too, so the test is first cut
// down only to its failing function and checks. It is reduced further only if there is a good
// compiler, and only while the two compilers' outputs differ in the same way.
#include "culprit/core/error.hpp"
#include "culprit/core/pattern.hpp"
#include "judges/difference.hpp"
#include "lit_test/lit_test.hpp"
#include "session.hpp"
#include "text/text_reducer.hpp"

namespace culprit::reducer {
namespace {

/// Judges a whole test by replaying it.
class LitJudge : public Judge {
public:
  LitJudge(const Request &request, Toolbox tools, Toolbox good_tools, const Failure &failure,
           fs::path name)
      : request_(request), name_(std::move(name)), tools_(std::move(tools)),
        good_tools_(std::move(good_tools)), signature_(failure) {}

  Answer judge(size_t /*slot*/, const std::string &text, const Stop *stop) override {
    return {.fails = fails(text, stop) &&
                     (good_tools_.empty() || outcome(text, good_tools_, stop) == Outcome::pass)};
  }

  bool fails(const std::string &text, const Stop *stop = nullptr) {
    return outcome(text, tools_, stop) == Outcome::same_failure;
  }

  /// Returns whether `text` passes with the good tools. If it does not, candidates are no longer
  /// required to.
  bool check_good(const std::string &text) {
    if (!good_tools_.empty() && outcome(text, good_tools_, nullptr) != Outcome::pass)
      good_tools_.clear();
    return !good_tools_.empty();
  }

private:
  Outcome outcome(const std::string &text, const Toolbox &tools, const Stop *stop) {
    count_runs();
    auto test = lit::parse(text, request_.allowed_tools);
    if (!std::holds_alternative<lit::Test>(test))
      return Outcome::could_not_run;
    TempDir scratch;
    fs::path file = scratch / name_;
    write_file(file, text);
    lit::Replay replay =
        lit::replay(std::get<lit::Test>(test), {file, scratch.path(), tools, request_.features,
                                                request_.limits, without_symbolizer(), stop});
    return outcome_of(replay.first_failure ? *replay.first_failure : replay.result, signature_);
  }

  const Request &request_;
  fs::path name_; ///< of the test's file
  Toolbox tools_;
  Toolbox good_tools_;
  Signature signature_;
};

/// Judges IR by how the outputs of the good and the bad tool differ on it.
class DifferenceJudge : public Judge {
public:
  DifferenceJudge(const Session &session, const Strings &command, const fs::path &good,
                  const std::string &text)
      : limits_(session.request.limits), commands_{command, command} {
    commands_[0].front() = good;
    while (runners_.size() < 2 * session.jobs)
      runners_.emplace_back(Runner::Options{"input" + std::string(session.language->extension),
                                            session.request.fork_server, true, true});
    if (auto both = outputs(0, text, nullptr))
      wanted_ = Difference::between((*both)[0], (*both)[1]);
  }

  bool has_difference() const { return !wanted_.empty(); }

  Answer judge(size_t slot, const std::string &text, const Stop *stop) override {
    auto both = outputs(slot, text, stop);
    return {.fails = both && Difference::between((*both)[0], (*both)[1]).is_part_of(wanted_)};
  }

  /// Returns the diff of the two outputs from plain runs; empty if it is not the difference being
  /// reduced.
  std::string confirmed_diff(const std::string &text) {
    count_runs(2);
    std::string good = runners_[0].run_plain(commands_[0], text, limits_, false).out;
    std::string bad = runners_[0].run_plain(commands_[1], text, limits_, false).out;
    return Difference::between(good, bad).is_part_of(wanted_) ? diff(good, bad) : "";
  }

private:
  std::optional<std::array<std::string, 2>> outputs(size_t slot, const std::string &text,
                                                    const Stop *stop) {
    std::array<std::string, 2> both;
    for (size_t i = 0; i < 2; ++i) {
      count_runs();
      ProcessResult run = runners_[2 * slot + i].run_fast(commands_.at(i), text, limits_, stop);
      if (!run.ending.succeeded())
        return std::nullopt;
      both.at(i) = std::move(run.out);
    }
    return both;
  }

  Limits limits_;
  std::array<Strings, 2> commands_;
  std::deque<Runner> runners_;
  Difference wanted_;
};

/// The test with one RUN line at the top, and only that line's checks.
std::string with_one_run_line(std::string_view text, const std::string &run_line,
                              const Language &language) {
  static const Pattern check(
      R"(^\s*(?:;|#|//)+\s*([A-Z][\w-]*?)(?:-(?:NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-\d+))?:)");
  std::string result = fmt::format("{} RUN: {}\n", language.comment, run_line);
  for (std::string_view line : lines_of(text)) {
    std::string prefix;
    bool is_foreign = matches(line, check, &prefix) &&
                      !matches(run_line, Pattern(R"([=, ])" + prefix + R"(($|[, ]))")) &&
                      (prefix != "CHECK" || contains(run_line, "check-prefix"));
    if (is_lit_directive(line) ? !contains(line, "RUN:") : !is_foreign)
      result.append(line).append("\n");
  }
  return result;
}

/// Converts a RUN line to a shell script that takes the test's path as `$1`.
std::string script_of(const lit::RunLine &line, const Toolbox &tools) {
  std::string script;
  for (const auto &[name, path] : tools)
    script += fmt::format("PATH={}:$PATH; ", shell_line({path.parent_path()}));
  script += "set -o pipefail; ";
  return script + replace_all(replace_all(line.text, "%s", R"("$1")"), "%t", R"("$1".tmp)");
}

void reduce_difference(Session &session, const std::string &text, const lit::Invocation &invocation,
                       const Failure &failure) {
  Strings command = invocation.argv;
  fs::path good = session.good_tool(command.front());
  command.front() = session.find_tool(command.front());
  std::ranges::replace(command, std::string("/dev/null"), std::string("-"));
  DifferenceJudge judge(session, command, good, text);
  Result &result = session.result;
  if (!judge.has_difference()) {
    result.notes.emplace_back("the failing function is not reduced, as the two tools' outputs "
                              "differ in no instruction or directive");
    return;
  }
  // Do not save intermediate results: the test with its checks stays on disk until this reduction
  // is confirmed.
  Engine engine(
      text, session.language->cost, judge, session.jobs, [](const std::string &) {},
      session.progress);
  session.language->shrink(engine, clues_for(failure, command));
  result.difference = judge.confirmed_diff(engine.text());
  result.tool_runs += judge.runs();
  if (result.difference.empty()) {
    result.notes.emplace_back("the failing function is not reduced, as plain runs did not show the "
                              "difference on a smaller one");
    return;
  }
  Strings whole_test = std::exchange(result.command, command);
  std::string run_line = std::exchange(result.run_line, "");
  if (add_lit_test(session, {engine.text(), command, good, judge}))
    return;
  if (!session.request.lit) {
    session.save(engine.text());
    return;
  }
  // No new checks tell the tools apart, so the test keeps its own.
  result.command = whole_test;
  result.run_line = run_line;
  result.difference.clear();
}

} // namespace

void reduce_mismatch(Session &session, const std::string &text, const lit::Test &test,
                     const lit::Replay &replay) {
  const Failure &failure = replay.first_failure->failure;
  Toolbox tools = session.find_tools(test);
  Toolbox good_tools;
  if (replay.invocation)
    if (fs::path good = session.good_tool(replay.invocation->argv.front()); !good.empty()) {
      good_tools = tools;
      good_tools[replay.invocation->argv.front()] = good;
    }
  Result &result = session.result;
  const lit::RunLine &line =
      *std::ranges::find(test.run_lines, replay.run_line, &lit::RunLine::text);
  result.signature = Signature(failure).text();
  result.command = {"bash", "-c", script_of(line, tools), "bash", std::string(input_marker)};
  result.run_line = line.text;
  session.progress.note("reducing: " + result.signature);

  const Language &language = *session.language;
  if (result.file.extension() == ".bc")
    throw Error("the result is a lit test, and {} would be bitcode; end its name in .ll",
                result.file.string());
  LitJudge judge(session.request, tools, good_tools, failure,
                 "test" + result.file.extension().string());
  if (!judge.fails(text))
    throw Error("the test does not fail in the same way as {}, in another folder; it may need its "
                "own extension, or a file beside it",
                result.file.filename().string());
  result.checked_on_good = judge.check_good(text);
  Engine engine = session.start(text, judge);
  engine.try_each({[&](const Stop *) { return with_one_run_line(text, line.text, language); }});
  std::vector passes{line_pass(engine, [&](std::string_view other) {
    return trim(other).empty() || trim(other) == language.comment;
  })};
  if (language.cut_functions != nullptr)
    passes.insert(passes.begin(), text_pass("functions", [&](Selection &selection) {
                    return language.cut_functions(engine.text(), failure.function, selection);
                  }));
  engine.run(passes);
  result.tool_runs += judge.runs();
  if (result.checked_on_good && replay.invocation->input == text) {
    reduce_difference(session, engine.text(), *replay.invocation, failure);
    return;
  }
  std::string_view reason = "any other body would fail its checks too; give --good to go on";
  if (result.checked_on_good || !replay.invocation)
    reason = "FileCheck's input does not come from one run of one tool on the test";
  else if (!good_tools.empty())
    reason = "the test does not pass on the good tool either";
  result.notes.push_back(fmt::format("the failing function is not reduced, as {}", reason));
}

} // namespace culprit::reducer
