#include "lit_test/lit_test.hpp"

#include "culprit/core/back_end.hpp"
#include "culprit/core/error.hpp"
#include "culprit/core/outputs.hpp"
#include "culprit/core/pattern.hpp"
#include "lit_test/checks.hpp"
#include "lit_test/usual_names.hpp"
#include "text/narrowing.hpp"

namespace culprit::reducer {
namespace {

struct Test {
  std::string text;
  Strings command; ///< fails on it, or prints the wrong output
};

const Pattern &triple_flag() {
  static const Pattern flag(R"( --?(?:m?triple|target|march)[= ]([\w.-]+))");
  return flag;
}

const Pattern &triple_line() {
  static const Pattern line(R"re((?m)^ *target triple = "([^"]*)".*\n)re");
  return line;
}

/// Edits the IR in the ways that reviewers ask for, as far as it still shows the bug.
std::string tidied(Session &session, const Reduced &reduced) {
  static const Pattern undef(R"(\bundef\b)");
  static const Pattern integer(R"((\bi\d+ (?:[%\w.-]+, )?)undef\b)");
  static const Pattern pointer(R"((\bptr (?:addrspace\(\d+\) )?)undef\b)");
  Engine engine(
      reduced.text, cost_of, reduced.judge, 1, [](const std::string &) {}, session.progress);
  if (!reduced.right)
    narrow_integers(engine);
  if (std::string scalars =
          rewritten(rewritten(engine.text(), integer, "\\10"), pointer, "\\1null");
      matches(engine.text(), undef) &&
      !engine.try_detour(rewritten(scalars, undef, "zeroinitializer")))
    engine.try_detour(rewritten(engine.text(), undef, "poison"));
  engine.try_detour(with_usual_names(engine.text()));
  return engine.text();
}

class TestWriter {
public:
  TestWriter(Session &session, const Reduced &reduced)
      : session_(session), reduced_(reduced), language_(*session.language),
        tool_(tool_name(reduced.command.front())) {
    static const Pattern version(R"(-[\d.]+$)");
    tool_ = rewritten(tool_, version, "");
  }

  std::optional<Test> write() {
    Test plain{&language_ == &ir_language ? tidied(session_, reduced_) : reduced_.text,
               reduced_.command};
    std::vector<Test> forms = with_triple_in_command(plain);
    forms.push_back(plain);
    if (!reduced_.good.empty() && (tool_ == "llc" || tool_ == "opt"))
      for (const Test &form : forms)
        if (std::optional<Test> test = with_checks(form))
          return test;
    if (reduced_.right)
      return execution_test(plain);
    if (!reduced_.failure)
      return std::nullopt;
    for (const Test &form : forms)
      if (Test test{header(form, run_words(form.command, "%s") + discarding(form.command), false) +
                        form.text,
                    form.command};
          reduced_.fails(test.command, test.text))
        return test;
    return std::nullopt;
  }

private:
  ProcessResult run(const Strings &command) {
    ++session_.result.tool_runs;
    Environment environment = without_symbolizer();
    environment["TMPDIR"] = scratch_.path();
    return run_process({with_input(command, file_), {}, environment}, session_.request.limits);
  }

  /// LLVM's tests of llc name their target in the RUN line, and never rely on the host's.
  std::vector<Test> with_triple_in_command(const Test &test) {
    static const Pattern host(R"(Default target: (\S+))");
    static const Pattern names_triple(R"( --?mtriple[= ])");
    if (tool_ != "llc" || &language_ != &ir_language)
      return {};
    Test moved{rewritten(test.text, triple_line(), ""), test.command};
    std::string triple;
    if (matches(join(test.command, " "), names_triple))
      return {moved};
    // -march alone takes the operating system from the host.
    if (auto march = std::ranges::find_if(
            moved.command, [](const std::string &word) { return word.starts_with("-march="); });
        march != moved.command.end() && !matches(test.text, triple_line())) {
      *march = replace_all(replace_all(*march, "-march=", "-mtriple="), "x86-64", "x86_64");
      return {moved};
    }
    if (!matches(test.text, triple_line(), &triple) &&
        !matches(run({test.command.front(), "--version"}).out, host, &triple))
      return {};
    moved.text = std::string(trim(moved.text)) + "\n";
    moved.command.insert(moved.command.begin() + 1, "-mtriple=" + triple);
    return {moved};
  }

  /// The command as a RUN line has it, with `input` for `@@`.
  std::string run_words(const Strings &command, const std::string &input) const {
    std::string line = tool_;
    bool is_cc1 = has(command, "-cc1");
    if (tool_.starts_with("clang"))
      line = is_cc1 ? "%clang_cc1" : "%" + replace_all(tool_, "++", "xx");
    for (const std::string &word : std::span(command).subspan(1))
      if (word != "-cc1" && word != "-fno-crash-diagnostics" && word != input_marker)
        line += " " + replace_all(shell_line({replace_all(word, "%", "%%")}), input_marker, "%s");
      else if (word == input_marker && input == "%s")
        line += " %s";
    return input == "%s" ? line : line + " " + input;
  }

  static std::string discarding(const Strings &command) {
    static const Pattern names_output(R"( --?(o[ =]|disable-output))");
    return matches(join(command, " "), names_output) ? "" : " -o /dev/null";
  }

  /// A test of llc needs no line for its target, as it goes into that target's folder.
  std::string header(const Test &test, const std::string &run_line, bool has_checks) const {
    static const Pattern needs_asserts(R"( --?(debug|stats))");
    static const Pattern assertion(R"(^Assertion|UNREACHABLE)");
    std::string flags = join(test.command, " ");
    Strings features;
    // Without checks, a build without assertions would pass the test whatever it did.
    if (matches(flags, needs_asserts) ||
        (!has_checks && reduced_.failure &&
         (matches(reduced_.failure->message, assertion) || !reduced_.failure->file.empty())))
      features.emplace_back("asserts");
    if (std::string triple;
        tool_ != "llc" &&
        (matches(flags, triple_flag(), &triple) || matches(test.text, triple_line(), &triple)) &&
        !back_end_of(triple).empty())
      features.push_back(lower(back_end_of(triple)) + "-registered-target");
    std::string text = fmt::format("{} RUN: {}\n", language_.comment, run_line);
    if (!features.empty())
      text += fmt::format("{} REQUIRES: {}\n", language_.comment, join(features, ", "));
    return text + "\n";
  }

  /// Whether the tool succeeds on `test`, and FileCheck accepts its output.
  bool passes(Strings printing, const fs::path &tool, const std::string &test) {
    write_file(file_, test);
    printing.front() = tool;
    ProcessResult done = run(printing);
    write_file(scratch_ / "output", done.out);
    return done.ending.succeeded() &&
           run({session_.find_tool_beside(tool, "FileCheck"), std::string(input_marker),
                "--input-file", scratch_ / "output"})
               .ending.succeeded();
  }

  std::optional<Test> with_checks(const Test &form) {
    bool is_mir = &language_ == &mir_language;
    Strings flags = without_output_flags(form.command);
    if (tool_ == "opt")
      flags.insert(flags.begin() + 1, "-S");
    Strings printing = flags;
    printing.insert(printing.end(), {"-o", "-"});
    std::string head =
        header(form, run_words(flags, is_mir ? "%s -o -" : "< %s") + " | FileCheck %s", true);
    write_file(file_, form.text);
    Strings on_good = printing;
    on_good.front() = reduced_.good;
    ProcessResult right = run(on_good);
    if (!right.ending.succeeded())
      return std::nullopt;
    for (bool by_script : {true, false}) {
      std::optional<std::string> text =
          by_script ? checks_by_update_script(head + form.text, language_, tool_, reduced_.good,
                                              session_.request)
                    : head + with_own_checks(form.text, language_, right.out);
      if (text && passes(printing, reduced_.good, *text) &&
          (reduced_.failure ? reduced_.fails(printing, *text)
                            : !passes(printing, printing.front(), *text)))
        return Test{*text, reduced_.failure ? form.command : printing};
    }
    return std::nullopt;
  }

  /// Runs the compiled program, and checks what it prints and its exit status.
  Test execution_test(const Test &form) const {
    Strings flags = without_output_flags(form.command);
    std::string text = "; REQUIRES: native\n; RUN: " + run_words(flags, "%s");
    text += tool_ == "llc"
                ? " -filetype=obj -o %t.o\n; RUN: cc -no-pie %t.o -o %t -lm\n; RUN: sh -c '%t"
                : " -o %t.bc\n; RUN: sh -c 'lli -O0 %t.bc";
    text += "; echo \"exit $?\"' | FileCheck %s --match-full-lines\n\n";
    return {
        text +
            check_lines(fmt::format("{}exit {}", reduced_.right->out, reduced_.right->ending.code),
                        ";") +
            "\n" + form.text,
        form.command};
  }

  Session &session_;
  const Reduced &reduced_;
  const Language &language_;
  std::string tool_; ///< as a test calls it
  TempDir scratch_;
  fs::path file_ = scratch_ / ("test" + std::string(language_.extension));
};

} // namespace

bool add_lit_test(Session &session, const Reduced &reduced) {
  const Request &request = session.request;
  Result &result = session.result;
  if (!request.lit && !request.adds_test)
    return false;
  std::optional<Test> test;
  try {
    test = TestWriter(session, reduced).write();
  } catch (const Error &error) {
    result.notes.push_back(fmt::format("there is no lit test: {}", error.what()));
    return false;
  }
  if (!test) {
    result.notes.emplace_back(
        "there is no new lit test, as none that was tried fails now and passes on the good tool");
    return false;
  }
  result.test = test->text;
  if (!request.lit)
    return false;
  if (!contains(test->text, "CHECK"))
    result.notes.emplace_back(
        reduced.good.empty()
            ? "the test has no CHECK lines, as those come from the tool that --good names"
            : "the test has no CHECK lines, as the failing command prints no text to check");
  result.command = test->command;
  session.write(test->text, test->text);
  return true;
}

} // namespace culprit::reducer
