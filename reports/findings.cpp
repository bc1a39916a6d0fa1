#include "reports/findings.hpp"

#include "culprit/core/commands.hpp"
#include "reports/limits.hpp"
#include "reports/names.hpp"
#include "reports/transit/transit.hpp"

namespace culprit::reports {
namespace {

/// Whether `later` describes the same failure as `first`, in at least as much detail.
bool tells_more(const Failure &later, const Failure &first) {
  auto extends = [&](std::string Failure::*fact) {
    return (first.*fact).empty() || first.*fact == later.*fact;
  };
  if (first.kind == Kind::unknown)
    return later.kind != Kind::unknown || extends(&Failure::tool);
  return later.kind == first.kind &&
         std::ranges::all_of(
             std::initializer_list<std::string Failure::*>{&Failure::tool, &Failure::message,
                                                           &Failure::pass, &Failure::function},
             extends);
}

void clean_text(ReportedFailure &found) {
  Failure &failure = found.failure;
  for (std::string *fact :
       {&found.suite, &found.test, &found.output, &found.unit_case, &failure.tool, &failure.message,
        &failure.pass, &failure.function, &failure.file})
    *fact = valid_utf8(*fact);
  if (contains(failure.message, " at "))
    failure.message = with_at_signs(failure.message);
}

} // namespace

std::string identity(const ReportedFailure &found) {
  if (found.test.empty())
    return fmt::format("\n{}\n{}", found.output, found.output.empty() ? found.failure.message : "");
  size_t name = found.test.rfind('/') + 1;
  return fmt::format("{}\n{}{}\n{}", replace_all(found.suite, ".", "-"),
                     replace_all(found.test.substr(0, name), ".", "_"), found.test.substr(name),
                     found.unit_case);
}

void Findings::add(ReportedFailure found) { record(std::move(found), true); }

void Findings::add_inferred(ReportedFailure found) { record(std::move(found), false); }

void Findings::record(ReportedFailure found, bool is_named) {
  found.test = path_in_suite(std::move(found.test));
  std::string key = identity(found);
  auto position = positions_.find(key);
  if (position == positions_.end() && failures_.size() == limits::failures) {
    // A fault of the machine may explain all the other failures, so it takes the last one's place.
    if (found.failure.kind != Kind::infrastructure || !found.test.empty()) {
      overflow_.add(found, is_named);
      return;
    }
    std::string last = identity(failures_.back());
    overflow_.add(failures_.back(), named_.erase(last) > 0);
    positions_.erase(last);
    failures_.pop_back();
  }
  if (is_named)
    named_.insert(key);
  if (position == positions_.end()) {
    positions_.emplace(std::move(key), failures_.size());
    failures_.push_back(std::move(found));
    return;
  }
  ReportedFailure &first = failures_[position->second];
  if (first.lossy_name && !found.lossy_name) {
    first.test = found.test;
    first.lossy_name = false;
  }
  if (tells_more(found.failure, first.failure))
    first.failure = std::move(found.failure);
}

void Findings::add_loose(const Failure &failure) {
  if (!loose_)
    loose_ = failure;
}

void Findings::add_headless(const Failure &failure) {
  if (!headless_ && failures_.empty())
    headless_ = failure;
}

void Findings::add_sanitizer_report(Failure report) {
  if (sanitizer_reports_.size() < limits::sanitizer_reports)
    sanitizer_reports_.push_back(std::move(report));
}

void Findings::note_unreadable(const Error &error) {
  if (!unreadable_)
    unreadable_ = error;
}

void Findings::announce(Kind kind) {
  if (announced_.value_or(Kind::unknown) == Kind::unknown)
    announced_ = kind;
}

/// A path that leaves its suite must never be opened. Such a failure stays without a name, unless
/// the report has no other.
void Findings::drop_names_outside_suites() {
  auto is_outside = [](const ReportedFailure &found) { return leaves_suite(found.test); };
  if (!failures_.empty() && std::ranges::all_of(failures_, is_outside))
    throw Error("the report names the test {:?}, which is outside the repository; a test's path "
                "must be relative to its suite, with no `..`",
                valid_utf8(failures_.front().test.substr(0, 200)));
  auto nameless = std::ranges::stable_partition(failures_, std::not_fn(is_outside));
  for (ReportedFailure &found : nameless)
    found = {.suite = found.suite, .failure = found.failure};
}

void Findings::take(Report &report) {
  if (has_summary_)
    std::erase_if(failures_, [&](const auto &found) { return !named_.contains(identity(found)); });
  merge_shards_with_cases(failures_);
  report.more_failures = overflow_.count(failures_, has_summary_);

  // lit's summary names every failed test, so if exactly one of them has no output, the output
  // whose test name was cut off must be its.
  auto unexplained = [](const ReportedFailure &found) {
    return !found.test.empty() && found.failure.kind == Kind::unknown;
  };
  if (headless_ && has_summary_ && std::ranges::count_if(failures_, unexplained) == 1)
    std::ranges::find_if(failures_, unexplained)->failure = *headless_;
  if (has_summary_)
    headless_.reset();

  if (loose_ && build_ && loose_->kind == Kind::error)
    loose_->kind = Kind::build;
  if (loose_ && lost_start_ && !is_crash(*loose_))
    loose_ = Failure{.kind = loose_->kind == Kind::build ? Kind::build : Kind::unknown};
  if (failures_.empty() && (headless_ || loose_))
    failures_.push_back({.failure = headless_ ? *headless_ : *loose_});
  if (failures_.empty() && unreadable_)
    throw Error(*unreadable_);
  for (Failure &other : explain_silent_tests(failures_, std::move(sanitizer_reports_)))
    if (failures_.size() < limits::failures)
      failures_.push_back({.failure = std::move(other)});
    else
      ++report.more_failures;
  drop_names_outside_suites();
  if (failures_.empty() && announced_)
    failures_.push_back({.failure = {.kind = *announced_}});
  std::ranges::for_each(failures_, clean_text);
  report.failures = std::move(failures_);
}

} // namespace culprit::reports
