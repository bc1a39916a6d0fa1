#include "reports/overflow.hpp"

#include "reports/findings.hpp"
#include "reports/limits.hpp"

namespace culprit::reports {
namespace {

std::string identity_of_shard(const ReportedFailure &found) {
  return identity({found.suite, found.test});
}

/// The identity under which lit's summary lists the case of a unit test.
std::string identity_of_case(const ReportedFailure &found) {
  return identity({found.suite, stable_name(found)});
}

} // namespace

void Overflow::raise(const std::string &identity, State state) {
  size_t key = std::hash<std::string>()(identity);
  if (auto known = states_.find(key); known != states_.end())
    known->second = std::max(known->second, state);
  else if (states_.size() < limits::counted_failures)
    states_.emplace(key, state);
}

void Overflow::add(const ReportedFailure &found, bool is_named) {
  if (found.unit_case.empty()) {
    raise(identity(found), is_named ? State::named : State::inferred);
    return;
  }
  raise(identity_of_case(found), State::named);
  raise(identity_of_shard(found), State::counted_elsewhere);
}

size_t Overflow::count(const std::vector<ReportedFailure> &kept, bool has_summary) {
  for (const ReportedFailure &found : kept)
    if (!states_.empty() && !found.unit_case.empty()) {
      raise(identity_of_case(found), State::counted_elsewhere);
      raise(identity_of_shard(found), State::counted_elsewhere);
    }
  return static_cast<size_t>(std::ranges::count_if(states_, [&](const auto &entry) {
    return entry.second == State::named || (entry.second == State::inferred && !has_summary);
  }));
}

} // namespace culprit::reports
