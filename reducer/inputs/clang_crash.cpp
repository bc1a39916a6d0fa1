#include "inputs/clang_crash.hpp"

#include "culprit/core/error.hpp"
#include "culprit/core/outputs.hpp"
#include "culprit/core/pattern.hpp"
#include "source/compiler.hpp"

namespace culprit::reducer {
namespace {

struct Cc1 {
  Strings flags; ///< without the action, the source and whatever writes a file
  fs::path source;
  std::string level = "-O0";
  Strings llvm_flags;
  Strings llc_flags;
  bool stops_at_ir = false; ///< the command emits IR, so its target need not be built in
};

/// Splits the line into words. Returns nothing unless it is a single `clang -cc1` command.
std::optional<Strings> cc1_words(std::string_view text) {
  auto parsed = shell::parse(text);
  const auto *line = std::get_if<shell::CommandLine>(&parsed);
  if (line == nullptr || line->size() != 1 || line->front().commands.size() != 1 ||
      !has(line->front().commands.front().words, "-cc1"))
    return std::nullopt;
  return line->front().commands.front().words;
}

/// `words` begin with the program, and end with the source.
Cc1 read_cc1(const Strings &words, const fs::path &origin) {
  static const Pattern loads_code(R"(^@|^--?(load|plugin|add-plugin|fplugin|fpass-plugin))");
  static const Pattern action(
      R"(^-(S|emit-(obj|llvm|llvm-bc|llvm-only|codegen-only)|fsyntax-only|disable-free)$)");
  static const Pattern writes_next(
      R"(^-(o|MT|(dependency|opt-record|serialize-diagnostic|diagnostic-log|)"
      R"(header-include|stack-usage|split-dwarf)-file|split-dwarf-output|)"
      R"(dependency-dot|module-dependency-dir)$)");
  static const Pattern writes(
      R"(^-(o.*/|.*(output|-file|-dir|-path|-trace|-bitcode)=|save-temps))");
  static const Pattern level(R"(^-O([0-3szg]|fast)?$)");
  Cc1 cc1{.source = words.back()};
  for (size_t i = 1; i + 1 < words.size(); ++i) {
    const std::string &word = words[i];
    const std::string &next = words[i + 1];
    if (matches(word, loads_code))
      throw Error(
          "{} has the plug-in flag `{}`, which is refused; remove it if the crash does not need it",
          origin.string(), word);
    if (matches(word, writes_next) || (word == "-mllvm" && matches(next, writes))) {
      ++i;
      continue;
    }
    // A test's expected diagnostics may come from the passes, and would be missed without them.
    if (word == "-verify" || word.starts_with("-verify=") || word.starts_with("-verify-"))
      continue;
    cc1.stops_at_ir = cc1.stops_at_ir || word.starts_with("-emit-llvm");
    if (matches(word, action) || matches(word, writes))
      continue;
    cc1.flags.push_back(word);
    if (matches(word, level))
      cc1.level = word == "-Ofast" ? "-O3" : word;
    else if (word == "-mllvm")
      cc1.llvm_flags.push_back(next);
    else if (word == "-mrelocation-model")
      cc1.llc_flags.push_back("-relocation-model=" + next);
    else if (word == "-target-cpu")
      cc1.llc_flags.push_back("-mcpu=" + next);
  }
  if (cc1.level == "-O" || cc1.level == "-Og")
    cc1.level = "-O1";
  return cc1;
}

/// The task with its source preprocessed, so that the result needs no header. It stays as it is if
/// it then no longer fails in the same way, as when the preprocessor itself crashes.
Task preprocessed(Session &session, Task task, const fs::path &file) {
  TempDir scratch;
  auto run = [&](const Strings &command, const fs::path &input) {
    ++session.result.tool_runs;
    Environment environment = without_symbolizer();
    environment["TMPDIR"] = scratch.path();
    return run_process({with_input(command, fs::absolute(input)),
                        task.confined ? scratch.path() : fs::path(), environment},
                       session.request.limits);
  };
  auto result_of = [&](const Strings &command, const fs::path &input) {
    ProcessResult done = run(command, input);
    return interpret(command.front(), done.ending, done.err);
  };
  // Source from standard input has no extension, and a compiler goes by that.
  fs::path original =
      file.extension() == task.extension ? file : scratch / ("original" + task.extension);
  if (original != file)
    write_file(original, task.data);
  RunResult first = result_of(task.command, original);
  const auto *failed = std::get_if<Failed>(&first);
  if (!is_c_compiler(task.command))
    return task;
  // Line markers are in the way, but they say which code is a system header's.
  for (bool keeps_markers : {false, true}) {
    ProcessResult done = run(preprocessing(task.command, keeps_markers), original);
    fs::path candidate = scratch / ("input" + task.extension);
    write_file(candidate, done.out);
    Strings command = without_forced_headers(task.command);
    if (done.ending.succeeded() &&
        (failed == nullptr || outcome_of(result_of(command, candidate),
                                         Signature(failed->failure)) == Outcome::same_failure)) {
      task.data = done.out;
      task.command = command;
      return task;
    }
  }
  session.result.notes.emplace_back("the source is not preprocessed, as it then fails no longer");
  if (contains(task.data, "include \""))
    task.command.insert(task.command.end(), {"-iquote", fs::absolute(file).parent_path()});
  return task;
}

Task ir_task(Session &session, const fs::path &program, const Cc1 &cc1) {
  TempDir scratch;
  auto run = [&](Strings argv, const Strings &more) {
    argv.insert(argv.end(), more.begin(), more.end());
    ++session.result.tool_runs;
    return run_tool({argv, scratch.path(), without_symbolizer()}, session.request.limits);
  };
  Strings clang = cc1.flags;
  clang.insert(clang.begin(), program);
  clang.push_back(cc1.source);
  RunResult whole = run(clang, {cc1.stops_at_ir ? "-emit-llvm" : "-emit-obj", "-o", "/dev/null"});
  const auto *failed = std::get_if<Failed>(&whole);
  if (failed == nullptr)
    throw NoResult("the input does not fail: {} {} on {}; set test.llvm_bin to the folder of the "
                   "clang that crashed",
                   clang.front(), describe(whole), cc1.source.filename().string());

  Strings tool;
  if (RunResult front = run(clang, {"-emit-llvm", "-disable-llvm-passes", "-o", "ir.ll"});
      !std::holds_alternative<Passed>(front))
    throw NoResult("the failure is in clang's front end, which {} before there is any IR; to "
                   "reduce the source, end the output's name in {}",
                   describe(front), cc1.source.extension().string());
  std::string ir = read_file(scratch / "ir.ll");
  if (std::holds_alternative<Passed>(run(clang, {"-emit-llvm", "-o", "ir.ll"}))) {
    ir = read_file(scratch / "ir.ll");
    tool = {session.find_tool_beside(program, "llc"),
            cc1.level == "-Os" || cc1.level == "-Oz" ? "-O2" : cc1.level, "-filetype=obj"};
    tool.insert(tool.end(), cc1.llc_flags.begin(), cc1.llc_flags.end());
  } else {
    tool = {session.find_tool_beside(program, "opt"), cc1.level};
  }
  tool.insert(tool.end(), cc1.llvm_flags.begin(), cc1.llvm_flags.end());
  tool.insert(tool.end(), {std::string(input_marker), "-o", "/dev/null"});

  // Check that the tool alone fails as clang did. The comparison is loose, because clang prints no
  // stack dump for some fatal errors and words back-end diagnostics differently.
  write_file(scratch / "ir.ll", ir);
  RunResult alone = run(with_input(tool, "ir.ll"), {});
  const auto *again = std::get_if<Failed>(&alone);
  if (again == nullptr || (failed->failure.kind != Kind::error &&
                           !Signature(failed->failure).admits(Signature(again->failure))))
    throw NoResult(
        "clang {} behind its front end, but on its IR `{}` {}; the crash needs a setting of "
        "clang's own, so end the output's name in {} to reduce the source",
        describe(whole), shell_line(tool), describe(alone), cc1.source.extension().string());
  std::string name = tool_name(tool.front());
  fs::path good = session.good_tool(name);
  return {&ir_language, ".ll", ir, tool,
          is_c_compiler({good}) ? session.find_tool_beside(good, name) : good};
}

/// IR if it can be had, unless the output's name asks for source.
Task task_from(Session &session, const Cc1 &cc1) {
  // Use our own clang: the path in a script is from another machine, and is not trusted.
  fs::path clang = session.find_tool("clang");
  try {
    if (!is_source_extension(session.request.output))
      return ir_task(session, clang, cc1);
  } catch (const NoResult &) {
    if (!session.request.chooses_extension)
      throw;
  }
  Strings command{clang};
  command.insert(command.end(), cc1.flags.begin(), cc1.flags.end());
  command.insert(command.end(), {cc1.stops_at_ir ? "-emit-llvm" : "-emit-obj",
                                 std::string(input_marker), "-o", "/dev/null"});
  std::string data = read_file(cc1.source);
  const Language &language = language_of(cc1.source, data, command);
  Task task{&language, extension_for(language, cc1.source), data, command,
            session.good_tool("clang")};
  return &language == &source_language ? preprocessed(session, task, cc1.source) : task;
}

/// The `-cc1` command for `words`, which name `source` or read it from standard input.
Cc1 cc1_of(const Session &session, Strings words, const fs::path &source) {
  if (!has(words, "-cc1")) {
    words.emplace_back("-###");
    std::string jobs = run_process({words}, session.request.limits).err;
    std::optional<Strings> first;
    for (std::string_view line : lines_of(jobs))
      if (!first)
        first = cc1_words(line);
    if (!first)
      throw NoResult("clang's driver starts no compiler for `{}`", shell_line(words));
    words = *first;
  }
  // Move the source to the end: a test may read it from standard input, or name it anywhere on the
  // command line.
  for (size_t i = words.size() - 1; i > 1; --i)
    if (words[i] == source || (words[i] == "-" && words[i - 1] != "-o"))
      words.erase(words.begin() + static_cast<long>(i));
  words.push_back(fs::absolute(source));
  return read_cc1(words, source);
}

} // namespace

std::optional<fs::path> clang_crash_script(const fs::path &input) {
  fs::path script = fs::path(input).replace_extension(".sh");
  return input == script || (is_source_extension(input) && fs::exists(script))
             ? std::optional(script)
             : std::nullopt;
}

Task task_from_clang_crash(Session &session, const fs::path &script) {
  std::string text = read_file(script);
  std::optional<Strings> words = cc1_words(last_lines(text, 1));
  if (!words)
    throw Error(
        "the last line of {} is not one `clang -cc1` command; give the script as clang wrote it",
        script.string());
  // The script has the source's path on another machine, so use the file of that name beside the
  // script.
  TempDir folder;
  fs::path name = fs::path(replace_all(words->back(), "\\", "/")).filename();
  session.protect(script, "clang's crash script");
  session.protect(script.parent_path() / name, "the source of clang's crash");
  write_file(words->back() = folder / name, read_file(script.parent_path() / name));
  return task_from(session, read_cc1(*words, script));
}

Task task_from_clang_arguments(Session &session) {
  const Request &request = session.request;
  Strings words{session.find_tool("clang")};
  words.insert(words.end(), request.clang_arguments.begin(), request.clang_arguments.end());
  return task_from(session, cc1_of(session, words, request.input));
}

Task task_from_source(Session &session, const Task &task, const fs::path &file) {
  Task source = preprocessed(session, task, file);
  if (!is_ir_extension(session.request.output))
    return source;
  if (!contains(tool_name(task.command.front()), "clang"))
    throw Error("only clang makes IR of the source; end the output's name in {}", task.extension);
  TempDir scratch;
  fs::path copy = scratch / ("input" + task.extension);
  write_file(copy, source.data);
  try {
    return ir_task(session, task.command.front(),
                   cc1_of(session, with_input(source.command, copy), copy));
  } catch (const NoResult &) {
    if (!session.request.chooses_extension)
      throw;
  }
  return source;
}

} // namespace culprit::reducer
