#pragma once

#include "culprit/bisect/investigate.hpp"
#include "search/observer.hpp"

namespace culprit::bisect {

/// What every stage of one investigation works with. Commits go by their index in the timeline.
struct Investigation {
  const Request &request;
  const Timeline &timeline;
  History &history;
  Lab &lab;
  Observer &observer;
  Progress &progress;

  const Id &id(size_t commit) const { return timeline.commits[commit]; }
  std::string name(size_t commit) const { return short_id(id(commit)); }

  /// A commit on the incremental tree; with `pinned`, running that commit's copy of the test.
  Probe at(size_t commit, const Id &pinned = {}) const {
    bool merged = timeline.premerge && commit > timeline.good;
    bool same_copy = !pinned.empty() && !merged &&
                     history.test_at(pinned).version == history.test_at(id(commit)).version;
    return {.commit = id(commit),
            .onto = merged ? id(timeline.good) : Id(),
            .test_from = same_copy ? Id() : pinned};
  }
  Probe clean(size_t commit, const Id &pinned = {}) const {
    Probe probe = at(commit, pinned);
    probe.clean = true;
    return probe;
  }
  Probe without(Probe probe, size_t commit) const {
    probe.reverts = {id(commit)};
    return probe;
  }

  /// Lets idle workers begin those of these probes whose reverts apply, the most needed first.
  void expect(std::vector<Probe> probes) const {
    if (lab.width() == 1)
      probes.clear();
    std::erase_if(probes, [&](const Probe &probe) { return lab.conflicting(probe).has_value(); });
    observer.expect(std::move(probes));
  }

  /// Any revert that breaks an XFAIL test makes it count as passing, so reverts show nothing.
  bool is_xpass() const { return observer.failure() && observer.failure()->kind == Kind::xpass; }
  bool has_test(size_t commit) const { return history.test_at(id(commit)).usable; }
  bool lacks_test(size_t commit) const { return history.test_at(id(commit)).version.empty(); }
  bool changes_test(size_t commit) const {
    return commit > 0 &&
           history.test_at(id(commit)).version != history.test_at(id(commit - 1)).version;
  }
  bool changes_tool(size_t commit) const { return lab.survey({id(commit)}).changes_tool.front(); }
};

} // namespace culprit::bisect
