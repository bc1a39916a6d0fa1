// Reads one report into cases. Everything that needs the network is fetched first; then a single
// transaction files the report and marks it as read.
#include "service/reading.hpp"

#include "buildbot/history.hpp"
#include "service/case_tracker.hpp"
#include "triage/subjects.hpp"

namespace culprit::service {
namespace {

using bisect::Id;
using bisect::short_id;
using store::Case;
using store::Report;

class Reading {
public:
  Reading(const Context &context, const bisect::Repository &repository, publish::Forge *forge,
          Report report)
      : context_(context), repository_(repository), forge_(forge), tracker_(context, repository),
        report_(std::move(report)), seen_{.sighting = {.report = report_.id,
                                                       .builder = report_.builder,
                                                       .url = report_.url,
                                                       .time = report_.received}} {}

  void run() {
    switch (report_.source) {
    case Report::Source::build:
      read_build(fmt::format("builds/{}", report_.build));
      break;
    case Report::Source::push:
      read_push();
      break;
    case Report::Source::crash:
      read_crash();
      break;
    case Report::Source::comment:
    case Report::Source::api:
      read_text();
      break;
    }
  }

private:
  void finish(const std::string &note, const std::function<void()> &file) {
    context_.database.transaction([&] {
      file();
      report_.state = Report::State::read;
      report_.note = note;
      store::save(context_.database, report_);
    });
  }

  void file(const Failures &failures, const Id &good) {
    finish(counted(failures.size() + fault_.size(), "failure"), [&] {
      tracker_.file(seen_, fault_, {});
      tracker_.file(seen_, failures, good);
    });
  }

  /// Moves an infrastructure failure into `fault_`, to be filed without a commit range. If a commit
  /// could have caused it, the tests that failed alongside it still deserve a search, and
  /// `failures` keeps only those. Returns true if none remain and the report has been filed.
  bool set_fault_aside(Failures &failures) {
    auto is_fault = [](const auto &one) { return one.failure.kind == Kind::infrastructure; };
    auto found = std::ranges::find_if(failures, is_fault);
    if (found == failures.end())
      return false;
    fault_ = {{.failure = found->failure}};
    bool explains_all = triage::is_beyond_any_commit(found->failure);
    std::erase_if(failures, [&](const auto &one) {
      return explains_all || is_fault(one) || one.test.empty();
    });
    if (failures.empty())
      file({}, {});
    return failures.empty();
  }

  void read_crash() {
    triage::crash_command(report_.command, context_.config.test.allowed_tools);
    finish("", [&] {
      tracker_.open({.kind = Case::Kind::crash, .title = report_.name}, seen_.sighting, {});
    });
  }

  /// Closes the cases about earlier heads of the pull request. Returns its current head, or nothing
  /// if the pull request is closed.
  std::optional<Id> refresh_pull_request(long number) {
    std::optional<publish::PullRequest> known =
        forge_ ? forge_->pull_request(number) : std::nullopt;
    if (known && !known->open) {
      tracker_.close_premerge(number, "the pull request is closed",
                              [](const Case &) { return true; });
      return std::nullopt;
    }
    Id head = context_.mirror.fetch_pull_request(number);
    tracker_.close_premerge(number, "there is a newer push",
                            [&](const Case &one) { return one.bad != head; });
    return head;
  }

  void read_push() {
    if (store::select_one<Case>(context_.database, "WHERE closed = 0 AND pull_request = ?",
                                {report_.pull_request}))
      refresh_pull_request(report_.pull_request);
    finish("", [] {});
  }

  void read_premerge(const reports::Report &parsed, long number) {
    if (number == 0)
      throw NoResult("a premerge report needs its pull request; send it with pull_request=N");
    if (parsed.failures.empty()) {
      finish("the checks pass", [&] {
        tracker_.close_premerge(number, "its checks pass now",
                                [&](const Case &one) { return one.windows == parsed.windows; });
      });
      return;
    }
    std::optional<Id> head = refresh_pull_request(number);
    if (!head)
      throw NoResult("the pull request is closed");
    // A premerge comment names no commit. It is assumed to be about the current head, unless that
    // was committed or pushed after the comment was written.
    auto made = static_cast<store::Time>(repository_.commit(*head).time);
    if (report_.bad.empty() ? made > (report_.written != 0 ? report_.written : report_.received) ||
                                  was_pushed_since(number)
                            : !head->starts_with(lower(report_.bad)))
      throw NoResult("it is older than the pull request's head, {}", short_id(*head));
    seen_.kind = Case::Kind::premerge;
    seen_.pull_request = number;
    seen_.sighting.bad = *head;
    Id base = report_.good.empty() ? context_.mirror.fetch_tip()
                                   : context_.mirror.on_branch(repository_, report_.good);
    if (repository_.reaches(base, *head))
      throw NoResult("the pull request has been merged");
    file(parsed.failures, base);
  }

  bool was_pushed_since(long number) const {
    return store::number(
               context_.database,
               "SELECT 1 FROM reports WHERE id > ? AND source = 'push' AND pull_request = ?",
               {report_.id, number}) != 0;
  }

  void read_text() {
    reports::Report parsed;
    try {
      parsed = reports::read_report(store::text(
          context_.database, "SELECT text FROM report_texts WHERE report = ?", {report_.id}));
    } catch (const store::Broken &) {
      throw;
    } catch (const Error &error) {
      throw NoResult("{}", error.what());
    }
    long number =
        report_.pull_request != 0 ? report_.pull_request : parsed.pull_request.value_or(0);
    seen_.windows = parsed.windows;
    if (seen_.sighting.builder.empty())
      seen_.sighting.builder = parsed.builder;
    if (!parsed.build_url.empty() &&
        (report_.url.empty() || report_.source == Report::Source::comment))
      seen_.sighting.url = parsed.build_url;
    if (parsed.premerge) {
      read_premerge(parsed, number);
      return;
    }
    if (parsed.failures.empty())
      throw NoResult("there is no failure in it");

    seen_.sighting.blamed_pull_request = number;
    // A comment quotes only part of the log, so read the build itself. The link is followed only if
    // it leads to the configured master.
    if (std::optional<buildbot::BuildAddress> address =
            buildbot::parse_build_url(seen_.sighting.url);
        address && address->master == context_.config.buildbot.url && report_.bad.empty()) {
      read_build(address->path);
      return;
    }
    if (set_fault_aside(parsed.failures))
      return;
    Id &bad = seen_.sighting.bad;
    if (!report_.bad.empty())
      bad = context_.mirror.on_branch(repository_, report_.bad);
    else if (number != 0)
      bad = triage::commit_of_pull_request(repository_, context_.mirror.fetch_tip(), number);
    if (bad.empty())
      throw NoResult("it names no commit, and no merged pull request; send it with bad=HASH");
    if (!report_.good.empty())
      seen_.sighting.good = context_.mirror.on_branch(repository_, report_.good);
    Id good = seen_.sighting.good.empty() ? repository_.commit(bad).parent : seen_.sighting.good;
    if (good.empty() || good == bad || !repository_.reaches(bad, good))
      throw NoResult("good has to be an ancestor of bad, {}", short_id(bad));
    file(parsed.failures, good);
  }

  void read_build(const std::string &path) {
    buildbot::Client client(context_.config.buildbot.url);
    buildbot::History history(client, &repository_);
    buildbot::Outcome outcome = history.read(path);
    const buildbot::Build &build = outcome.build;
    if (!context_.config.watches(build.builder))
      throw NoResult("the builder {} is not watched", build.builder);
    seen_.sighting.builder = report_.builder = build.builder;
    seen_.sighting.url = report_.url = outcome.report.build_url;
    seen_.windows = outcome.report.windows;
    seen_.step_of = outcome.step_of;
    if (!build.revision.empty()) {
      seen_.sighting.bad = context_.mirror.on_branch(repository_, build.revision);
      tracker_.clear(build.builder, build.revision, [&](const auto &test, const auto &step) {
        return outcome.clears(test, step);
      });
    }
    Failures failures = outcome.report.failures;
    if (failures.empty()) {
      finish(build.is_green() ? "it is green" : "no step has failed", [] {});
      return;
    }
    if (std::optional<buildbot::Build> green = history.green_since(build))
      throw NoResult("the builder has been green since, in build {}", green->number);
    if (set_fault_aside(failures))
      return;

    std::optional<buildbot::Build> green = history.last_green(build);
    seen_.sighting.good = green ? green->revision : "";
    // Buildbot itself blames a commit where that alone has turned the builder red.
    if (green && green->number + 1 == build.number && client.blamelist(build.id).size() == 1)
      seen_.sighting.blamed_commit = build.revision;
    Id good = seen_.sighting.good;
    if (Failures unknown = tracker_.unknown(seen_, failures); !unknown.empty()) {
      auto news = history.news(outcome, unknown);
      if (news && news->failures.size() == unknown.size())
        good = news->good;
      if (good.empty())
        good = history.start_without_green(build);
      if (good.empty())
        throw NoResult("it is a build of the first commit");
    }
    file(failures, good);
  }

  const Context &context_;
  const bisect::Repository &repository_;
  publish::Forge *forge_;
  CaseTracker tracker_;
  Report report_;
  Seen seen_;
  Failures fault_; ///< the builder's own, if any
};

} // namespace

void read_report(const Context &context, const bisect::Repository &repository,
                 publish::Forge *forge, const Report &report) {
  Reading(context, repository, forge, report).run();
}

} // namespace culprit::service
