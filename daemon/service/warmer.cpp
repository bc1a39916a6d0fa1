// Stores the tools of each commit as it lands, while no case needs the cores.
#include "job/job.hpp"
#include "service/context.hpp"
#include "store/inbox.hpp"

namespace culprit::service {
namespace {

using bisect::Id;

/// Stops a build as soon as a case is waiting.
class WhileIdle : public job::Listener {
public:
  explicit WhileIdle(Slots &slots) : slots_(slots) {}
  bool goes_on() override { return slots_.are_idle(); }

private:
  Slots &slots_;
};

class Warmer : public Loop {
public:
  explicit Warmer(const Context &context) : context_(context), database_(context.database) {}

  bool step() override {
    if (!context_.slots.are_idle())
      return false;
    Id tip = context_.mirror.tip();
    if (Id seen = store::mark(database_, last_seen); seen != tip)
      add_to_backlog(seen, tip);
    Strings backlog = words_of(store::mark(database_, backlog_mark));
    if (backlog.empty())
      return false;
    Id commit = backlog.back();
    std::optional<std::string> outcome = build(commit);
    if (!outcome)
      return false;
    backlog.pop_back();
    store::set_mark(database_, backlog_mark, join(backlog, " "));
    Context::log(fmt::format("{} {} {}", commit == tip ? "the tip" : "the commit",
                             bisect::short_id(commit), *outcome));
    return true;
  }

private:
  static constexpr const char *last_seen = "warm";
  /// The commits that are still to be stored, oldest first.
  static constexpr const char *backlog_mark = "warm backlog";

  void add_to_backlog(const Id &seen, const Id &tip) {
    bisect::Repository repository = context_.mirror.open();
    Strings backlog{tip};
    if (!seen.empty() && repository.has_object(seen) && repository.reaches(tip, seen)) {
      backlog = words_of(store::mark(database_, backlog_mark));
      std::vector<Id> landed = repository.timeline(seen, tip, std::nullopt, 0).commits;
      backlog.insert(backlog.end(), landed.begin() + 1, landed.end());
    }
    // No search goes further back than this.
    size_t kept = std::min(backlog.size(), context_.config.look_back + 1);
    backlog.erase(backlog.begin(), backlog.end() - static_cast<long>(kept));
    database_.transaction([&] {
      store::set_mark(database_, backlog_mark, join(backlog, " "));
      store::set_mark(database_, last_seen, tip);
    });
  }

  /// Says what became of the commit; nothing if a case has stopped its build. A fault of this
  /// machine is thrown, and so leaves the commit in the backlog.
  std::optional<std::string> build(const Id &commit) const {
    config::Config config = context_.config.for_builder("");
    job::Job job{job::Warm{context_.mirror.folder(), commit, config.daemon.warm_choice},
                 config.build, config.test, config.build.state_dir / "scratch/warm"};
    WhileIdle listener(context_.slots);
    try {
      job::delegate(job, context_.config, listener);
      return "is built";
    } catch (const job::Stopped &) {
      return std::nullopt;
    } catch (const NoResult &error) {
      return fmt::format("is not built: {}", error.what());
    }
  }

  const Context &context_;
  store::Database &database_;
};

} // namespace

std::unique_ptr<Loop> warmer(const Context &context) { return std::make_unique<Warmer>(context); }

} // namespace culprit::service
