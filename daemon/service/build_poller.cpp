// Turns Buildbot's finished builds into reports. The master has an index on a build's id, and none
// on when it finished. So each poll asks for the ids after the highest one seen, and for those that
// were still running.
#include "service/backfill.hpp"
#include "service/context.hpp"
#include "store/inbox.hpp"

#include <set>

namespace culprit::service {
namespace {

using buildbot::Build;

constexpr size_t page = 100;
/// A build that this many later ones have overtaken will never finish.
constexpr std::int64_t most_overtaking = 20000;
/// At the first start, a builder that has been idle for this long counts as retired.
constexpr std::int64_t longest_idleness = 7 * 86400L;

/// How far the master's builds have been read.
struct Position {
  std::int64_t highest = 0;
  std::set<std::int64_t> unfinished;

  /// A mark has the highest id, and then the unfinished ones.
  static Position of(const std::string &mark) {
    Position position{std::stoll(mark)};
    Strings words = words_of(mark);
    for (const std::string &word : std::span(words).subspan(1))
      position.unfinished.insert(std::stoll(word));
    return position;
  }

  std::string mark() const {
    std::string text = std::to_string(highest);
    for (std::int64_t id : unfinished)
      text += fmt::format(" {}", id);
    return text;
  }
};

class BuildPoller : public Loop {
public:
  explicit BuildPoller(const Context &context)
      : context_(context), database_(context.database), client_(context.config.buildbot.url),
        mark_("builds at " + client_.url()) {}

  bool step() override {
    std::string mark = store::mark(database_, mark_);
    Position position = mark.empty() ? Position() : Position::of(mark);
    std::vector<Build> finished = mark.empty() ? begin(position) : finished_since(position);
    bool has_more = mark.empty() || read_on(position, finished);
    std::ranges::stable_sort(finished, {}, &Build::finished);
    for (const Build &build : finished)
      take(build);
    std::erase_if(position.unfinished,
                  [&](std::int64_t id) { return id < position.highest - most_overtaking; });
    store::set_mark(database_, mark_, position.mark());
    return has_more;
  }

private:
  /// Those of the unfinished builds that have ended.
  std::vector<Build> finished_since(Position &position) const {
    std::vector<Build> finished;
    for (auto id = position.unfinished.begin(); id != position.unfinished.end();) {
      std::string path = "builds?complete=true";
      for (size_t i = 0; i < page && id != position.unfinished.end(); ++i)
        path += fmt::format("&buildid__eq={}", *id++);
      std::ranges::move(client_.builds(path), std::back_inserter(finished));
    }
    for (const Build &build : finished)
      position.unfinished.erase(build.id);
    return finished;
  }

  /// Reads a page of new builds, and returns whether there may be more.
  bool read_on(Position &position, std::vector<Build> &finished) const {
    std::vector<Build> builds = client_.builds(
        fmt::format("builds?buildid__gt={}&order=buildid&limit={}", position.highest, page));
    for (const Build &build : builds) {
      // A build may appear after one with a higher id, so a gap is looked at again.
      for (std::int64_t id = std::max(position.highest + 1, build.id - std::int64_t{page});
           id < build.id; ++id)
        position.unfinished.insert(id);
      sort_in(build, position, finished);
    }
    return builds.size() == page;
  }

  static void sort_in(const Build &build, Position &position, std::vector<Build> &finished) {
    position.highest = std::max(position.highest, build.id);
    if (build.result == buildbot::Result::running)
      position.unfinished.insert(build.id);
    else
      finished.push_back(build);
  }

  std::vector<Build> begin(Position &position) const {
    // A daemon of the first release has noted a time instead.
    std::string time = store::mark(database_, "finished at " + client_.url());
    return time.empty() ? latest_of_each_builder(position)
                        : finished_after(std::stoll(time), position);
  }

  std::vector<Build> latest_of_each_builder(Position &position) const {
    std::vector<Build> newest = client_.builds("builds?order=-buildid&limit=1");
    std::vector<buildbot::Builder> builders = client_.builders();
    if (builders.empty())
      throw Error("Buildbot at {} lists no builders; check buildbot.url", client_.url());
    std::int64_t highest = newest.empty() ? 0 : newest.front().id;
    std::vector<Build> latest;
    for (const buildbot::Builder &builder : builders) {
      if (builder.is_retired || !context_.config.watches(builder.name))
        continue;
      // A builder with several workers runs several builds at once.
      std::vector<Build> finished;
      for (const Build &build :
           client_.builds(fmt::format("builders/{}/builds?order=-number&limit=8", builder.id)))
        sort_in(build, position, finished);
      std::erase_if(finished, [](const Build &build) { return build.is_void(); });
      if (!finished.empty())
        latest.push_back(finished.front());
    }
    position.highest = highest;
    auto now = static_cast<std::int64_t>(store::now());
    std::erase_if(latest, [&](const Build &one) { return one.finished < now - longest_idleness; });
    return latest;
  }

  std::vector<Build> finished_after(std::int64_t time, Position &position) const {
    constexpr std::int64_t longest_build = 86400;
    constexpr std::int64_t overlap = 120;
    std::vector<Build> finished;
    for (std::string filter;;) {
      std::vector<Build> builds =
          client_.builds(fmt::format("builds?{}order=-buildid&limit={}", filter, page));
      for (const Build &build : builds)
        sort_in(build, position, finished);
      if (builds.size() < page || std::ranges::all_of(builds, [&](const Build &build) {
            return build.finished < time - longest_build;
          }))
        break;
      filter = fmt::format("buildid__lt={}&", builds.back().id);
    }
    std::erase_if(finished, [&](const Build &build) { return build.finished < time - overlap; });
    return finished;
  }

  void take(const Build &build) const {
    if (!context_.config.watches(build.builder) || build.is_void() ||
        !context_.mirror.may_be_followed(build.branch))
      return;
    store::note_build(database_, row_of(client_, build));
    // A green build matters only if it may close a case.
    if (!build.is_green() || store::has_waiting_report(database_, build.builder) ||
        !store::open_cases_of(database_, build.builder).empty())
      context_.store.add_report({.source = store::Report::Source::build,
                                 .delivery = fmt::format("build:{}", build.id),
                                 .build = build.id,
                                 .builder = build.builder},
                                "");
  }

  const Context &context_;
  store::Database &database_;
  buildbot::Client client_;
  std::string mark_;
};

} // namespace

std::unique_ptr<Loop> build_poller(const Context &context) {
  return std::make_unique<BuildPoller>(context);
}

} // namespace culprit::service
