// The loops that look outside for news: at the branch, and at Buildbot.
#include "buildbot/client.hpp"
#include "service/case_tracker.hpp"

#include <set>

namespace culprit::service {
namespace {

using store::Case;

class TipWatcher : public Loop {
public:
  explicit TipWatcher(const Context &context) : context_(context) {}

  bool step() override {
    bisect::Id tip = context_.mirror.fetch_tip();
    bisect::Repository repository = context_.mirror.open();
    for (const Case &one : store::select<Case>(context_.database,
                                               "WHERE state = 'done' AND closed = 0 AND kind = "
                                               "'post_commit' AND culprit != '' AND tip != ?",
                                               {tip})) {
      // The branch was rewritten, or the daemon now follows a different one.
      if (!repository.has_object(one.bad))
        continue;
      std::optional<bisect::Id> fix = possible_fix(repository, one, tip);
      store::change_case(context_.database, one.id, [&](Case &current) {
        if (current.state != Case::State::done)
          return;
        current.tip = tip;
        if (fix)
          store::enqueue(current, fmt::format("{} may have fixed it", bisect::short_id(*fix)));
      });
    }
    CaseTracker tracker(context_, repository);
    tracker.close_forgotten();
    look_for_push(tracker, repository, tip);
    return false;
  }

private:
  /// Detects new pushes without a webhook, by fetching the pull requests of open cases in turn, one
  /// per step.
  void look_for_push(CaseTracker &tracker, const bisect::Repository &repository,
                     const bisect::Id &tip) {
    asked_ = store::number(context_.database,
                           "SELECT pull_request FROM cases WHERE closed = 0 AND kind = 'premerge' "
                           "ORDER BY pull_request <= ?, pull_request LIMIT 1",
                           {asked_});
    if (asked_ == 0)
      return;
    store::Time asked_at = store::now();
    bisect::Id head = context_.mirror.fetch_pull_request(asked_);
    bool is_merged = repository.reaches(tip, head);
    tracker.close_premerge(
        asked_, is_merged ? "the pull request is closed" : "there is a newer push",
        [&](const Case &one) { return is_merged || (one.bad != head && one.opened < asked_at); });
  }

  /// Returns a new commit that may have fixed the case: its message mentions a culprit, or it
  /// changes a culprit's files or the test. Only a run can confirm the fix.
  std::optional<bisect::Id> possible_fix(const bisect::Repository &repository, const Case &one,
                                         const bisect::Id &tip) const {
    std::set<std::string> paths;
    Strings names;
    Strings tests = context_.store.tests(one.id);
    for (const triage::Diagnosis &found : store::findings_of(context_.database, one.id))
      for (const bisect::Id &id : {found.finding.culprit, found.finding.related})
        if (!id.empty()) {
          names.push_back(id.substr(0, 7));
          for (const bisect::Change &change : repository.changes(repository.commit(id)))
            paths.insert(change.path);
        }
    auto is_concerned = [&](const bisect::Change &change) {
      return paths.contains(change.path) ||
             std::ranges::any_of(
                 tests, [&](const std::string &test) { return change.path.ends_with("/" + test); });
    };
    const bisect::Id &seen = one.tip.empty() ? one.bad : one.tip;
    for (bisect::Id id = tip; !id.empty() && !repository.reaches(seen, id);) {
      bisect::Commit commit = repository.commit(id);
      if (std::ranges::any_of(names,
                              [&](const auto &name) { return contains(commit.message, name); }) ||
          std::ranges::any_of(repository.changes(commit), is_concerned))
        return id;
      id = commit.parent;
    }
    return std::nullopt;
  }

  const Context &context_;
  long asked_ = 0;
};

/// Polls all builders with one query, for the builds that have finished since the last one seen.
class BuildPoller : public Loop {
public:
  explicit BuildPoller(const Context &context)
      : context_(context), client_(context.config.buildbot.url),
        mark_("finished at " + client_.url()) {}

  bool step() override {
    std::string mark = store::mark(context_.database, mark_);
    if (mark.empty()) {
      begin();
      return true;
    }
    std::int64_t start = std::stoll(store::mark(context_.database, "first " + mark_));
    std::int64_t latest = std::stoll(mark);
    std::int64_t from = std::max(start, latest - overlap);
    for (size_t offset = 0;; offset += page) {
      std::vector<buildbot::Build> builds =
          client_.builds(fmt::format("builds?complete=true&complete_at__ge={}&order=complete_at&"
                                     "order=buildid&limit={}&offset={}",
                                     from, page, offset));
      for (const buildbot::Build &build : builds) {
        take(build);
        latest = std::max(latest, build.finished);
      }
      store::set_mark(context_.database, mark_, std::to_string(latest));
      if (builds.size() < page)
        return false;
    }
  }

private:
  static constexpr size_t page = 100;
  /// Each query reaches back this many seconds, because a build may appear in the API some time
  /// after it finished.
  static constexpr std::int64_t overlap = 120;

  /// At the very first poll, only each builder's latest build matters.
  void begin() {
    std::vector<buildbot::Build> newest =
        client_.builds("builds?complete=true&order=-complete_at&limit=1");
    std::vector<buildbot::Builder> builders = client_.builders();
    if (builders.empty())
      throw Error("Buildbot at {} lists no builders; check buildbot.url", client_.url());
    for (const buildbot::Builder &builder : builders)
      if (context_.config.watches(builder.name))
        for (const buildbot::Build &build : client_.builds(
                 fmt::format("builders/{}/builds?complete=true&order=-number&limit=1", builder.id)))
          take(build);
    std::string start = std::to_string(newest.empty() ? 1 : newest.front().finished);
    context_.database.transaction([&] {
      store::set_mark(context_.database, "first " + mark_, start);
      store::set_mark(context_.database, mark_, start);
    });
  }

  void take(const buildbot::Build &build) const {
    if (context_.config.watches(build.builder) && (!build.is_green() || is_red(build.builder)))
      context_.store.add_report({.source = store::Report::Source::build,
                                 .delivery = fmt::format("build:{}", build.id),
                                 .build = build.id,
                                 .builder = build.builder},
                                "");
  }

  bool is_red(const std::string &builder) const {
    return store::number(context_.database,
                         "SELECT 1 FROM reports WHERE state = 'waiting' AND builder = ?1 UNION ALL "
                         "SELECT 1 FROM cases WHERE closed = 0 AND EXISTS (SELECT 1 FROM sightings "
                         "WHERE case_id = id AND sightings.builder = ?1) LIMIT 1",
                         {builder}) != 0;
  }

  const Context &context_;
  buildbot::Client client_;
  std::string mark_;
};

} // namespace

std::unique_ptr<Loop> tip_watcher(const Context &context) {
  return std::make_unique<TipWatcher>(context);
}

std::unique_ptr<Loop> build_poller(const Context &context) {
  return std::make_unique<BuildPoller>(context);
}

} // namespace culprit::service
