// The commands of a pipeline run one after the other, each on the whole output of the one before.
// That gives lit's result, and shows a crash even where `2>&1` sends its message into FileCheck.
#include "culprit/core/lit.hpp"

#include "culprit/core/error.hpp"
#include "sandbox.hpp"

namespace culprit::lit {
namespace {

using Redirect = shell::Redirection::Kind;

/// Where a stream goes.
struct Sink {
  enum class To : std::uint8_t { pipe, terminal, file };
  To to = To::pipe;
  fs::path file;
  bool append = false;
  bool operator==(const Sink &) const = default;
};

/// A step with its substitutions made and its paths checked.
struct Prepared {
  Command command;
  Strings argv; ///< with the tool's name for its path
  Sink out{Sink::To::pipe};
  Sink err{Sink::To::terminal};
  bool redirects_input = false;
};

/// Whether lit counts the step as a success, by its `not`s.
bool succeeds(const Step &step, Ending ending) {
  bool crashed = ending.how == Ending::How::signalled;
  if (step.expects_crash)
    return crashed == (step.negations % 2 == 0);
  if (step.negations == 1)
    return !ending.succeeded() && !crashed;
  return ending.succeeded() == (step.negations % 2 == 0);
}

/// The step as a command of its own on one input file, which writes no file.
std::optional<Invocation> isolate(const Prepared &step, const Sandbox &sandbox) {
  Invocation result{{step.argv.front()}};
  fs::path input = step.command.input;
  bool named = false;
  for (size_t i = 1; i < step.argv.size(); ++i) {
    const std::string &argument = step.argv[i];
    std::error_code ignored;
    if (argument == "-o") {
      ++i;
    } else if (!argument.starts_with('-') && !named &&
               fs::is_regular_file(sandbox.scratch() / argument, ignored)) {
      input = sandbox.scratch() / argument;
      named = true;
    } else if (contains(argument, sandbox.scratch().native())) {
      return std::nullopt;
    } else if (argument != "-" && !argument.starts_with("-o=")) {
      result.argv.push_back(argument);
    }
  }
  if (input == "/dev/null" || !fs::is_regular_file(input))
    return std::nullopt;
  result.argv.emplace_back(input_marker);
  if (has(Strings{"llc", "opt", "llvm-as", "llvm-dis", "llvm-mc"}, step.argv.front()))
    result.argv.insert(result.argv.end(), {"-o", "/dev/null"});
  result.input = read_file(input);
  return result;
}

class Replayer {
public:
  explicit Replayer(const Setting &setting)
      : setting_(setting), sandbox_(setting.file, setting.source_root) {}

  /// Fills in the first failure, if there is one.
  Replay run(const Test &test) {
    for (const RunLine &line : test.run_lines)
      for (const Pipeline &pipeline : line.pipelines)
        for (const Step &step : pipeline.steps)
          prepare(step); // refuses the test before any of it has run
    for (const RunLine &line : test.run_lines) {
      Replay failure = run(line);
      if (failure.first_failure) {
        failure.run_line = line.text;
        locate_mismatch(failure.first_failure->failure, line);
        return failure;
      }
    }
    return {};
  }

private:
  Replay run(const RunLine &line) {
    using enum shell::Pipeline::When;
    Replay last;
    for (const Pipeline &pipeline : line.pipelines)
      if (pipeline.when == always ||
          (pipeline.when == after_failure) == last.first_failure.has_value())
        last = run(pipeline);
    return last;
  }

  Replay run(const Pipeline &pipeline) {
    Replay result;
    std::optional<Prepared> producer;
    for (const Step &step : pipeline.steps) {
      Prepared prepared = prepare(step);
      if (producer && !prepared.redirects_input)
        prepared.command.input = pipe_file();
      std::optional<Failed> failed = execute(step, prepared);
      if (failed && !result.first_failure) {
        bool mismatch = failed->failure.kind == Kind::mismatch;
        if (mismatch && !producer)
          producer = last_writer_;
        if (!mismatch || producer)
          result.invocation = isolate(mismatch ? *producer : prepared, sandbox_);
        result.first_failure = std::move(failed);
      }
      if (step.argv.front() != "FileCheck")
        last_writer_ = prepared;
      producer = std::move(prepared);
    }
    return result;
  }

  std::optional<Failed> execute(const Step &step, const Prepared &prepared) {
    const std::string &tool = step.argv.front();
    // lit's shell cannot open it, and so leaves the test unresolved.
    if (!fs::exists(prepared.command.input))
      return Failed{
          {.kind = Kind::unresolved, .tool = tool, .message = "its input file is missing"}};
    ProcessResult run = run_process(prepared.command, setting_.limits, {.stop = setting_.stop});
    ++pipes_;
    write_file(pipe_file(), "");
    deliver(prepared.out, run.out);
    if (!prepared.command.merge_stderr)
      deliver(prepared.err, run.err);

    RunResult result =
        interpret(tool, run.ending, prepared.command.merge_stderr ? run.out : run.err);
    if (const auto *could_not = std::get_if<CouldNotRun>(&result))
      throw Error("this: {}", could_not->reason);
    if (run.ending.how != Ending::How::timed_out && succeeds(step, run.ending))
      return std::nullopt;
    if (auto *failed = std::get_if<Failed>(&result))
      return std::move(*failed);
    return Failed{{.kind = Kind::error, .tool = tool, .message = "succeeded, and was to fail"}};
  }

  Prepared prepare(const Step &step) const {
    auto tool = setting_.tools.find(step.argv.front());
    if (tool == setting_.tools.end())
      throw Error("the missing tool `{}`", step.argv.front());
    Prepared result{.argv = sandbox_.arguments(step.argv)};
    result.command = {result.argv, sandbox_.scratch(), setting_.environment};
    result.command.argv.front() = tool->second;
    for (const auto &[name, value] : step.environment)
      result.command.environment[name] = value ? sandbox_.substitute(*value) : value;
    if (step.expects_crash) {
      result.command.environment.merge(without_symbolizer());
      result.command.environment["LLVM_DISABLE_CRASH_REPORT"] = "1";
    }
    for (const shell::Redirection &redirection : step.redirections) {
      std::string target = sandbox_.substitute(redirection.target);
      if (redirection.kind == Redirect::read) {
        result.command.input = sandbox_.readable(target);
        result.redirects_input = true;
      } else if (redirection.kind == Redirect::duplicate) {
        result.err = result.out;
      } else {
        Sink sink{Sink::To::file, sandbox_.writable(target), redirection.kind == Redirect::append};
        (redirection.fd == 1 ? result.out : result.err) = sink;
        if (redirection.kind == Redirect::both)
          result.err = sink;
      }
    }
    result.command.merge_stderr = result.out == result.err;
    return result;
  }

  void deliver(const Sink &sink, const std::string &data) const {
    if (sink.to == Sink::To::pipe)
      write_file(pipe_file(), data);
    else if (sink.to == Sink::To::file)
      write_file(sink.file,
                 sink.append && fs::exists(sink.file) ? read_file(sink.file) + data : data);
  }

  /// What the latest command wrote to its pipe.
  fs::path pipe_file() const { return sandbox_.scratch() / fmt::format(".pipe{}", pipes_); }

  void locate_mismatch(Failure &failure, const RunLine &line) const {
    if (failure.kind != Kind::mismatch)
      return;
    failure.run_line = line.text;
    if (failure.check_line != 0)
      failure.function = function_checked_at(read_file(setting_.file), failure.check_line);
  }

  const Setting &setting_;
  Sandbox sandbox_;
  std::optional<Prepared> last_writer_;
  int pipes_ = 0;
};

Features features_for(const Test &test, const Setting &setting) {
  Features features = setting.extra_features;
  if (test.required.empty() && test.unsupported.empty() &&
      (test.xfail.empty() || has(test.xfail, "*")))
    return features;
  std::string version;
  for (const std::string &name : test.tools())
    if (auto tool = setting.tools.find(name); tool != setting.tools.end() && version.empty())
      if (name != "FileCheck" && name != "count")
        version = run_process({{tool->second, "--version"}}, setting.limits).out;
  features.merge(features_of(version));
  return features;
}

} // namespace

Replay replay(const Test &test, const Setting &setting) {
  using enum Replay::Code;
  Features features = features_for(test, setting);
  auto holds = [&](const std::string &condition) {
    return condition == "*" || evaluate(condition, features) == true;
  };
  if (auto unmet = std::ranges::find_if_not(test.required, holds); unmet != test.required.end())
    return {unsupported, CouldNotRun{fmt::format("it requires `{}`", *unmet), true}};
  if (auto met = std::ranges::find_if(test.unsupported, holds); met != test.unsupported.end())
    return {unsupported, CouldNotRun{fmt::format("it is unsupported on `{}`", *met), true}};

  Replay result;
  try {
    result = Replayer(setting).run(test);
  } catch (const Error &form) {
    return {not_replayed,
            CouldNotRun{fmt::format("it is not replayed, because of {}", form.what())}};
  }
  bool expected = std::ranges::any_of(test.xfail, holds);
  if (result.first_failure && (!expected || result.first_failure->failure.kind == Kind::timeout)) {
    result.code = fail;
    result.result = *result.first_failure;
  } else if (result.first_failure) {
    result.code = xfail;
    result.result = CouldNotRun{"it is marked XFAIL, and fails as expected", true};
  } else if (expected) {
    result.code = xpass;
    result.result = Failed{{.kind = Kind::xpass}};
  } else {
    result.code = pass;
  }
  return result;
}

} // namespace culprit::lit
