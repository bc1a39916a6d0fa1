// Reduces a FileCheck mismatch. An empty file would fail FileCheck too, so the test is first cut
// down only to its failing function and checks. It is reduced further only if there is a good
// compiler, and only while the two compilers' outputs differ in the same way.
#include "culprit/core/error.hpp"
#include "culprit/core/pattern.hpp"
#include "judges/difference.hpp"
#include "search/shrink.hpp"
#include "session.hpp"
#include "text/passes.hpp"
#include "text/text_reducer.hpp"

namespace culprit::reducer {
namespace {

/// Judges a whole test by replaying it.
class LitJudge : public Judge {
public:
  LitJudge(const Request &request, Toolbox tools, Toolbox good_tools, const Failure &failure)
      : request_(request), tools_(std::move(tools)), good_tools_(std::move(good_tools)),
        signature_(failure) {}

  Answer judge(size_t /*slot*/, const std::string &text, const Stop *stop) override {
    return {.fails = outcome(text, tools_, stop) == Outcome::same_failure &&
                     (good_tools_.empty() || outcome(text, good_tools_, stop) == Outcome::pass)};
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
    fs::path file = scratch / request_.input.filename();
    write_file(file, text);
    lit::Replay replay =
        lit::replay(std::get<lit::Test>(test), {file, scratch.path(), tools, request_.features,
                                                request_.limits, without_symbolizer(), stop});
    return outcome_of(replay.first_failure ? *replay.first_failure : replay.result, signature_);
  }

  const Request &request_;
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
      runners_.emplace_back(Runner::Options{"input.ll", session.request.fork_server, true, true});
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

bool is_lit_directive(std::string_view line) {
  static const Pattern directive(R"((RUN|XFAIL|REQUIRES|UNSUPPORTED):)");
  return matches(line, directive);
}

/// The test with one RUN line at the top, and only that line's checks.
std::string with_one_run_line(std::string_view text, const std::string &run_line) {
  static const Pattern check(
      R"(^\s*;+\s*([\w-]+?)(?:-(?:NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-\d+))?:)");
  std::string result = "; RUN: " + run_line + "\n";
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

/// A pass that drops top-level entities together with the comments before them, and leaves the rest
/// of the text as written.
Pass entity_pass(Engine &engine, const std::string &function) {
  auto cut = [&engine, name = "@" + function](Selection &selection) {
    text::Document document(engine.text());
    std::set<const text::Entity *> chosen;
    for (const text::Entity &entity : document.entities)
      if (entity.name() != name && !entity.name().empty() && selection.next())
        chosen.insert(&entity);
    // Entities that others still use must stay, but a declaration is enough for a function.
    for (text::Entity &entity : document.entities)
      if (chosen.contains(&entity) && entity.is_definition() && text::parameters_of(entity) != 0) {
        text::remove_body(entity);
        std::string head = text::spell(entity.head);
        std::string directives;
        for (std::string_view line : lines_of(entity.source))
          if (is_lit_directive(line))
            directives.append(line).append("\n");
        entity.source = document.own(directives + head + "\n");
      }
    std::set<std::string_view> needed = text::reachable_from(
        document, [&](const text::Entity &entity) { return !chosen.contains(&entity); });
    std::string result;
    for (const text::Entity &entity : document.entities)
      for (std::string_view line : lines_of(entity.source))
        if (needed.contains(entity.name()) || is_lit_directive(line))
          result.append(line).append("\n");
    return result;
  };
  return text_pass("functions", cut);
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
  if (!judge.has_difference())
    return;
  // Do not save intermediate results: the test with its checks stays on disk until this reduction
  // is confirmed.
  Engine engine(text, judge, session.jobs, [](const std::string &) {}, session.progress);
  shrink(engine, clues_for(failure, command));
  Result &result = session.result;
  result.difference = judge.confirmed_diff(engine.text());
  result.tool_runs += judge.runs();
  if (result.difference.empty())
    return;
  result.command = command;
  result.run_line.clear();
  result.checked_on_good = true;
  session.save(engine.text(), session.request.lit ? run_line_for(command) : "");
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

  LitJudge judge(session.request, tools, good_tools, failure);
  result.checked_on_good = judge.check_good(text);
  Engine engine = session.start(text, judge);
  engine.try_each({[&](const Stop *) { return with_one_run_line(text, line.text); }});
  engine.run({entity_pass(engine, failure.function), line_pass(engine, [](std::string_view other) {
                return trim(other).empty() || trim(other) == ";";
              })});
  result.tool_runs += judge.runs();
  if (result.checked_on_good && replay.invocation->input == text)
    reduce_difference(session, engine.text(), *replay.invocation, failure);
  else if (!good_tools.empty() && !result.checked_on_good)
    result.notes.emplace_back(
        "the test does not pass on the good tool either, so that was not used");
}

} // namespace culprit::reducer
