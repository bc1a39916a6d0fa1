#include "intake/findings.hpp"

#include "intake/limits.hpp"
#include "intake/transit/transit.hpp"

#include "culprit/core/error.hpp"

namespace culprit::intake {
namespace {

void check_test_path(const std::string &test) {
  bool has_drive = test.size() > 1 && test[1] == ':';
  if (test.starts_with('/') || has_drive || has(split(test, '/'), "..") || has(test, '\0'))
    throw Error("the report names the test {:?}, which is outside the repository; a test's path "
                "must be relative to its suite, with no `..`",
                valid_utf8(test.substr(0, 200)));
}

/// The same for a test's true name and its lossy one.
std::string identity(const ReportedFailure &found) {
  if (found.test.empty())
    return fmt::format("\n{}\n{}", found.output, found.output.empty() ? found.failure.message : "");
  size_t name = found.test.rfind('/') + 1;
  return fmt::format("{}\n{}{}", replace_all(found.suite, ".", "-"),
                     replace_all(found.test.substr(0, name), ".", "_"), found.test.substr(name));
}

/// Whether `later` is the same failure as `first`, told more fully.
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
  for (std::string *fact : {&found.suite, &found.test, &found.output, &failure.tool,
                            &failure.message, &failure.pass, &failure.function, &failure.file})
    *fact = valid_utf8(*fact);
  if (contains(failure.message, " at "))
    failure.message = with_at_signs(failure.message);
}

} // namespace

void Findings::add(ReportedFailure found) {
  std::ranges::replace(found.test, '\\', '/');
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

void Findings::note_build(bool cut) {
  build_ = true;
  build_cut_ = build_cut_ || cut;
}

std::vector<ReportedFailure> Findings::take() {
  // lit's summary names every failure, so the only one without output owns the headless output.
  auto unexplained = [](const ReportedFailure &found) {
    return !found.test.empty() && found.failure.kind == Kind::unknown;
  };
  if (headless_ && failures_.size() == 1 && unexplained(failures_.front()))
    failures_.front().failure = *headless_;

  if (loose_ && build_ && (loose_->kind == Kind::error || loose_->kind == Kind::build))
    loose_ = build_cut_ ? Failure{.kind = Kind::build}
                        : Failure{Kind::build, loose_->tool, loose_->message};
  if (failures_.empty() && (headless_ || loose_))
    failures_.push_back({.failure = headless_ ? *headless_ : *loose_});
  if (failures_.empty() && announced_)
    failures_.push_back({.failure = {.kind = *announced_}});
  std::ranges::for_each(failures_, clean_text);
  return std::move(failures_);
}

} // namespace culprit::intake
