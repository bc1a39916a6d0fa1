// A job is a piece of work that builds or runs compilers. The daemon runs each in a child, the job
// process, so that the job can be killed, frees its memory when it ends, and can be sandboxed.
#pragma once

#include "config/config.hpp"
#include "culprit/core/error.hpp"
#include "triage/triage.hpp"

#include <variant>

namespace culprit::job {

struct Triage {
  fs::path repo;
  reports::Report report;
  bisect::Timeline timeline;
  bool quick = false;
  bool explain = false;
  config::Fleet fleet;
};
/// Reduces a file that someone has sent.
struct Reduce {
  std::string name;
  std::string text;
  Strings command; ///< with `@@`; if empty, the file's RUN lines
};
/// Stores a commit's tools, so that a later search need not compile them.
struct Warm {
  fs::path repo;
  bisect::Id commit;
  bisect::ToolChoice choice;
};

struct Job {
  std::variant<Triage, Reduce, Warm> task;
  bisect::BuildSettings build;
  bisect::TestSettings test;
  fs::path results; ///< for reproducers and reverts

  /// Whether it runs code or reads input that nobody has reviewed.
  bool is_untrusted() const;
};

/// Receives a job's intermediate results. `test` is the test under investigation.
class Listener : public Progress {
public:
  virtual void probed(const std::string & /*test*/, const bisect::ProbeRecord & /*record*/,
                      std::string_view /*log*/) {}
  virtual void early_answer(const bisect::Id & /*commit*/) {}
  virtual void shrunk(const std::string & /*test*/, reducer::Size /*size*/) {}
  /// Polled several times a second while the job process runs. Returning false stops it.
  virtual bool goes_on() { return true; }
};

/// Thrown when the listener has stopped the job process.
class Stopped : public std::exception {};

/// A listener throws this to end a job that may be tried again much later. Its sandbox is kept.
class OutOfTime : public NoResult {
public:
  using NoResult::NoResult;
};

/// A request to the reducer with these settings, and no input yet.
reducer::Request reducer_settings(const bisect::TestSettings &test);

/// Does the job in this process, with no sandbox.
std::vector<triage::Diagnosis> perform(const Job &job, Listener &listener);

/// Runs the job in a job process, which is sandboxed if the job is untrusted. Files that the
/// findings name are removed with the sandbox. A trusted job empties `results`, and has it for its
/// temporary files too. Throws what the job throws, or NoSandbox.
std::vector<triage::Diagnosis> delegate(const Job &job, const config::Config &config,
                                        Listener &listener);

/// The main function of the job process: reads a job from standard input, and writes its events to
/// standard output.
void work();

} // namespace culprit::job
