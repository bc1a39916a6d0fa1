// Reads one report into cases. Everything that needs the network is fetched first; then a single
// transaction files the report and marks it as read.
#include "service/reading.hpp"

#include "culprit/core/pattern.hpp"
#include "service/backfill.hpp"
#include "service/case_tracker.hpp"
#include "store/inbox.hpp"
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
  void require(Report::Needs service) const {
    if (report_.needs != service)
      throw NeedsService(service);
  }

  void finish(const std::string &note, const std::function<void()> &file) {
    context_.database.transaction([&] {
      file();
      report_.state = Report::State::read;
      report_.note = note;
      store::save_report(context_.database, report_);
    });
  }

  void file(const Failures &failures, const Range &range) {
    finish(counted(failures.size() + fault_.size(), "failure"), [&] {
      if (told_build_)
        store::save_build(context_.database, told_build_->first, told_build_->second);
      tracker_.file(seen_, fault_, {.bad = seen_.sighting.bad});
      tracker_.file(seen_, failures, range);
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
    base_branch_ = known ? known->base : "";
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
    // A push waits in line with the premerge reports, as an earlier one may yet open a case.
    require(Report::Needs::forge);
    if (std::ranges::count(store::open_cases(context_.database, Case::Kind::premerge),
                           report_.pull_request, &Case::pull_request) > 0)
      refresh_pull_request(report_.pull_request);
    finish("", [] {});
  }

  void read_premerge(const reports::Report &parsed, long number) {
    if (number == 0)
      throw NoResult("a premerge report needs its pull request; send it with pull_request=N");
    require(Report::Needs::forge);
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
                                  store::has_push_since(context_.database, report_.id, number)
                            : !head->starts_with(lower(report_.bad)))
      throw NoResult("it is older than the pull request's head, {}", short_id(*head));
    seen_.kind = Case::Kind::premerge;
    seen_.pull_request = number;
    seen_.sighting.bad = *head;
    Id base = base_of_pull_request();
    if (repository_.reaches(base, *head))
      throw NoResult("the pull request has been merged");
    file(parsed.failures, {base, *head});
  }

  /// The checks have run on the merge into the pull request's own base, which for a backport or a
  /// stacked one is not the branch that the daemon follows.
  Id base_of_pull_request() {
    Mirror &mirror = context_.mirror;
    if (mirror.may_be_followed(base_branch_))
      return report_.good.empty() ? mirror.fetch_tip()
                                  : mirror.on_branch(repository_, report_.good);
    Id head = mirror.fetch_base(base_branch_);
    Id base = report_.good.empty() ? head : repository_.resolve(report_.good);
    if (!repository_.reaches(head, base))
      throw NoResult("good is not on the pull request's base, {}", base_branch_);
    return base;
  }

  /// Reads the build, and returns true, if the text is only a link.
  bool read_link(std::string_view text) {
    static const Pattern link(R"(^https?://\S+$)");
    if (!matches(text, link))
      return false;
    std::optional<buildbot::BuildAddress> address = buildbot::parse_build_url(std::string(text));
    if (!address)
      throw NoResult("the link is not to a build on a Buildbot; send the text of the log");
    if (address->master != context_.config.buildbot.url)
      throw NoResult("the link is not to the Buildbot that buildbot.url names, so it is not "
                     "followed; send the text of the log");
    require(Report::Needs::buildbot);
    if (buildbot::Client(address->master).builds(address->path).empty())
      throw NoResult("Buildbot has no such build; check the link");
    read_build(address->path);
    return true;
  }

  void read_text() {
    std::string text = store::text_of_report(context_.database, report_.id);
    if (read_link(trim(text)))
      return;
    reports::Report parsed;
    try {
      parsed = reports::read_report(text);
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
      throw NoResult("it names no commit, and no merged pull request; send it again with the "
                     "failing commit as bad");
    if (!report_.good.empty())
      seen_.sighting.good = context_.mirror.on_branch(repository_, report_.good);
    Id good = seen_.sighting.good.empty() ? repository_.commit(bad).parent : seen_.sighting.good;
    if (good.empty() || good == bad || !repository_.reaches(bad, good))
      throw NoResult("good has to be an ancestor of bad, {}", short_id(bad));
    if (!seen_.sighting.builder.empty())
      remember_as_build(parsed.failures, good);
    file(parsed.failures, {good, bad});
  }

  /// A text may be only a part of a log, so it shows of no test that it has passed.
  void remember_as_build(const Failures &failures, const Id &good) {
    told_build_.emplace().first = {.origin = fmt::format("report {}", report_.id),
                                   .builder = seen_.sighting.builder,
                                   .hash = seen_.sighting.bad,
                                   .url = seen_.sighting.url,
                                   .result = store::Build::Result::red,
                                   .windows = seen_.windows,
                                   .previous = good,
                                   .finished = report_.received};
    for (const reports::ReportedFailure &failure : failures)
      told_build_->second.push_back({"", failure});
  }

  /// Makes every check that needs no log, and so spares the master most downloads.
  buildbot::Build check_build(const buildbot::Client &client, const buildbot::History &history,
                              const std::string &path) {
    buildbot::Build build = buildbot::History(client, nullptr).find(path);
    if (!context_.config.watches(build.builder))
      throw NoResult("the builder {} is not watched", build.builder);
    seen_.sighting.builder = report_.builder = build.builder;
    seen_.sighting.url = report_.url = client.page_of(build);
    if (!context_.mirror.may_be_followed(build.branch))
      throw NoResult("it is a build of {}, which the daemon does not follow", build.branch);
    if (build.revision.empty())
      return build;
    if (!repository_.has_object(build.revision))
      context_.mirror.fetch_tip();
    build = history.with_our_revision(build);
    seen_.sighting.bad = context_.mirror.on_branch(repository_, build.revision);
    if (!build.is_green() && !build.is_void())
      if (std::optional<buildbot::Build> green = history.green_since(build))
        throw NoResult("the builder has been green since, in build {}", green->number);
    return build;
  }

  void read_build(const std::string &path) {
    require(Report::Needs::buildbot);
    buildbot::Client client(context_.config.buildbot.url);
    buildbot::History history(client, &repository_);
    buildbot::Build build = check_build(client, history, path);
    buildbot::Outcome outcome = history.read(build);
    save_outcome(context_.database, client, outcome);
    seen_.windows = outcome.report.windows;
    seen_.step_of = outcome.step_of;
    if (!build.revision.empty())
      tracker_.clear(build.builder, build.revision, [&](const auto &test, const auto &step) {
        return outcome.clears(test, step);
      });
    Failures failures = outcome.report.failures;
    if (failures.empty()) {
      finish(build.is_green() ? "it is green" : "no step has failed", [] {});
      return;
    }
    if (set_fault_aside(failures))
      return;

    std::optional<buildbot::Build> green = history.last_green(build);
    seen_.sighting.good = green ? green->revision : "";
    // Buildbot itself blames a commit where that alone has turned the builder red.
    if (green && green->number + 1 == build.number && client.blamelist(build.id).size() == 1)
      seen_.sighting.blamed_commit = build.revision;
    Range range{seen_.sighting.good, build.revision};
    Failures unknown = tracker_.unknown(seen_, failures);
    bool may_be_flaky = unknown.size() <= LabHistory::most_failures &&
                        std::ranges::any_of(unknown, [](auto &one) { return !one.test.empty(); });
    if (!unknown.empty() || seen_.sighting.blamed_pull_request != 0)
      backfill(context_.database, client, history, build, may_be_flaky);
    if (!unknown.empty()) {
      range = narrowed_by_history(range, unknown);
      if (range.good.empty())
        range.good = history.start_without_green(build, range.bad);
      if (range.good.empty())
        throw NoResult("it is a build of the first commit");
    }
    file(failures, range);
  }

  /// On a builder that was red already, good is the latest build that has passed all of these
  /// tests, and bad the first since which they all fail as they do now.
  Range narrowed_by_history(const Range &whole, const Failures &failures) const {
    LabHistory history(context_.database, repository_);
    std::optional<Range> range;
    for (const reports::ReportedFailure &failure :
         std::span(failures).first(std::min(failures.size(), LabHistory::most_failures))) {
      triage::TrackRecord record = history.record_of(seen_.sighting.builder, failure, whole.bad);
      std::span streak = triage::present_streak(record);
      Range own{whole.good, streak.empty() ? whole.bad : streak.front().commit};
      for (const triage::PastResult &result : record.results)
        if (result.kind == triage::PastResult::Kind::passed && result.commit != own.bad)
          own.good = result.commit;
      if (!range)
        range = own;
      if (own.good.empty() || (!range->good.empty() && repository_.reaches(range->good, own.good)))
        range->good = own.good;
      if (repository_.reaches(own.bad, range->bad))
        range->bad = own.bad;
    }
    return range && (range->good.empty() || !repository_.reaches(range->good, range->bad)) ? *range
                                                                                           : whole;
  }

  const Context &context_;
  const bisect::Repository &repository_;
  publish::Forge *forge_;
  CaseTracker tracker_;
  Report report_;
  Seen seen_;
  Failures fault_;          ///< the builder's own, if any
  std::string base_branch_; ///< of a premerge report's pull request, if the forge has said
  /// What a report's text adds to the lab's history.
  std::optional<std::pair<store::Build, std::vector<store::FailureInBuild>>> told_build_;
};

} // namespace

void read_report(const Context &context, const bisect::Repository &repository,
                 publish::Forge *forge, const Report &report) {
  Reading(context, repository, forge, report).run();
}

} // namespace culprit::service
