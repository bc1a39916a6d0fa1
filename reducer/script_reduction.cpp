// Reduces with the user's own script as the judge.
#include "culprit/core/error.hpp"
#include "ir/module.hpp"
#include "session.hpp"

namespace culprit::reducer {
namespace {

/// Judges as llvm-reduce does: the script gets the file last, and exits with 0 if it still fails.
class ScriptJudge : public Judge {
public:
  explicit ScriptJudge(const Request &request) : request_(request) {}

  fs::path name; ///< of the file that the script gets
  std::function<std::string(const std::string &)> encode = std::identity();
  /// A script for C-Vise takes no argument, and looks for the file in its working folder.
  bool runs_beside_file = false;

  Answer judge(size_t /*slot*/, const std::string &text, const Stop *stop) override {
    return {.fails = accepts(name, encode(text), stop)};
  }

  bool accepts(const fs::path &file, const std::string &data, const Stop *stop = nullptr) {
    count_runs();
    TempDir scratch;
    write_file(scratch / file, data);
    Command command{request_.script,
                    runs_beside_file ? scratch.path() : fs::path(),
                    {{"TMPDIR", scratch.path()}}};
    command.argv.push_back(scratch / file);
    return run_process(command, request_.limits, {.stop = stop}).ending.succeeded();
  }

private:
  const Request &request_;
};

/// Finds a way to give the text to the script in which it accepts the input, and returns the text.
std::string set_up(Session &session, ScriptJudge &judge, const fs::path &name,
                   const std::string &data) {
  std::optional<std::string> text = is_bitcode(data) ? to_text(data) : data;
  if (!text)
    throw Error("the bitcode cannot be read by LLVM " LLVM_RELEASE
                "; turn it into text with the llvm-dis of its own release");
  auto accepts = [&] { return judge.judge(0, *text, nullptr).fails; };
  const std::string &script = session.request.script.front();
  judge.name = fs::path(name).replace_extension(extension_for(*session.language, name));
  if (session.result.file.extension() == ".bc") {
    judge.name.replace_extension(".bc");
    judge.encode = [&](const std::string &candidate) { return session.encoded(candidate); };
  }
  judge.runs_beside_file = session.language == &source_language;
  if (accepts() || (std::exchange(judge.runs_beside_file, false) && accepts()))
    return *text;
  if (judge.name != name && judge.accepts(name, data))
    throw Error("{} accepts the input, but not as {}; give the output the input's extension",
                script, judge.name.string());
  throw NoResult("the input does not fail: {} exits with a status other than 0 on it", script);
}

} // namespace

void reduce_by_script(Session &session, const fs::path &name, const std::string &data) {
  const Strings &script = session.request.script;
  ScriptJudge judge(session.request);
  std::string text = set_up(session, judge, name, data);
  if (judge.accepts(judge.name, ""))
    throw Error("{} accepts even an empty file; it has to test the file that is its last argument",
                script.front());
  Result &result = session.result;
  result.signature = "accepted by " + script.front();
  result.command = script;
  result.command.emplace_back(input_marker);
  Engine engine = session.start(text, judge);
  session.language->shrink(engine, {.extension = judge.name.extension()});
  session.take_notes(engine);
  session.save(engine.text());
  result.flaky = !judge.judge(0, engine.text(), nullptr).fails;
  if (result.flaky)
    result.notes.emplace_back("the script is flaky: it accepts the result only sometimes");
  else if (fs::path extension = result.file.extension();
           extension != judge.name.extension() &&
           !judge.accepts(fs::path(judge.name).replace_extension(extension), engine.text()))
    result.notes.push_back(
        fmt::format("the script accepts the result only under a name that ends in {}",
                    judge.name.extension().string()));
  result.tool_runs = judge.runs();
}

} // namespace culprit::reducer
