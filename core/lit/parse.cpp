#include "culprit/core/lit.hpp"

#include "culprit/core/error.hpp"
#include "culprit/core/pattern.hpp"
#include "sandbox.hpp"

namespace culprit::lit {
namespace {

/// Takes `env`'s options and assignments off the front of `words`.
void take_environment(std::span<const std::string> &words, Environment &environment) {
  static const Pattern loads_code(R"(^(LD_|DYLD_|GCONV_|PATH$|LLVM_SYMBOLIZER_PATH$)|SAN_)");
  while (!words.empty()) {
    const std::string &word = words.front();
    size_t equals = word.find('=');
    if (word == "-u" && words.size() > 1) {
      environment[words[1]] = std::nullopt;
      words = words.subspan(2);
    } else if (word.starts_with('-')) {
      throw Error("`env {}`", word);
    } else if (equals == std::string::npos) {
      return;
    } else if (std::string name = word.substr(0, equals); matches(name, loads_code)) {
      throw Error("setting {}, which can load other code", name);
    } else {
      environment[name] = word.substr(equals + 1);
      words = words.subspan(1);
    }
  }
}

Step step_of(const shell::SimpleCommand &command, const Strings &allowed_tools) {
  Step step{.redirections = command.redirections};
  std::span<const std::string> words = command.words;
  while (!words.empty() && (words.front() == "not" || words.front() == "env")) {
    bool is_env = words.front() == "env";
    words = words.subspan(1);
    if (is_env) {
      take_environment(words, step.environment);
    } else if (step.expects_crash) {
      throw Error("`not` after `not --crash`");
    } else if (!words.empty() && words.front() == "--crash") {
      step.expects_crash = true;
      words = words.subspan(1);
    } else {
      ++step.negations;
    }
  }
  if (words.empty())
    throw Error("`{}` without a command", command.words.front());
  step.argv.assign(words.begin(), words.end());
  for (const std::string &word : command.words)
    check_substitutions(word);
  for (const shell::Redirection &redirection : command.redirections)
    check_substitutions(redirection.target);
  if (!has(allowed_tools, step.argv.front()))
    throw Error("the tool `{}`, which is not in test.allowed_tools", step.argv.front());
  check_flags(step.argv);
  return step;
}

void parse_commands(RunLine &line, const Strings &allowed_tools) {
  auto parsed = shell::parse(line.text);
  if (const auto *unsupported = std::get_if<shell::Unsupported>(&parsed))
    throw Error("{}", unsupported->form);
  for (const shell::Pipeline &pipeline : std::get<shell::CommandLine>(parsed)) {
    line.pipelines.push_back({.when = pipeline.when});
    for (const shell::SimpleCommand &command : pipeline.commands)
      line.pipelines.back().steps.push_back(step_of(command, allowed_tools));
  }
}

/// Adds the comma-separated expressions of one line. If the previous line ended in a backslash, the
/// first of them continues that line's last.
void add_conditions(Strings &conditions, std::string_view text) {
  for (std::string_view part : split(text, ',')) {
    if (trim(part).empty())
      continue;
    if (!conditions.empty() && conditions.back().ends_with('\\'))
      conditions.back().replace(conditions.back().size() - 1, 1, trim(part));
    else
      conditions.emplace_back(trim(part));
  }
}

void add_run_line(std::vector<RunLine> &lines, size_t number, std::string_view text) {
  if (!lines.empty() && lines.back().text.ends_with('\\')) {
    std::string &continued = lines.back().text;
    continued.pop_back();
    continued += text.substr(0, text.find_last_not_of(" \t") + 1);
  } else if (!trim(text).empty()) {
    lines.push_back({.number = number, .text = std::string(trim(text))});
  }
}

} // namespace

Strings default_allowed_tools() {
  return {"llc",          "opt",       "llvm-as", "llvm-dis", "llvm-mc", "llvm-objdump",
          "llvm-readobj", "FileCheck", "count",   "not",      "env"};
}

Strings Test::tools() const {
  Strings names;
  for (const RunLine &line : run_lines)
    for (const Pipeline &pipeline : line.pipelines)
      for (const Step &step : pipeline.steps)
        if (!has(names, step.argv.front()))
          names.push_back(step.argv.front());
  return names;
}

std::string run_line_at(std::string_view test_text, size_t line) {
  std::vector<RunLine> found;
  size_t number = 0;
  for (std::string_view text : lines_of(test_text))
    if (size_t at = text.find("RUN:"); ++number >= line && at != std::string_view::npos)
      add_run_line(found, number, text.substr(at + 4));
  return !found.empty() && found.front().number == line ? found.front().text : "";
}

std::variant<Test, CouldNotRun> parse(std::string_view text, const Strings &allowed_tools) {
  static const Pattern directive(
      R"((RUN:|XFAIL:|REQUIRES:|UNSUPPORTED:|ALLOW_RETRIES:|END\.|REDEFINE:|DEFINE:)(.*))");
  Test test;
  size_t number = 0;
  for (std::string_view line : lines_of(text)) {
    ++number;
    std::string keyword;
    std::string rest;
    if (!matches(line, directive, &keyword, &rest))
      continue;
    if (keyword == "RUN:")
      add_run_line(test.run_lines, number, rest);
    else if (keyword == "XFAIL:")
      add_conditions(test.xfail, rest);
    else if (keyword == "REQUIRES:")
      add_conditions(test.required, rest);
    else if (keyword == "UNSUPPORTED:")
      add_conditions(test.unsupported, rest);
    else if (keyword != "END.")
      return CouldNotRun{fmt::format("line {} uses `{}`, which is not replayed", number, keyword)};
    else if (trim(rest).empty())
      break;
  }

  if (test.run_lines.empty())
    return CouldNotRun{"the test has no RUN line"};
  if (test.run_lines.back().text.ends_with('\\'))
    return CouldNotRun{"the last RUN line ends in a backslash, and nothing continues it"};
  for (const Strings *conditions : {&test.xfail, &test.required, &test.unsupported})
    for (const std::string &condition : *conditions)
      if ((conditions != &test.xfail || condition != "*") && !evaluate(condition, {}))
        return CouldNotRun{fmt::format("the condition `{}` is malformed", condition)};
  for (RunLine &line : test.run_lines) {
    try {
      parse_commands(line, allowed_tools);
    } catch (const Error &form) {
      return CouldNotRun{fmt::format("the RUN line at line {} is not replayed, because of {}",
                                     line.number, form.what())};
    }
  }
  return test;
}

std::string function_checked_at(std::string_view test_text, size_t line) {
  static const Pattern definition(R"re(^\s*define\b[^@]*@(?:"([^"]*)"|([-\w.$]+)))re");
  static const Pattern machine_function(R"re(^name:\s*(?:['"](.*)['"]|(\S+)))re");
  static const Pattern label(R"(-LABEL:(.*))");
  static const Pattern word(R"(([\w.$]+))");
  std::vector<std::string_view> lines = lines_of(test_text);
  std::set<std::string> defined;
  std::string enclosing;
  std::string following;
  std::string last_label;
  for (size_t i = 0; i < lines.size(); ++i) {
    std::string quoted;
    std::string plain;
    if (matches(lines[i], definition, &quoted, &plain) ||
        matches(lines[i], machine_function, &quoted, &plain)) {
      defined.insert(quoted + plain);
      if (i < line)
        enclosing = quoted + plain;
      else if (following.empty())
        following = quoted + plain;
    }
    if (i < line && (trim(lines[i]) == "}" || lines[i] == "..." || lines[i] == "---"))
      enclosing.clear();
    if (i < line)
      matches(lines[i], label, &last_label);
  }
  if (!enclosing.empty())
    return enclosing;
  // A check outside any function belongs to the function that the preceding -LABEL names, or else
  // to the next function in the file.
  re2::StringPiece rest(last_label);
  for (std::string name; RE2::FindAndConsume(&rest, word, &name);)
    for (const std::string &candidate : {name, name.substr(1)}) // Mach-O adds an underscore
      if (defined.contains(candidate))
        return candidate;
  return following;
}

} // namespace culprit::lit
