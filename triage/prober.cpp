#include "triage/prober.hpp"

#include "culprit/bisect/ranking.hpp"

namespace culprit::triage {
namespace {

using bisect::Finding;
using bisect::Verdict;

/// Whether this machine has not seen the failure: the test passes, or cannot be run here.
bool needs_other_machine(const Finding &finding) {
  return finding.verdict == Verdict::not_reproduced ||
         (finding.verdict == Verdict::inconclusive && !finding.failure);
}

/// The builds with which a person can go on, where Culprit cannot.
std::string what_to_force(const bisect::Repository &repository, const bisect::Subject &subject,
                          const bisect::Request &request, const std::string &builder) {
  const bisect::Timeline &timeline = request.timeline;
  const auto *test = std::get_if<bisect::LitTest>(&subject);
  bisect::Clues clues{.failure = request.reported.value_or(Failure())};
  if (const auto *output = std::get_if<bisect::BuildOutput>(&subject))
    clues.output = output->target;
  if (test != nullptr) {
    clues.test = test->path;
    bisect::Id tree = repository.commit(timeline.commits[timeline.bad]).tree;
    clues.back_ends = bisect::back_ends_for(repository.read(tree, test->path).value_or(""), {});
  }
  std::vector<bisect::Id> range(timeline.commits.begin() + static_cast<long>(timeline.good) + 1,
                                timeline.commits.begin() + static_cast<long>(timeline.bad) + 1);
  bisect::Id likeliest = bisect::rank(repository, range, clues).front().commit;
  std::string parent = "its parent " + repository.commit(likeliest).parent;
  return fmt::format(
      "To go on by hand, force a clean build of {} on {}. If that passes, the builder's tree was "
      "stale, or the failure comes and goes. If it fails, force {}.",
      range.back(), builder.empty() ? "the builder that failed" : "the builder " + builder,
      likeliest == range.back() ? parent
                                : fmt::format("{}, the likeliest of {}, and {}", likeliest,
                                              counted(range.size(), "commit"), parent));
}

} // namespace

Prober::Prober(const bisect::Repository &repository, bisect::BuildSettings build,
               bisect::TestSettings test, const FleetAccess &access, Progress &progress)
    : repository_(repository), build_(std::move(build)), test_(std::move(test)), access_(access),
      progress_(progress) {
  if (access.fleet)
    remote_.emplace(repository, *access.fleet, access.limits, build_.state_dir, test_, progress);
}

bisect::Bisector &Prober::local() {
  return local_ ? *local_ : local_.emplace(repository_, build_, test_, progress_);
}

Finding Prober::investigate(const bisect::Subject &subject, const bisect::Request &request,
                            const std::string &builder) {
  bool premerge = request.timeline.premerge;
  bool begins_here = !remote_ || !access_.only || premerge;
  Finding here{.reason = "No probe was made."};
  if (begins_here) {
    here = local().investigate(subject, request);
    if (!needs_other_machine(here))
      return here;
  }
  auto leave_to_a_person = [&](const std::string &why) {
    here.notes.push_back(why);
    here.notes.push_back(what_to_force(repository_, subject, request, builder));
    return here;
  };
  if (premerge) {
    if (remote_)
      here.notes.emplace_back("A pull request's code is never sent to the fleet.");
    return here;
  }
  if (!remote_)
    return request.reported && here.verdict == Verdict::not_reproduced
               ? leave_to_a_person("No other machine was tried, as no probe builder is configured.")
               : here;

  std::string name = access_.fleet->name();
  if (begins_here)
    progress_.note(fmt::format("it does not show here, so it goes to the builder {}", name));
  try {
    Finding there = remote_->investigate(subject, request);
    if (!begins_here)
      return there;
    if (there.verdict == Verdict::infrastructure ||
        (there.verdict == Verdict::inconclusive && !there.failure))
      return leave_to_a_person(
          fmt::format("The builder {} gave no answer. {}", name, there.reason));
    there.builds += here.builds;
    there.notes.push_back("Culprit's own machine was tried first. " + here.reason);
    return there;
  } catch (const bisect::FleetRefuses &refusal) {
    return leave_to_a_person(
        fmt::format("The builder {} cannot be used: {}.", name, refusal.what()));
  }
}

std::optional<Finding> Prober::repeat_here(const bisect::Subject &subject,
                                           const bisect::Request &request, const Finding &there) {
  // Unless the fleet was asked first, the failure is known not to show here.
  if (!access_.only || there.culprit.empty())
    return std::nullopt;
  progress_.note("building the culprit and its parent here, for a reproducer");
  Finding here = local().investigate(
      subject, {.timeline = repository_.timeline(repository_.commit(there.culprit).parent,
                                                 there.culprit, std::nullopt, 0),
                .reported = there.failure,
                .quick = true,
                .builder = request.builder});
  return here.culprit == there.culprit && here.fails_on ? std::optional(here) : std::nullopt;
}

void Prober::finish() {
  if (local_)
    local_->finish();
  if (remote_)
    remote_->finish();
}

} // namespace culprit::triage
