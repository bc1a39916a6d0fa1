// Runs the cases that one slot is given.
#include "buildbot/history.hpp"
#include "culprit/core/machine_fault.hpp"
#include "job/sandbox.hpp"
#include "net/http.hpp"
#include "service/case_tracker.hpp"
#include "service/fleet_orders.hpp"
#include "service/recorder.hpp"
#include "store/inbox.hpp"
#include "triage/subjects.hpp"
#include "triage/suspects.hpp"

namespace culprit::service {
namespace {

using bisect::Id;
using store::Case;
namespace event = store::event;

constexpr unsigned max_attempts = 4;
constexpr std::uintmax_t nearly_full = std::uintmax_t{64} << 20U;

bool is_early(const triage::Diagnosis &one) {
  return one.finding.evidence == bisect::Evidence::revert ||
         one.finding.evidence == bisect::Evidence::apply;
}

class CaseRunner : public Loop {
public:
  CaseRunner(const Context &context, unsigned slot)
      : context_(context), database_(context.database), slot_(slot) {}

  bool step() override {
    std::optional<Case> next = context_.slots.take();
    if (!next)
      return false;
    try {
      attempt(next->id);
    } catch (...) {
      context_.slots.release(next->id);
      throw;
    }
    context_.slots.release(next->id);
    return true;
  }

private:
  job::Job job_for(const std::string &builder) const {
    config::Config config = context_.config.for_builder(builder);
    return {.build = config.build,
            .test = config.test,
            .results = config.build.state_dir / "scratch" / std::to_string(slot_)};
  }

  void attempt(store::Key id) {
    std::optional<Case> started = context_.record(id, event::Started{});
    if (!started || started->state != Case::State::running)
      return;
    try {
      run(*started);
      context_.complain("builds", "");
    } catch (const job::Stopped &) {
      Context::log(fmt::format("case {} is stopped", id));
    } catch (const Interrupted &) {
      throw;
    } catch (const store::Broken &) {
      throw;
    } catch (const job::NoSandbox &error) {
      context_.complain("sandbox", error.what());
      set_back(*started, fmt::format("refused: {}", error.what()), 0);
    } catch (const NoResult &error) {
      set_back(*started, error.what(), 0);
    } catch (const std::exception &error) {
      // Decide whether the problem is temporary. The error's text is trusted only for a post-commit
      // case, because a pull request's build can print anything.
      std::error_code ignored;
      bool passes = dynamic_cast<const net::Unavailable *>(&error) != nullptr ||
                    fs::space(context_.config.build.state_dir, ignored).available < nearly_full ||
                    (started->kind == Case::Kind::post_commit && tells_of_full_disk(error.what()));
      if (passes)
        context_.complain("builds", error.what());
      // A crash file's error is nearly always its own, and its sender is waiting for it.
      unsigned attempts = started->kind == Case::Kind::crash ? 1 : max_attempts;
      set_back(*started, error.what(), passes ? std::numeric_limits<unsigned>::max() : attempts);
    }
  }

  void set_back(const Case &one, const std::string &why, unsigned attempts_allowed) {
    Context::log(fmt::format("case {}: {}", one.id, why));
    context_.record(one.id, event::SetBack{why, attempts_allowed, context_.next_try(one.attempts)});
  }

  job::Reduce reduction(const Case &one) const {
    std::optional<store::Report> report = context_.store.report(one.report);
    if (!report)
      throw NoResult("its file has been removed; send it again");
    return {report->name, store::text_of_report(database_, report->id),
            triage::crash_command(report->command, context_.config.test.allowed_tools)};
  }

  /// Whether its next run stops at the early answer.
  bool is_quick(const Case &one) const {
    return context_.config.forge.early && one.kind == Case::Kind::post_commit &&
           one.verdict.empty();
  }

  Id freshest_tip() const {
    try {
      return context_.mirror.fetch_tip();
    } catch (const net::Unavailable &) {
      // The tip watcher reports the outage.
      return context_.mirror.tip();
    }
  }

  reports::Report report_of(const Case &one) const {
    return {.builder = one.builder,
            .build_url = one.url,
            .premerge = one.kind == Case::Kind::premerge,
            .windows = one.windows,
            .failures = store::failures_of(database_, one.id)};
  }

  /// Reads the builder's CMake configuration. This is deferred until the case runs, which saves
  /// most log downloads from the master.
  BuilderConfiguration configuration_of(const Case &one) const {
    std::optional<buildbot::BuildAddress> address = buildbot::parse_build_url(one.url);
    try {
      if (address && address->master == context_.config.buildbot.url) {
        buildbot::Client client(address->master);
        for (const buildbot::Build &build : client.builds(address->path))
          return buildbot::History(client, nullptr).configuration(build);
      }
    } catch (const Error &error) {
      // Carry on, because most failures reproduce without the configuration.
      Context::log(
          fmt::format("case {}: its configure step cannot be read: {}", one.id, error.what()));
    }
    return reports::read_report(store::text_of_report(database_, one.report)).configuration;
  }

  /// Chooses the commits to search, and shows them on the board.
  bisect::Timeline begin_search(const Case &one) {
    bool premerge = one.kind == Case::Kind::premerge;
    Id tip = premerge ? one.good : freshest_tip();
    bisect::Repository repository = context_.mirror.open();
    size_t look_back = context_.config.look_back;
    bisect::Timeline timeline =
        premerge ? repository.premerge_timeline(one.good, one.bad, look_back)
                 : repository.timeline(one.good, context_.mirror.on_branch(repository, one.bad),
                                       tip, look_back);
    std::vector<store::RangeCommit> range;
    for (size_t i = timeline.good; i <= timeline.bad; ++i) {
      bisect::Commit commit = repository.commit(timeline.commits[i]);
      range.push_back({one.id, static_cast<unsigned>(i - timeline.good), commit.id, commit.subject,
                       commit.author});
    }
    // The range has been narrowed, so the orders of the last run are of no use.
    if (!one.orders_for.empty() && one.orders_for != one.bad)
      cancel_orders(context_, one);
    bool has_fleet = !premerge && !context_.config.fleet_for(one.builder, false).builder.empty();
    database_.transaction([&] {
      context_.record(one.id, event::SearchBegun{tip, has_fleet});
      store::set_range(database_, one.id, range);
    });
    return timeline;
  }

  /// Closes a premerge case if its pull request has a new head, and returns whether it did. Without
  /// a webhook, this check is how a newer push is noticed.
  bool is_outdated(const Case &one) {
    if (one.kind != Case::Kind::premerge ||
        context_.mirror.fetch_pull_request(one.pull_request) == one.bad)
      return false;
    context_.record(one.id, event::Closed{"there is a newer push"});
    return true;
  }

  Findings delegate(const Case &one, const job::Job &job) {
    Recorder recorder(context_, one);
    Findings findings = job::delegate(job, context_.config, recorder);
    recorder.flush();
    if (job.is_untrusted())
      context_.complain("sandbox", "");
    // Infrastructure failures in the report were handled earlier, so this one is a fault of this
    // machine. It is an error, not a verdict.
    for (const triage::Diagnosis &found : findings)
      if (found.finding.verdict == bisect::Verdict::infrastructure) {
        // An untrusted build may have faked the message, so do not retry it without limit.
        if (job.is_untrusted())
          throw Error("{}", found.finding.reason);
        throw net::Unavailable(found.finding.reason);
      }
    return findings;
  }

  Findings search(const Case &one, reports::Report report, const bisect::Timeline &timeline,
                  const bisect::Repository &repository) {
    if (std::optional<triage::Diagnosis> unseen = triage::judge_unseen(report)) {
      if (!report.premerge)
        triage::add_suspects(*unseen, report.failures.front(), repository, timeline);
      return {*unseen};
    }
    report.configuration = configuration_of(one);
    job::Job job = job_for(one.builder);
    job.task = job::Triage{.repo = context_.mirror.folder(),
                           .report = report,
                           .timeline = timeline,
                           .quick = is_quick(one),
                           .fleet = context_.config.fleet_for(one.builder, report.premerge)};
    return delegate(one, job);
  }

  Findings findings_of(const Case &one) {
    if (one.kind == Case::Kind::crash) {
      job::Job job = job_for(one.builder);
      job.task = reduction(one);
      return delegate(one, job);
    }
    reports::Report report = report_of(one);
    if (std::optional<triage::Diagnosis> unseen = triage::judge_unseen(report);
        unseen && (one.good.empty() || unseen->finding.verdict == bisect::Verdict::infrastructure))
      return {*unseen};
    bisect::Timeline timeline = begin_search(one);
    bisect::Repository repository = context_.mirror.open();
    LabHistory history(database_, repository);
    // A person who asks for another try wants more than the history's word.
    Findings flakes = one.verdict == name_of(bisect::Verdict::flaky)
                          ? Findings()
                          : history.take_flakes(one, report.failures);
    Findings findings;
    if (!report.failures.empty())
      findings = search(one, report, timeline, repository);
    for (triage::Diagnosis &found : findings)
      history.stand_in(one, report.failures, found);
    findings.insert(findings.end(), flakes.begin(), flakes.end());
    return findings;
  }

  void run(const Case &one) {
    if (is_outdated(one))
      return;
    Findings findings = findings_of(one);
    if (is_outdated(one))
      return;
    bisect::Repository repository = context_.mirror.open();
    database_.transaction([&] {
      // Someone may have cancelled it, or queued it afresh, meanwhile.
      if (auto now = store::find_case(database_, one.id);
          !now || now->state != Case::State::running)
        return;
      CaseTracker(context_, repository).conclude(one.id, findings);
      Case current = store::find_case(database_, one.id).value();
      if (is_quick(one) && current.closed == 0 && std::ranges::any_of(findings, is_early))
        current = context_.record(one.id, event::Requeued{"to be confirmed"}).value();
      std::string answer = fmt::format("{} {}", current.verdict, bisect::short_id(current.culprit));
      Context::log(fmt::format(
          "case {} is {}: {}", one.id, name_of(current.state),
          trim(current.verdict.empty() ? current.status + current.why_closed : answer)));
    });
  }

  const Context &context_;
  store::Database &database_;
  unsigned slot_;
};

} // namespace

std::unique_ptr<Loop> case_runner(const Context &context, unsigned slot) {
  return std::make_unique<CaseRunner>(context, slot);
}

} // namespace culprit::service
