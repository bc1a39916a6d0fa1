#include "service/service.hpp"

#include "job/sandbox.hpp"
#include "service/context.hpp"
#include "web/web.hpp"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <unistd.h>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>
#include <cmath>
#include <csignal>
#include <list>

namespace culprit::service {
namespace {

class Housekeeper : public Loop {
public:
  explicit Housekeeper(const Context &context) : context_(context) {}

  bool step() override {
    context_.store.prune(context_.config.daemon.keep_days);
    return false;
  }

private:
  const Context &context_;
};

/// Runs a loop until the daemon is stopped.
class Thread {
public:
  /// With `listens`, a change in the database ends the pause between steps.
  Thread(const Context &context, std::string part, std::unique_ptr<Loop> loop, Seconds pause,
         bool listens)
      : context_(context), part_(std::move(part)), loop_(std::move(loop)), pause_(pause),
        bell_(listens ? eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) : -1) {}

  void ring() const {
    if (bell_)
      eventfd_write(bell_.get(), 1);
  }

  void start() {
    thread_ = std::jthread([this] {
      try {
        for (unsigned failures = 0;;)
          failures = turn(failures) ? 0 : failures + 1;
      } catch (const Interrupted &) {
        return;
      }
    });
  }

  void join() { thread_.join(); }

private:
  bool turn(unsigned failures) {
    throw_if_interrupted();
    try {
      bool more = loop_->step();
      context_.complain(part_, "");
      if (eventfd_t rings = 0; !more && wait_readable(std::array{bell_.get()}, pause_)) {
        // Wait briefly, so that a burst of changes causes only one step.
        wait_readable({}, Seconds(0.02));
        eventfd_read(bell_.get(), &rings);
      }
      return true;
    } catch (const Interrupted &) {
      throw;
    } catch (const std::exception &error) {
      context_.complain(part_, error.what());
    }
    // Cap the back-off, because all of this loop's work is stalled during it.
    wait_readable({}, Seconds(context_.next_try(std::min(failures, 3U)) - store::now()));
    return false;
  }

  const Context &context_;
  std::string part_;
  std::unique_ptr<Loop> loop_;
  Seconds pause_;
  Fd bell_;
  std::jthread thread_;
};

Fd lock_state(const fs::path &folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error)
    throw Error("cannot create {}: {}; choose another state_dir", folder.string(), error.message());
  Fd lock = open_file(folder / "daemon.lock", O_RDWR | O_CREAT);
  // The children of a daemon that has just been killed may hold the lock for a moment.
  for (Stopwatch clock; flock(lock.get(), LOCK_EX | LOCK_NB) != 0; wait_readable({}, Seconds(0.05)))
    if (clock.elapsed() > Seconds(1))
      throw Error(
          "another daemon (process {}) is running on {}; stop it, or choose another state_dir",
          trim(read_file(folder / "daemon.lock")), folder.string());
  if (ftruncate(lock.get(), 0) == 0)
    write_all(lock.get(), std::to_string(getpid()));
  return lock;
}

void check_config(const config::Config &config) {
  if (config.repo.empty())
    throw Error("the daemon needs a clone to work on; add `repo` to the configuration");
  if (config.build.state_dir.empty())
    throw Error("neither HOME nor XDG_STATE_HOME is set; add `state_dir` to the configuration");
  for (const config::Secret *secret : config.secrets())
    secret->reveal();
}

} // namespace

void Context::log(std::string_view text) {
  static spdlog::logger logger = [] {
    spdlog::logger made("culprit", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%Y-%m-%dT%H:%M:%SZ %v", spdlog::pattern_time_type::utc);
    return made;
  }();
  // Replace control characters, so that text from a report cannot forge a log line or send escape
  // sequences to a terminal.
  std::string line(text.substr(0, 2000));
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  logger.info(line);
}

void Context::complain(const std::string &part, const std::string &text) const {
  if (store.set_problem(part, text))
    log(fmt::format("{}: {}", part, text.empty() ? "works again" : text));
}

std::optional<store::Case> Context::record(store::Key id, const store::Event &event) const {
  store::Time before = store::now();
  std::optional<store::Case> one = store::record(database, id, event);
  if (one && one->closed >= before)
    log(fmt::format("case {} is closed: {}", id, one->why_closed));
  return one;
}

store::Time Context::next_try(unsigned attempts, Seconds at_least) const {
  Seconds first = std::min(config.daemon.poll, Seconds(15));
  Seconds wait = std::min(first * std::exp2(std::min(attempts, 20U)), 240 * first);
  return store::now() + std::max(wait, at_least).count();
}

void serve(const config::Config &config,
           const std::function<void(const std::string &)> &on_listening) {
  check_config(config);
  // A closed log pipe or a file size limit should fail one write, not kill the daemon.
  for (int signal : {SIGPIPE, SIGXFSZ})
    static_cast<void>(std::signal(signal, SIG_IGN));
  const fs::path &state = config.build.state_dir;
  Fd lock = lock_state(state);
  Mirror mirror(config);
  store::Database database(state / "culprit.sqlite", store::schema());
  store::Store store(database, {config.daemon.max_queue, config.daemon.keep_bytes});
  Slots slots(database, config.build.slots);
  const Context context{config, database, store, mirror, slots};
  try {
    job::check_sandbox();
  } catch (const job::NoSandbox &error) {
    context.complain("sandbox", error.what());
  }

  Seconds poll = config.daemon.poll;
  // These loops also wake on a timer, to pick up work whose retry time has come.
  Seconds soon = std::min(poll, Seconds(1));
  std::list<Thread> threads;
  threads.emplace_back(context, "repository", tip_watcher(context), poll, false);
  if (!config.buildbot.url.empty())
    threads.emplace_back(context, "buildbot", build_poller(context), poll, false);
  if (config.forge.can_post() && !config.forge.bots.empty())
    threads.emplace_back(context, "bots' comments", forge_poller(context), poll, false);
  using enum store::Report::Needs;
  threads.emplace_back(context, "reports", report_reader(context, nothing), soon, true);
  threads.emplace_back(context, "reports of builds", report_reader(context, buildbot), soon, true);
  threads.emplace_back(context, "premerge reports", report_reader(context, forge), soon, true);
  for (unsigned slot = 0; slot < config.build.slots; ++slot)
    threads.emplace_back(context, slot == 0 ? "cases" : fmt::format("cases in slot {}", slot + 1),
                         case_runner(context, slot), soon, true);
  if (config.daemon.warm)
    threads.emplace_back(context, "warm", warmer(context), soon, false);
  threads.emplace_back(context, "comments", publisher(context), soon, true);
  if (config.reverts.are_possible())
    threads.emplace_back(context, "reverts", reverter(context), soon, false);
  if (!config.buildbot.url.empty())
    threads.emplace_back(context, "fleet", order_canceller(context), soon, false);
  threads.emplace_back(context, "database", std::make_unique<Housekeeper>(context),
                       std::min(10 * poll, Seconds(60)), false);
  database.on_commit([&] {
    for (const Thread &thread : threads)
      thread.ring();
  });

  web::Web web(config, store);
  try {
    replace_file(state / "daemon.url", web.url() + "\n");
  } catch (const Error &error) {
    Context::log(error.what());
  }
  Context::log(fmt::format("listening on {}; {}", web.url(),
                           config.forge.post ? "comments are posted" : "this is a dry run"));
  on_listening(web.url());
  for (Thread &thread : threads)
    thread.start();
  for (Thread &thread : threads)
    thread.join();
  fs::remove(state / "daemon.url");
  Context::log("stopped");
}

} // namespace culprit::service
