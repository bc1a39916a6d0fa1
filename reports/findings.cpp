#include "reports/findings.hpp"

#include "culprit/core/commands.hpp"
#include "reports/limits.hpp"
#include "reports/transit/transit.hpp"

#include "culprit/core/error.hpp"

namespace culprit::reports {
namespace {

void check_test_path(const std::string &test) {
  bool has_drive = test.size() > 1 && test[1] == ':';
  if (test.starts_with('/') || has_drive || has(split(test, '/'), "..") || has(test, '\0'))
    throw Error("the report names the test {:?}, which is outside the repository; a test's path "
                "must be relative to its suite, with no `..`",
                valid_utf8(test.substr(0, 200)));
}

/// Returns a key for the failure that is the same for a test's real name and its lossy name.
std::string identity(const ReportedFailure &found) {
  if (found.test.empty())
    return fmt::format("\n{}\n{}", found.output, found.output.empty() ? found.failure.message : "");
  size_t name = found.test.rfind('/') + 1;
  return fmt::format("{}\n{}{}\n{}", replace_all(found.suite, ".", "-"),
                     replace_all(found.test.substr(0, name), ".", "_"), found.test.substr(name),
                     found.unit_case);
}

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

void Findings::add(ReportedFailure found) {
  std::ranges::replace(found.test, '\\', '/');
  named_.insert(identity(found));
  add_inferred(std::move(found));
}

void Findings::add_inferred(ReportedFailure found) {
  check_test_path(found.test);
  auto [position, is_new] = positions_.try_emplace(identity(found), failures_.size());
  if (is_new) {
    if (failures_.size() == limits::failures)
      throw Error("the report has more than the limit of {} failures; pass the part that shows "
                  "the first of them",
                  limits::failures);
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

void Findings::announce(Kind kind) {
  if (announced_.value_or(Kind::unknown) == Kind::unknown)
    announced_ = kind;
}

std::vector<ReportedFailure> Findings::take() {
  if (has_summary_)
    std::erase_if(failures_, [&](const auto &found) { return !named_.contains(identity(found)); });
  merge_shards_with_cases(failures_);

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
  if (failures_.empty() && announced_)
    failures_.push_back({.failure = {.kind = *announced_}});
  std::ranges::for_each(failures_, clean_text);
  return std::move(failures_);
}

} // namespace culprit::reports
