#include "search/to_finding.hpp"

#include <fmt/core.h>

namespace culprit::bisect {
namespace {

/// The finding of a cause by itself, before the tip has had its say.
class OfCause {
public:
  OfCause(const Timeline &timeline, Kind kind) : timeline_(timeline), kind_(kind) {}

  Finding operator()(const FirstToFail &found) const {
    return shown(
        Verdict::regression, found.commit, found.itself, found.parent,
        fmt::format("{} fails and its parent passes, on clean builds.", name(found.commit)));
  }

  Finding operator()(const PassesWithout &found) const {
    return shown(Verdict::regression, found.commit, found.with, found.without,
                 fmt::format("{} fails, and passes once {} is reverted.",
                             found.with.probe().reverts.empty()
                                 ? short_id(found.with.probe().commit)
                                 : found.with.probe().describe(),
                             name(found.commit)));
  }

  Finding operator()(const FailsAlone &found) const {
    Finding finding = shown(
        Verdict::regression, found.commit, found.with, found.without,
        fmt::format("{} passes, and fails as reported with {} alone applied, on clean builds.",
                    short_id(found.without.probe().commit), name(found.commit)));
    finding.evidence = Evidence::apply;
    return finding;
  }

  Finding operator()(const FailsItsOwnTest &found) const {
    return {.verdict = Verdict::regression,
            .evidence = found.parent ? Evidence::parent : Evidence::none,
            .culprit = id(found.commit),
            .reason = fmt::format("{} changed both the compiler and the test, and fails on a clean "
                                  "build; no earlier commit was found to be in its way.",
                                  name(found.commit)),
            .fails_on = found.itself.probe()};
  }

  Finding operator()(const Collision &found) const {
    Finding finding =
        shown(Verdict::collision, found.commit, found.with, found.without,
              fmt::format("{} added or changed the test, which would pass but for the earlier {}.",
                          name(found.commit), name(found.earlier)));
    finding.related = id(found.earlier);
    finding.proofs.clear(); // they are about this test's copy alone
    if (kind_ == Kind::crash || kind_ == Kind::sanitizer)
      finding.notes.push_back(fmt::format(
          "The test crashes the compiler, so {} probably has a bug.", name(found.earlier)));
    return finding;
  }

  Finding operator()(const BadTest &found) const {
    return {.verdict = Verdict::bad_test,
            .evidence = found.parent ? Evidence::parent : Evidence::none,
            .culprit = id(found.commit),
            .reason = fmt::format("{} added or changed the test and no input of the tool, and none "
                                  "of the compilers tried in the {} before it passes that test.",
                                  name(found.commit), counted(found.commit, "commit")),
            .fails_on = found.itself.probe()};
  }

  Finding operator()(const Undecided &found) const {
    return {.candidates = ids(found.candidates), .reason = found.reason};
  }

  Finding operator()(const InRange &found) const {
    Finding finding = std::visit(*this, found.origin);
    add_also_breaking(finding, found.also_breaking);
    return finding;
  }

  Finding operator()(const BeforeRange &found) const {
    Finding finding = std::visit(*this, found.origin);
    add_also_breaking(finding, found.also_breaking);
    if (finding.verdict == Verdict::collision || finding.verdict == Verdict::bad_test) {
      finding.notes.push_back(
          fmt::format("It already fails at {}, before the blamed changes.", name(found.commit)));
      return finding;
    }
    finding.verdict = Verdict::preexisting;
    finding.reason =
        fmt::format("It already fails at {}, before the blamed changes. {}", name(found.commit),
                    finding.culprit.empty() ? "Where it begins was not found within the look-back."
                                            : finding.reason);
    if (!finding.fails_on)
      finding.fails_on = found.there.probe();
    if (!finding.proofs.empty())
      finding.proofs.push_back(found.there.proof());
    return finding;
  }

  Finding operator()(const OwnChange &found) const {
    Finding finding{
        .verdict = Verdict::own_change,
        .advice =
            found.changes_tool && kind_ != Kind::xpass ? Advice::fix_forward : Advice::fix_test,
        .evidence = found.base || found.base_with_new_test ? Evidence::parent : Evidence::none,
        .culprit = found.commit ? id(*found.commit) : Id(),
        .candidates = ids(found.candidates),
        .reason = fmt::format("The base {} {}, and the pull request merged onto it fails.",
                              name(timeline_.good),
                              found.base ? "passes" : "lacks the test, or does not run it"),
        .fails_on = found.head.probe()};
    if (found.base_with_new_test)
      finding.passes_on = found.base_with_new_test->probe();
    if (found.base)
      finding.proofs = {found.head.proof(), found.base->proof()};
    return finding;
  }

  Finding operator()(const StaleBuild &found) const {
    return {.verdict = Verdict::stale_build,
            .advice = Advice::clean_builder,
            .reason = fmt::format("A clean build of {0} passes, but building {0} on top of {1} "
                                  "fails: the build misses a dependency.",
                                  name(timeline_.bad), name(timeline_.good)),
            .proofs = {found.clean.proof(), found.incremental.proof()}};
  }

  Finding operator()(const NotReproduced &found) const {
    Finding finding{
        .verdict = Verdict::not_reproduced,
        .reason = fmt::format("A clean build of {} {} here.", name(timeline_.bad), found.counts),
        .proofs = {found.clean.proof()}};
    if (found.incremental)
      finding.proofs.push_back(found.incremental->proof());
    return finding;
  }

  Finding operator()(const Flaky &found) const {
    return {.verdict = Verdict::flaky,
            .advice = Advice::none,
            .candidates = ids(found.authors),
            .reason = fmt::format("One binary both passes and fails, and the range does not raise "
                                  "the rate measurably: {}.",
                                  found.counts)};
  }

  Finding operator()(const MachineFailed &found) const {
    return {.verdict = Verdict::infrastructure,
            .advice = Advice::none,
            .reason = fmt::format("A machine failed, not a commit: {}.", found.how)};
  }

  void add_also_breaking(Finding &finding, const std::vector<size_t> &commits) const {
    for (size_t commit : commits)
      if (add_new(finding.also_breaking, {id(commit)}))
        finding.notes.push_back(fmt::format("The later {} breaks this test too.", name(commit)));
  }

  const Id &id(size_t commit) const { return timeline_.commits[commit]; }
  std::string name(size_t commit) const { return short_id(id(commit)); }
  std::vector<Id> ids(const std::vector<size_t> &commits) const {
    std::vector<Id> all;
    all.reserve(commits.size());
    for (size_t commit : commits)
      all.push_back(id(commit));
    return all;
  }

private:
  Finding shown(Verdict verdict, size_t commit, const Fail &fail, const Pass &pass,
                std::string reason) const {
    return {.verdict = verdict,
            .evidence = pass.probe().reverts.empty() ? Evidence::parent : Evidence::revert,
            .culprit = id(commit),
            .reason = std::move(reason),
            .fails_on = fail.probe(),
            .passes_on = pass.probe(),
            .proofs = {fail.proof(), pass.proof()}};
  }

  const Timeline &timeline_;
  Kind kind_;
};

void add_fix(Finding &finding, const Fixed &fixed, const Timeline &timeline, const OfCause &of) {
  finding.before_fix = std::exchange(finding.verdict, Verdict::fixed);
  finding.advice = Advice::none;
  finding.collided_with = std::exchange(finding.related, fixed.by ? of.id(*fixed.by) : Id());
  finding.tip_is_clear = fixed.at == timeline.tip();
  finding.reason += fmt::format(
      " {}{} {}{}.", finding.tip_is_clear ? "The tip " : "The later ", of.name(fixed.at),
      fixed.pass ? "passes already" : "has removed or disabled the test",
      fixed.by && (fixed.by != fixed.at || fixed.pass) ? ", since " + of.name(*fixed.by) : "");
  if (fixed.broken_again_by) {
    finding.broken_again_by = of.id(*fixed.broken_again_by);
    finding.reason += fmt::format(" It fails again since {}.", of.name(*fixed.broken_again_by));
  }
  if (!fixed.tip.empty())
    finding.notes.push_back(fmt::format("The tip {} {}.", of.name(timeline.tip()), fixed.tip));
  if (fixed.pass && finding.tip_is_clear && fixed.before_fix && fixed.with_fix &&
      !finding.proofs.empty())
    finding.proofs.insert(finding.proofs.end(), {fixed.before_fix->proof(), fixed.with_fix->proof(),
                                                 fixed.pass->proof()});
  else
    finding.proofs.clear();
}

void add_reverts(Finding &finding, const RevertsOf &reverts, const OfCause &of) {
  for (const Revert &revert : reverts.tried) {
    bool is_alone = revert.stack.size() == 1;
    finding.reverts.push_back(
        {.commit = of.id(revert.stack.front()),
         .green = std::holds_alternative<Revert::Green>(revert.outcome),
         .obstacle = std::visit(Overloaded{[](const Revert::Green &) { return std::string(); },
                                           [](const Revert::Harmful &how) { return how.how; },
                                           [](const Revert::Unknown &why) { return why.why; }},
                                revert.outcome),
         .dependents = is_alone ? of.ids(reverts.in_the_way) : std::vector<Id>(),
         .together_with = of.ids({revert.stack.rbegin(), revert.stack.rend() - 1}),
         .other_tests = revert.other_tests,
         .newly_failing = revert.newly_failing,
         .tests_left_out = revert.tests_left_out,
         .is_unknown = std::holds_alternative<Revert::Unknown>(revert.outcome)});
  }
  if (reverts.is_too_large)
    finding.notes.push_back(
        fmt::format("More than {} commits would have to be reverted together.", max_stack));
  of.add_also_breaking(finding, reverts.also_breaking);
  if (!reverts.also_breaking.empty())
    finding.broken_again_by = of.id(reverts.also_breaking.front());
}

/// A revert is advised only if it was seen to be green, and fixing forward only if it was seen not
/// to be while the tip has the failure.
Advice advice_for_regression(const TipStatus &tip, const RevertPlan &plan) {
  if (plan.commits.empty())
    return Advice::investigate;
  const RevertsOf &reverts = plan.commits.front();
  const auto &outcome = reverts.tried.back().outcome;
  if (std::holds_alternative<Revert::Green>(outcome) && reverts.also_breaking.empty())
    return Advice::revert;
  return std::holds_alternative<StillFails>(tip) &&
                 !std::holds_alternative<Revert::Unknown>(outcome)
             ? Advice::fix_forward
             : Advice::investigate;
}

/// Another test shares the advice only if the tip and the advised revert do the same to it.
void add_proofs_of_advice(Finding &finding, const TipStatus &tip, const RevertPlan &plan) {
  if (finding.proofs.empty())
    return;
  if (const auto *failing = std::get_if<StillFails>(&tip))
    finding.proofs.push_back(failing->tip.proof());
  else if (std::holds_alternative<FailsOtherwise>(tip))
    finding.proofs.clear();
  if (plan.commits.empty() || finding.proofs.empty())
    return;
  const Revert &last = plan.commits.front().tried.back();
  const auto *green = std::get_if<Revert::Green>(&last.outcome);
  if ((green != nullptr && !green->pass) || (green == nullptr && last.is_about_the_test))
    finding.proofs.clear();
  else if (green != nullptr)
    finding.proofs.push_back(green->pass->proof());
}

} // namespace

Finding to_finding(const Timeline &timeline, Kind kind, const Cause &cause, const TipStatus &tip,
                   const RevertPlan &plan) {
  using enum Verdict;
  const OfCause of(timeline, kind);
  Finding finding = std::visit(of, cause);
  if (const auto *fix = std::get_if<Fixed>(&tip)) {
    add_fix(finding, *fix, timeline, of);
    return finding;
  }
  if (finding.verdict == preexisting)
    finding.advice = Advice::none;
  else if (finding.verdict == collision || finding.verdict == bad_test ||
           (finding.verdict == regression && kind == Kind::xpass))
    finding.advice = Advice::fix_test;
  else if (finding.verdict == regression)
    finding.advice = advice_for_regression(tip, plan);

  for (const RevertsOf &reverts : plan.commits)
    add_reverts(finding, reverts, of);
  add_proofs_of_advice(finding, tip, plan);
  auto note_silent_tip = [&](const std::string &what, size_t newest) {
    finding.notes.push_back(fmt::format(
        "The tip {} gives no answer: it {}. The newest commit that was seen to have the failure is "
        "{}{}.",
        of.name(timeline.tip()), what, of.name(newest),
        plan.before_tip ? ", and the revert ends it there" : ""));
  };
  if (const auto *silent = std::get_if<NoAnswer>(&tip))
    note_silent_tip(silent->why, silent->newest_failing);
  if (const auto *other = std::get_if<FailsOtherwise>(&tip))
    note_silent_tip(other->how, other->newest_failing);
  return finding;
}

} // namespace culprit::bisect
