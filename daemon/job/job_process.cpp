// Both ends of the protocol between the daemon and the job process. The job is sent as JSON, and
// each line that comes back is an Event. Only text comes back, so the parent never opens a file
// that a sandbox has written.
#include "job/job.hpp"

#include "job/folders.hpp"
#include "job/program.hpp"
#include "job/sandbox.hpp"
#include "triage/codec.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>

namespace culprit {
BOOST_DESCRIBE_STRUCT(Limits, (), (time, memory, output))
BOOST_DESCRIBE_STRUCT(BuilderConfiguration, (), (options, compiler))
namespace bisect {
BOOST_DESCRIBE_STRUCT(Timeline, (), (commits, good, bad, premerge))
BOOST_DESCRIBE_STRUCT(BuildSettings, (),
                      (cmake_args, exclude, jobs, state_dir, ccache_dir, remote_cache, keep_bytes,
                       slots))
BOOST_DESCRIBE_STRUCT(ToolChoice, (), (tools, back_ends, skips_absent))
BOOST_DESCRIBE_STRUCT(TestSettings, (), (allowed_tools, features, limits, installed_llvm))
} // namespace bisect
namespace config {
BOOST_DESCRIBE_STRUCT(Fleet, (),
                      (url, builder, scheduler, user, password, only, max_probes, patience))
} // namespace config
namespace reports {
BOOST_DESCRIBE_STRUCT(Report, (),
                      (builder, worker, build_url, pull_request, premerge, windows, failures,
                       configuration))
} // namespace reports
} // namespace culprit

namespace culprit::job {

BOOST_DESCRIBE_STRUCT(Triage, (), (repo, report, timeline, quick, explain, fleet))
BOOST_DESCRIBE_STRUCT(Reduce, (), (name, text, command))
BOOST_DESCRIBE_STRUCT(Warm, (), (repo, commit, choice))
BOOST_DESCRIBE_STRUCT(Job, (), (task, build, test, results))

namespace {

struct Event {
  enum class Kind : std::uint8_t { status, note, probe, early_answer, size, end, error, no_result };
  Kind kind = Kind::status;
  std::string text;
  std::string test;
  std::optional<bisect::ProbeRecord> record;
  reducer::Size size;
  std::vector<triage::Diagnosis> findings;
};
BOOST_DESCRIBE_ENUM(Event::Kind, status, note, probe, early_answer, size, end, error, no_result)
BOOST_DESCRIBE_STRUCT(Event, (), (kind, text, test, record, size, findings))

constexpr size_t max_event_bytes = size_t{32} << 20U;
constexpr Seconds between_questions{0.2};

void send(const Event &event) {
  static std::mutex one_line_at_a_time;
  std::scoped_lock lock(one_line_at_a_time);
  if (!write_all(STDOUT_FILENO, codec::encode(event) + "\n"))
    throw Interrupted();
}

class Sender : public Listener {
public:
  void status(std::string_view text) override { send({Event::Kind::status, std::string(text)}); }
  void note(std::string_view text) override { send({Event::Kind::note, std::string(text)}); }
  void probed(const std::string &test, const bisect::ProbeRecord &record,
              std::string_view log) override {
    send({Event::Kind::probe, std::string(log), test, record});
  }
  void early_answer(const bisect::Id &commit) override {
    send({Event::Kind::early_answer, commit});
  }
  void shrunk(const std::string &test, reducer::Size size) override {
    send({.kind = Event::Kind::size, .test = test, .size = size});
  }
};

/// Passes the event to the listener. Returns the findings if it is the final event.
std::optional<std::vector<triage::Diagnosis>> receive(Event event, Listener &listener) {
  switch (event.kind) {
  case Event::Kind::status:
    listener.status(event.text);
    break;
  case Event::Kind::note:
    listener.note(event.text);
    break;
  case Event::Kind::probe:
    listener.probed(event.test, event.record.value(), event.text);
    break;
  case Event::Kind::early_answer:
    listener.early_answer(event.text);
    break;
  case Event::Kind::size:
    listener.shrunk(event.test, event.size);
    break;
  case Event::Kind::end:
    return std::move(event.findings);
  case Event::Kind::error:
    throw Error("{}", event.text);
  case Event::Kind::no_result:
    throw NoResult("{}", event.text);
  }
  return std::nullopt;
}

Fd file_in_memory(std::string_view text) {
  Fd file(memfd_create("job", MFD_CLOEXEC));
  if (!file || !write_all(file.get(), text) || lseek(file.get(), 0, SEEK_SET) != 0)
    throw Error("cannot hand the job to a worker: {}", last_error());
  return file;
}

std::vector<triage::Diagnosis> run_job_process(const Command &command, const Job &job,
                                               Listener &listener,
                                               const std::function<void()> &check) {
  Channel out = Channel::pipe();
  Channel err = Channel::pipe();
  Child job_process(command,
                    {file_in_memory(codec::encode(job)).get(), out.far.get(), err.far.get()}, {});
  out.far.close();
  err.far.close();
  std::string lines;
  std::string errors;
  for (Stopwatch since_question; out.near || err.near;) {
    if (since_question.elapsed() >= between_questions) {
      if (!listener.goes_on())
        throw Stopped();
      check();
      since_question = {};
    }
    std::optional<size_t> ready =
        wait_readable(std::array{out.near.get(), err.near.get()}, between_questions);
    if (ready == 0U && !read_some(out.near.get(), lines))
      out.near.close();
    if (ready == 1U && !read_some(err.near.get(), errors))
      err.near.close();
    errors.erase(0, errors.size() - std::min<size_t>(errors.size(), 4096));
    for (size_t end = 0; (end = lines.find('\n')) != std::string::npos; lines.erase(0, end + 1))
      if (auto findings = receive(codec::decode<Event>({lines.data(), end}), listener))
        return *findings;
    if (lines.size() > max_event_bytes)
      throw NoResult("the worker's answer is over the limit of {} MiB", max_event_bytes >> 20U);
  }
  throw Error("the worker {}{}{}", job_process.wait().describe(), errors.empty() ? "" : ": ",
              trim(last_lines(errors, 5)));
}

} // namespace

std::vector<triage::Diagnosis> delegate(const Job &job, const config::Config &config,
                                        Listener &listener) {
  Strings argv{own_program(), "worker"};
  if (!job.is_untrusted()) {
    // A job process that is killed leaves its temporary folders behind, so each one starts with an
    // emptied TMPDIR.
    const fs::path &scratch = job.results;
    remove_tree(scratch);
    fs::create_directories(scratch);
    return run_job_process({.argv = argv, .environment = {{"TMPDIR", scratch}}}, job, listener,
                           [] {});
  }
  Sandbox sandbox(job, config, bisect::digest(codec::encode(job.task)));
  try {
    std::vector<triage::Diagnosis> findings = run_job_process(
        sandbox.command(argv), sandbox.job(), listener, [&] { sandbox.check_size(); });
    sandbox.remove();
    return findings;
  } catch (const OutOfTime &) {
    sandbox.keep();
    throw;
  } catch (const Error &) {
    // A stop is not an Error: it keeps the folder, so that the search can resume.
    sandbox.remove();
    throw;
  }
}

void work() {
  // Lower the priority, so that the board and the API stay responsive while a build uses every
  // core.
  constexpr int politeness = 5;
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + politeness);
  // In a sandbox, this keeps the programs that the job process starts from tracing it or opening
  // its pipes through /proc.
  if (getpid() == 1)
    prctl(PR_SET_DUMPABLE, 0);
  try {
    std::string text;
    while (read_some(STDIN_FILENO, text)) {
    }
    Sender sender;
    send({.kind = Event::Kind::end, .findings = perform(codec::decode<Job>(text), sender)});
  } catch (const NoResult &error) {
    send({Event::Kind::no_result, error.what()});
  } catch (const std::exception &error) {
    send({Event::Kind::error, error.what()});
  }
}

} // namespace culprit::job
