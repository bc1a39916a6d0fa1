#include "search/observer.hpp"

#include <fmt/core.h>

#include <cmath>

namespace culprit::bisect {
namespace {

constexpr unsigned runs_to_search = 4;
constexpr unsigned first_runs_for_a_rate = 20;
constexpr double chance_ruled_out = 1e-5;

double log_choose(unsigned n, unsigned k) {
  return std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1);
}

/// Fisher's exact test: the chance that `a` gets this many of the failures, if the rates are equal.
double chance_of_split(const ProbeRecord &a, const ProbeRecord &b) {
  unsigned runs_a = a.failures + a.passes;
  unsigned runs_b = b.failures + b.passes;
  unsigned failures = a.failures + b.failures;
  double chance = 0;
  for (unsigned k = a.failures; k <= std::min(runs_a, failures); ++k)
    chance += std::exp(log_choose(runs_a, k) + log_choose(runs_b, failures - k) -
                       log_choose(runs_a + runs_b, failures));
  return chance;
}

/// Never 0 or 1, so that no single run can decide.
double rate_of(const ProbeRecord &record) {
  return (record.failures + 0.5) / (record.failures + record.passes + 1);
}

} // namespace

Observer::Observer(Lab &lab, const Request &request, Progress &progress)
    : lab_(lab), progress_(progress), request_(request) {}

bool Observer::is_ours(const Failure &failure) {
  Signature seen(failure);
  if (signature_)
    return signature_->matches(seen);
  if (request_.reported && !Signature(*request_.reported).admits(seen))
    return false;
  failure_ = failure;
  signature_ = seen;
  return true;
}

unsigned Observer::first_runs(const Probe &probe) const {
  if (rates_)
    return first_runs_for_a_rate;
  if (has_mixed_failures_)
    return runs_to_rule_out;
  if (probe.whole_revert || probe.reverts.size() == 1)
    return runs_for_a_revert;
  return probe.clean ? runs_to_confirm : runs_to_search;
}

std::optional<Question> Observer::question_for(const Probe &probe) const {
  unsigned runs = first_runs(probe);
  auto found = entries_.find(probe);
  if (found == entries_.end())
    return Question{probe, runs};
  const Entry &entry = found->second;
  if (entry.asked >= runs || entry.state != Observation::State::ran)
    return std::nullopt;
  return Question{probe, runs - entry.asked};
}

void Observer::hand_over(const std::vector<Question> &questions) {
  std::erase_if(in_hand_, [&](const auto &held) { return !has(questions, held.first); });
  for (const Question &question : questions)
    in_hand_.try_emplace(question, rounds_ + 1);
  lab_.expect(questions);
}

Observation Observer::ask(const Question &question) {
  std::vector<Question> questions{question};
  for (const Probe &probe : expected_)
    if (std::optional<Question> next = question_for(probe); next && !has(questions, *next))
      questions.push_back(*next);
  if (questions.size() > 1)
    questions.resize(std::min<size_t>(questions.size(), lab_.width()));
  hand_over(questions);
  Observation seen = lab_.observe(question.probe, question.runs);
  unsigned round = in_hand_.extract(question).mapped();
  if (seen.state != Observation::State::conflict) // which takes no build to find
    rounds_ = std::max(rounds_, round);
  return seen;
}

size_t Observer::first_answered(const std::vector<Probe> &probes) {
  expected_ = probes;
  std::vector<Question> questions;
  for (const Probe &probe : probes) {
    std::optional<Question> question = question_for(probe);
    if (!question)
      return questions.size();
    questions.push_back(*question);
  }
  hand_over(questions);
  return lab_.first_answered();
}

const ProbeRecord &Observer::sample(const Probe &probe, unsigned runs) {
  auto [found, is_new] = entries_.try_emplace(probe, Entry{{probe}, {}, 0, entries_.size()});
  Entry &entry = found->second;
  if (entry.state == Observation::State::broken_host)
    throw BrokenHost(entry.record.other);
  if (entry.asked >= runs || entry.state != Observation::State::ran)
    return entry.record;
  Observation seen = ask({probe, runs - std::exchange(entry.asked, runs)});
  entry.state = seen.state;
  entry.seconds += seen.seconds;
  entry.is_disabled = seen.is_disabled;
  if (seen.state == Observation::State::broken_host) {
    entry.record.other = seen.detail;
    throw BrokenHost(seen.detail);
  }
  if (seen.state != Observation::State::ran)
    entry.record.other = seen.detail;
  if (seen.state == Observation::State::unbuildable)
    entry.record.has_other_failure = true;
  entry.record.passes += seen.passes;
  for (const Sighting &sighting : seen.failures) {
    if (is_ours(sighting.failure)) {
      entry.record.failures += sighting.count;
      continue;
    }
    entry.record.other = "fails differently (" + Signature(sighting.failure).text() + ")";
    entry.record.has_other_failure = true;
  }
  // A failure that shares its runs with another one may be rare, and so hide in a few passing runs.
  if (seen.failures.size() > 1 && failure_ && failure_->kind != Kind::build &&
      entry.record.failures > 0)
    has_mixed_failures_ = true;
  if (is_new)
    progress_.note(fmt::format("{}{}: {}", probe.describe(), probe.clean ? " (clean build)" : "",
                               entry.record.describe()));
  if (request_.on_probe)
    request_.on_probe(entry.record, seen.log);
  return entry.record;
}

ProbeResult Observer::result(const Probe &probe) {
  if (rates_)
    return result_by_rate(probe, *rates_);
  const ProbeRecord &record = sample(probe, first_runs(probe));
  if (record.failures > 0 && record.passes > 0) {
    if (passes_over_)
      return ProbeResult::unknown;
    throw Unsteady(probe);
  }
  if (record.failures > 0)
    return ProbeResult::fails;
  return record.passes > 0 && record.other.empty() ? ProbeResult::passes : ProbeResult::unknown;
}

std::optional<Pass> Observer::passes(const Probe &probe) {
  return result(probe) == ProbeResult::passes ? std::optional(Pass(probe)) : std::nullopt;
}

std::optional<Fail> Observer::fails(const Probe &probe) {
  return result(probe) == ProbeResult::fails ? std::optional(Fail(probe)) : std::nullopt;
}

bool Observer::is_test_off(const Probe &probe) {
  result(probe);
  const Entry &entry = entries_.at(probe);
  return entry.state == Observation::State::no_test || entry.is_disabled;
}

bool Observer::has_seen_a_pass() const {
  return std::ranges::any_of(entries_,
                             [](const auto &entry) { return entry.second.record.passes > 0; });
}

// Wald's sequential test.
ProbeResult Observer::result_by_rate(const Probe &probe, const Rates &rates) {
  const double enough = -std::log(chance_ruled_out);
  for (unsigned runs = first_runs(probe); runs <= 4 * runs_for_a_rate; runs += runs / 2) {
    const ProbeRecord &record = sample(probe, runs);
    double odds = record.failures * std::log(rates.failing / rates.passing) +
                  record.passes * std::log((1 - rates.failing) / (1 - rates.passing));
    if (odds > enough)
      return ProbeResult::fails;
    if (odds < -enough)
      return record.other.empty() ? ProbeResult::passes : ProbeResult::unknown;
    if (record.failures + record.passes == 0)
      break;
  }
  return ProbeResult::unknown;
}

bool Observer::fails_more(const Probe &failing, const Probe &passing) {
  for (unsigned runs : {runs_for_a_rate / 4, runs_for_a_rate, 3 * runs_for_a_rate}) {
    double chance = chance_of_split(sample(failing, runs), sample(passing, runs));
    if (chance < chance_ruled_out)
      return true;
    if (runs >= runs_for_a_rate && chance > 0.05)
      break;
  }
  return false;
}

void Observer::use_rates(const Probe &failing, const Probe &passing) {
  // A run that has failed in another way is one in which this failure has not shown.
  ProbeRecord high = sample(failing, runs_for_a_rate);
  if (!high.other.empty())
    high.passes = entries_.at(failing).asked - high.failures;
  rates_ = Rates{rate_of(high), rate_of(sample(passing, runs_for_a_rate))};
}

std::vector<ProbeRecord> Observer::records() const {
  std::vector<ProbeRecord> result(entries_.size());
  for (const auto &[probe, entry] : entries_)
    result[entry.order] = entry.record;
  return result;
}

} // namespace culprit::bisect
