#include "search/locate.hpp"

#include "search/blame.hpp"
#include "search/search.hpp"

#include <fmt/core.h>

#include <numeric>

namespace culprit::bisect {
namespace {

/// The most hidden candidates that are each tried by a revert.
constexpr size_t max_settling_reverts = 16;

Probe revert_probe(const Case &c, const Span &span, size_t commit, bool clean) {
  Probe probe = c.without(c.at(span.top), commit);
  probe.test_from = span.pinned;
  probe.clean = clean;
  return probe;
}

bool revert_passes(const Case &c, const Probe &probe) {
  return !c.lab.conflicting(probe) && c.observer.sign(probe) == Sign::passes;
}

class Locator {
public:
  Locator(const Case &c, const Span &span, Method method)
      : case_(c), whole_(span), span_(span), method_(method),
        rules_{.reverts = method != Method::history} {}

  Location run() {
    for (size_t commit = span_.floor + 1; commit <= span_.top; ++commit)
      if (has(case_.request.leads, case_.id(commit)) && is_boundary(commit))
        return Boundary{commit};
    // Each turn ends, narrows the span, or tightens the rules.
    for (;;) {
      Lead lead = search(case_, span_, rules_);
      if (std::optional<Location> found = follow_revert(lead))
        return *found;
      if (lead.reverted)
        continue;
      if (std::optional<Location> found = follow_visits(lead))
        return *found;
    }
  }

private:
  Sign clean_sign(size_t commit) { return case_.observer.sign(case_.clean(commit, span_.pinned)); }

  bool lacks_test(size_t commit) const { return span_.pinned.empty() && !case_.has_test(commit); }

  /// After `first`, what is asked next if `commit` is the culprit.
  void expect_confirmation(size_t commit, std::vector<Probe> first, bool by_parent) const {
    if (by_parent)
      first.push_back(case_.clean(commit, span_.pinned));
    if (by_parent && !lacks_test(commit - 1))
      first.push_back(case_.clean(commit - 1, span_.pinned));
    if (method_ != Method::history)
      std::ranges::copy(probes_to_advise(case_, commit), std::back_inserter(first));
    case_.expect(std::move(first));
  }

  bool is_boundary(size_t commit) {
    expect_confirmation(commit, {}, true);
    if (clean_sign(commit) != Sign::fails)
      return false;
    if (lacks_test(commit - 1))
      return true;
    if (clean_sign(commit - 1) == Sign::unknown && span_.pinned.empty() &&
        case_.changes_test(commit))
      return case_.observer.state(case_.clean(commit - 1)) == Observation::State::not_run;
    return clean_sign(commit - 1) == Sign::passes &&
           (!case_.observer.uses_rates() ||
            case_.observer.fails_more(case_.clean(commit, span_.pinned),
                                      case_.clean(commit - 1, span_.pinned)));
  }

  /// Whether the top passes without `commit` for that reason. An earlier probe could have left
  /// something stale in the tree, so putting the commit back must bring the failure back.
  bool is_early_answer(size_t commit) {
    Probe reverted = revert_probe(case_, whole_, commit, false);
    Probe restored = case_.at(whole_.top, whole_.pinned);
    expect_confirmation(commit, {reverted, restored}, method_ != Method::quick);
    if (!revert_passes(case_, reverted) || case_.observer.sign(restored) != Sign::fails)
      return false;
    if (case_.observer.uses_rates() && !case_.observer.fails_more(restored, reverted))
      return false;
    // Where the failing part of the test came later, the two commits collided.
    if (whole_.pinned.empty() &&
        case_.history.test_at(case_.id(commit)).version !=
            case_.history.test_at(case_.id(whole_.top)).version &&
        (lacks_test(commit) ||
         case_.observer.sign(case_.at(whole_.top, case_.id(commit))) != Sign::fails))
      return false;
    // A revert that takes back the failing part of the test would pass with any compiler.
    reverted.test_from = case_.id(whole_.top);
    return !whole_.pinned.empty() || !case_.changes_test(commit) ||
           case_.observer.sign(reverted) == Sign::passes;
  }

  std::optional<Location> follow_revert(const Lead &lead) {
    std::optional<size_t> commit = lead.reverted;
    if (!commit && method_ == Method::quick && rules_.reverts && lead.suspects.size() == 1 &&
        !lacks_test(lead.suspects.front() - 1))
      commit = lead.suspects.front();
    if (!commit)
      return std::nullopt;
    rules_.reverts = false;
    if (is_early_answer(*commit)) {
      case_.progress.note(fmt::format("early answer: {} passes without {}", case_.name(whole_.top),
                                      case_.name(*commit)));
      if (case_.request.on_early_answer)
        case_.request.on_early_answer(case_.id(*commit));
      if (method_ == Method::quick)
        return Reverted{*commit, revert_probe(case_, whole_, *commit, false)};
      early_ = commit;
    }
    if (!lead.reverted)
      return std::nullopt;
    if (is_boundary(*commit))
      return Boundary{*commit};
    if (clean_sign(*commit) == Sign::passes && *commit < span_.top) {
      span_.floor = *commit;
    } else if (!lacks_test(*commit - 1) && clean_sign(*commit - 1) == Sign::fails) {
      if (*commit - 1 == span_.floor)
        return FloorFails{span_.floor};
      span_.top = *commit - 1;
    }
    return std::nullopt;
  }

  std::optional<Location> follow_visits(const Lead &lead) {
    size_t top = lead.suspects.back();
    if (is_boundary(top))
      return boundary_at(top);
    bool was_strict = std::exchange(rules_.strict, true);
    if (clean_sign(top) != Sign::fails) {
      if (clean_sign(top) == Sign::passes && top < span_.top)
        span_.floor = top;
      return was_strict ? std::optional(hidden(lead)) : std::nullopt;
    }
    // The floor may never have been built, so it is tried before anything is held against the rest.
    for (size_t earlier : {lead.floor, top - 1})
      if (!lacks_test(earlier) && clean_sign(earlier) == Sign::fails) {
        if (earlier == span_.floor)
          return FloorFails{earlier};
        span_.top = earlier;
        return std::nullopt;
      }
    return hidden(lead);
  }

  Location boundary_at(size_t commit) {
    Boundary boundary{commit};
    if (early_ && *early_ != commit &&
        revert_passes(case_, revert_probe(case_, whole_, *early_, true)))
      boundary.also_reverts = early_;
    return boundary;
  }

  /// One revert, and only one, that makes the top pass settles which of the candidates it is.
  Location hidden(const Lead &lead) {
    std::vector<size_t> helping;
    if (method_ != Method::history && lead.suspects.size() <= max_settling_reverts) {
      std::vector<Probe> reverts;
      reverts.reserve(lead.suspects.size());
      for (size_t commit : lead.suspects)
        reverts.push_back(revert_probe(case_, whole_, commit, false));
      case_.expect(reverts);
      for (size_t commit : lead.suspects)
        if (revert_passes(case_, revert_probe(case_, whole_, commit, false)))
          helping.push_back(commit);
    } else if (early_ && has(lead.suspects, *early_)) {
      helping.push_back(*early_);
    }
    if (helping.size() == 1 && is_early_answer(helping.front()))
      if (Probe probe = revert_probe(case_, whole_, helping.front(), true);
          revert_passes(case_, probe))
        return Reverted{helping.front(), probe};
    return Hidden{lead.suspects};
  }

  const Case &case_;
  const Span whole_;
  Span span_;
  Method method_;
  SearchRules rules_;
  std::optional<size_t> early_;
};

} // namespace

Location locate(const Case &c, Span span, Method method) {
  for (;;) {
    Location found = Locator(c, span, method).run();
    const auto *boundary = std::get_if<Boundary>(&found);
    const auto *reverted = std::get_if<Reverted>(&found);
    if (boundary == nullptr && reverted == nullptr)
      return found;
    // If that commit was reverted, and is not seen to fail then, today's failure begins later.
    size_t commit = boundary != nullptr ? boundary->commit : reverted->commit;
    size_t later = commit + 1;
    while (later < span.top && (!c.history.undoes(c.id(later), c.id(commit)) ||
                                c.observer.sign(c.clean(later, span.pinned)) == Sign::fails))
      ++later;
    if (later >= span.top)
      return found;
    span.floor = later;
  }
}

std::optional<Span> look_back(const Case &c, size_t failing, const Id &pinned) {
  auto begins_span = [&](size_t commit) {
    return (pinned.empty() && !c.has_test(commit)) ||
           (c.observer.sign(c.at(commit, pinned)) == Sign::passes &&
            c.observer.sign(c.clean(commit, pinned)) == Sign::passes);
  };
  const size_t top = failing;    // the only commit that is known to fail on a clean build
  std::optional<size_t> too_old; // the latest commit tried that gave no answer
  size_t commit = failing;
  for (size_t step = 1; commit > 0; step *= 2) {
    commit -= std::min(step, commit);
    if (begins_span(commit))
      return Span{commit, top, pinned};
    if (c.observer.sign(c.at(commit, pinned)) == Sign::fails) {
      failing = commit;
      too_old.reset();
    } else if (!too_old) {
      too_old = commit;
    }
  }
  // The steps may have leapt over the commits that are new enough for the test, and still pass it.
  while (too_old && *too_old + 1 < failing) {
    commit = std::midpoint(*too_old, failing);
    if (begins_span(commit))
      return Span{commit, top, pinned};
    if (c.observer.sign(c.at(commit, pinned)) == Sign::fails)
      failing = commit;
    else
      too_old = commit;
  }
  return std::nullopt;
}

std::optional<Reverted> revert_earlier(const Case &c, size_t failing, const Id &pinned) {
  Span span{0, failing, pinned};
  Lead lead = search(c, span, {.visits = false});
  std::optional<size_t> commit = lead.reverted;
  if (!commit || *commit == failing)
    return std::nullopt;
  Probe probe = revert_probe(c, span, *commit, true);
  return revert_passes(c, probe) ? std::optional(Reverted{*commit, probe}) : std::nullopt;
}

} // namespace culprit::bisect
