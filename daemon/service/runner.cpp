// Runs the cases that one slot is given.
#include "buildbot/fleet.hpp"
#include "buildbot/history.hpp"
#include "culprit/core/machine_fault.hpp"
#include "job/sandbox.hpp"
#include "net/http.hpp"
#include "service/case_tracker.hpp"
#include "service/recorder.hpp"
#include "triage/subjects.hpp"

namespace culprit::service {
namespace {

using bisect::Id;
using store::Case;

constexpr unsigned max_attempts = 4;
constexpr std::uintmax_t nearly_full = std::uintmax_t{64} << 20U;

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

  /// Edits the case unless someone has cancelled it, or queued it afresh, meanwhile.
  void if_still_running(store::Key id, const std::function<void(Case &)> &edit) {
    store::change_case(database_, id, [&](Case &one) {
      if (one.state == Case::State::running)
        edit(one);
    });
  }

  void attempt(store::Key id) {
    std::optional<Case> started;
    store::change_case(database_, id, [&](Case &one) {
      if (one.state != Case::State::queued)
        return;
      one.state = Case::State::running;
      one.status = "starting";
      started = one;
    });
    if (!started)
      return;
    try {
      run(*started);
      context_.complain("builds", "");
    } catch (const job::Stopped &) {
      Context::log(fmt::format("case {} is stopped", id));
      release_fleet(*started);
    } catch (const Interrupted &) {
      throw;
    } catch (const store::Broken &) {
      throw;
    } catch (const job::NoSandbox &error) {
      context_.complain("sandbox", error.what());
      set_back(id, fmt::format("refused: {}", error.what()), 0);
    } catch (const NoResult &error) {
      set_back(id, error.what(), 0);
    } catch (const std::exception &error) {
      // Decide whether the problem is temporary. The error's text is trusted only for a post-commit
      // case, because a pull request's build can print anything.
      std::error_code ignored;
      bool passes = dynamic_cast<const net::Unavailable *>(&error) != nullptr ||
                    fs::space(context_.config.build.state_dir, ignored).available < nearly_full ||
                    (started->kind == Case::Kind::post_commit && tells_of_full_disk(error.what()));
      if (passes)
        context_.complain("builds", error.what());
      set_back(id, error.what(), passes ? std::numeric_limits<unsigned>::max() : max_attempts);
    }
  }

  /// A stopped job process leaves its forced builds running for the next run to pick up. Cancel
  /// them if the case will not run again.
  void release_fleet(const Case &started) const {
    std::optional<Case> now = context_.store.find_case(started.id);
    if (started.kind != Case::Kind::post_commit || (now && now->state == Case::State::queued))
      return;
    triage::FleetAccess access =
        buildbot::access_to(context_.config.fleet_for(started.builder, false));
    if (!access.fleet)
      return;
    try {
      bisect::Repository repository = context_.mirror.open();
      Progress silent;
      bisect::FleetBisector(repository, *access.fleet, access.limits,
                            context_.config.build.state_dir, {}, silent)
          .abandon(context_.mirror.on_branch(repository, started.bad));
    } catch (const Error &error) {
      Context::log(fmt::format("case {}: its probes may run on: {}", started.id, error.what()));
    }
  }

  void set_back(store::Key id, const std::string &why, unsigned attempts_allowed) {
    Context::log(fmt::format("case {}: {}", id, why));
    if_still_running(id, [&](Case &one) {
      one.not_before = context_.next_try(one.attempts++);
      one.state = one.attempts < attempts_allowed ? Case::State::queued : Case::State::failed;
      one.status = why;
      // Drop the early answer, because this run will not confirm it.
      if (one.verdict.empty())
        one.culprit = one.subject = one.evidence = "";
      if (one.state == Case::State::failed && one.kind == Case::Kind::crash)
        one.closed = store::now();
    });
  }

  job::Reduce reduction(const Case &one) const {
    std::optional<store::Report> report = context_.store.report(one.report);
    if (!report)
      throw NoResult("its file has been removed; send it again");
    return {report->name,
            store::text(database_, "SELECT text FROM report_texts WHERE report = ?", {report->id}),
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
    return reports::read_report(store::text(database_,
                                            "SELECT text FROM report_texts WHERE report = ?",
                                            {one.report}))
        .configuration;
  }

  job::Triage search(const Case &one, reports::Report report) {
    bool premerge = report.premerge;
    job::Triage task{
        .repo = context_.mirror.folder(), .report = std::move(report), .quick = is_quick(one)};
    task.fleet = context_.config.fleet_for(one.builder, premerge);
    Id tip = premerge ? one.good : freshest_tip();
    bisect::Repository repository = context_.mirror.open();
    size_t look_back = context_.config.look_back;
    task.timeline =
        premerge ? repository.premerge_timeline(one.good, one.bad, look_back)
                 : repository.timeline(one.good, context_.mirror.on_branch(repository, one.bad),
                                       tip, look_back);
    if_still_running(one.id, [&](Case &current) {
      current.tip = tip;
      database_.write("DELETE FROM range_commits WHERE case_id = ?", {one.id});
      for (size_t i = task.timeline.good; i <= task.timeline.bad; ++i) {
        const Id &commit = task.timeline.commits[i];
        store::save(database_,
                    store::RangeCommit{one.id, static_cast<unsigned>(i - task.timeline.good),
                                       commit, repository.commit(commit).subject});
      }
    });
    return task;
  }

  /// Closes a premerge case if its pull request has a new head, and returns whether it did. Without
  /// a webhook, this check is how a newer push is noticed.
  bool is_outdated(const Case &one) {
    if (one.kind != Case::Kind::premerge ||
        context_.mirror.fetch_pull_request(one.pull_request) == one.bad)
      return false;
    if_still_running(one.id, [](Case &current) { store::close(current, "there is a newer push"); });
    return true;
  }

  std::vector<triage::Diagnosis> findings_of(const Case &one) {
    job::Job job = job_for(one.builder);
    if (one.kind == Case::Kind::crash) {
      job.task = reduction(one);
    } else {
      reports::Report report = report_of(one);
      if (std::optional<triage::Diagnosis> unseen = triage::judge_unseen(report))
        return {*unseen};
      report.configuration = configuration_of(one);
      job.task = search(one, std::move(report));
    }
    Recorder recorder(context_, one);
    std::vector<triage::Diagnosis> findings = job::delegate(job, context_.config, recorder);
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

  void run(const Case &one) {
    if (is_outdated(one))
      return;
    std::vector<triage::Diagnosis> findings = findings_of(one);
    if (is_outdated(one))
      return;
    bisect::Repository repository = context_.mirror.open();
    if_still_running(one.id, [&](Case &current) {
      CaseTracker(context_, repository).conclude(current, findings);
      if (is_quick(one) && current.closed == 0 &&
          (current.evidence == name_of(bisect::Evidence::revert) ||
           current.evidence == name_of(bisect::Evidence::apply)))
        store::enqueue(current, "to be confirmed");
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
