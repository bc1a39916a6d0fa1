// Replaying a lit test from its file, with no shell and no lit configuration.
#pragma once

#include "culprit/core/run.hpp"
#include "culprit/core/shell.hpp"

#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

namespace culprit::lit {

using Features = std::set<std::string>;

/// One command of a pipeline, with `not` and `env` taken off. Substitutions are still in place.
struct Step {
  Strings argv;
  std::vector<shell::Redirection> redirections;
  Environment environment;
  int negations = 0;
  bool expects_crash = false;
};

struct Pipeline {
  shell::Pipeline::When when = shell::Pipeline::When::always;
  std::vector<Step> steps;
};

struct RunLine {
  size_t number = 0;
  std::string text; ///< with its continuations
  std::vector<Pipeline> pipelines;
};

struct Test {
  std::vector<RunLine> run_lines;
  Strings xfail;
  Strings required;
  Strings unsupported;

  /// The tools that the RUN lines start, in order of first use.
  Strings tools() const;
};

/// llc, opt, FileCheck and the other tools that a test may run unless configured.
Strings default_allowed_tools();

/// Reads a test's directives. A form that is not replayed, or a tool that is not allowed, makes
/// the whole test one that could not run.
std::variant<Test, CouldNotRun> parse(std::string_view text, const Strings &allowed_tools);

/// Evaluates a REQUIRES, UNSUPPORTED or XFAIL expression; nothing if it is malformed.
std::optional<bool> evaluate(std::string_view expression, const Features &features);
/// The features that LLVM's lit configuration would derive from a tool's `--version` text.
Features features_of(std::string_view version_text);

struct Setting {
  fs::path file;        ///< the test
  fs::path source_root; ///< the test may read below this, and write only in its scratch folder
  Toolbox tools;
  Features extra_features;
  Limits limits = default_tool_limits; ///< on each command
  Environment environment;
  const Stop *stop = nullptr;
};

/// The failing command by itself.
struct Invocation {
  Strings argv;      ///< the tool's name and its arguments, with `@@` for the input
  std::string input; ///< the test, or what earlier commands made of it
};

struct Replay {
  /// lit's result for the test.
  enum class Code : std::uint8_t { pass, fail, xfail, xpass, unsupported, not_replayed };
  Code code = Code::not_replayed;
  /// What that shows about the compiler: an expected failure or an unsupported test shows nothing.
  RunResult result;
  /// The first command that went wrong, also under XFAIL.
  std::optional<Failed> first_failure;
  /// The tool that failed, or for a mismatch the one that fed FileCheck, if it can run alone.
  std::optional<Invocation> invocation;
  std::string run_line; ///< the failing one
};

Replay replay(const Test &test, const Setting &setting);

/// The RUN line that begins on line `line` of a test, with its continuations; empty if none does.
std::string run_line_at(std::string_view test_text, size_t line);
/// The function that the check on line `line` of a test is about; empty if there is none.
std::string function_checked_at(std::string_view test_text, size_t line);

} // namespace culprit::lit
