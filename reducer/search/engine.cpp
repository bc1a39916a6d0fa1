#include "search/engine.hpp"

#include <fmt/core.h>

namespace culprit::reducer {
namespace {

/// The order of all cuts: a sweep of each pass in turn, until none has cut anything. It goes from
/// one pass straight into the next, so that jobs are not idle at the end of a short sweep.
class Schedule {
public:
  explicit Schedule(const std::vector<Pass> &passes) : passes_(&passes) {}

  size_t pass() const { return pass_; }
  /// The next range of `pass`, assuming that every earlier one was rejected.
  std::optional<Range> next(const std::function<size_t(size_t)> &count_of) {
    for (; idle_ < passes_->size(); pass_ = (pass_ + 1) % passes_->size()) {
      if (!sweep_)
        sweep_.emplace(count_of(pass_), (*passes_)[pass_].alternatives);
      if (std::optional<Range> range = sweep_->next())
        return range;
      idle_ = std::exchange(has_cut_, false) ? 0 : idle_ + 1;
      sweep_.reset();
    }
    return std::nullopt;
  }
  void accepted(size_t count) {
    sweep_->accepted(count);
    has_cut_ = !(*passes_)[pass_].only_tidies;
  }

private:
  const std::vector<Pass> *passes_;
  size_t pass_ = 0;
  size_t idle_ = 0;
  bool has_cut_ = false;
  std::optional<Sweep> sweep_;
};

} // namespace

Engine::Engine(std::string text, Measure measure, Judge &judge, size_t jobs, Save save,
               Progress &progress)
    : measure_(measure), judge_(judge), jobs_(jobs), save_(std::move(save)), progress_(progress),
      text_(std::move(text)), cost_(measure_(text_)), saved_cost_(cost_), checkpoints_{text_} {}

Engine::Attempt Engine::attempt(const Maker &maker, size_t slot, bool any_cost, const Stop *stop) {
  std::optional<std::string> text = maker(stop);
  if (!text || (!any_cost && measure_(*text) >= cost_))
    return {};
  size_t hash = std::hash<std::string>()(*text);
  std::promise<Answer> promise;
  std::unique_lock lock(mutex_);
  auto [entry, is_new] = answers_.try_emplace(hash, promise.get_future());
  std::shared_future<Answer> answer = entry->second;
  lock.unlock();
  if (is_new) {
    try {
      promise.set_value(judge_.judge(slot, *text, stop));
    } catch (...) {
      promise.set_exception(std::current_exception());
      lock.lock();
      answers_.erase(hash);
    }
  }
  return {std::move(*text), answer.get()};
}

bool Engine::take(Attempt attempt) {
  unreadable_ += attempt.answer.unreadable ? 1 : 0;
  if (attempt.answer.fails) {
    function_ = attempt.answer.function;
    set_text(std::move(attempt.text));
  }
  progress_.status(
      fmt::format("reducing: {}{} after {} ({})",
                  cost_.instructions > 0 ? counted(cost_.instructions, "instruction") + ", " : "",
                  counted(cost_.bytes, "byte"), counted(judge_.runs(), "run"), activity_));
  return attempt.answer.fails;
}

void Engine::set_text(std::string text) {
  text_ = std::move(text);
  cost_ = measure_(text_);
  ++version_;
  // Each checkpoint is at least a fifth smaller than the previous one, so their total size is
  // proportional to the input's.
  if (5 * text_.size() <= 4 * checkpoints_.back().size())
    checkpoints_.push_back(text_);
  if (cost_ <= saved_cost_) {
    saved_cost_ = cost_;
    save_(text_);
  }
}

std::optional<size_t> Engine::first_accepted(const Source &source) {
  size_t index = 0;
  for (; jobs_ == 1; ++index) {
    throw_if_interrupted();
    std::optional<Maker> maker = source();
    if (!maker)
      return std::nullopt;
    if (take(attempt(*maker, 0, false, nullptr)))
      return index;
  }

  /// The speculative attempts in flight. They read the engine's state, so they must end before it
  /// changes.
  struct Window {
    Stop stop;
    std::deque<std::future<Attempt>> attempts;
    void end() {
      stop.request();
      attempts.clear();
    }
    ~Window() { end(); }
  } window;
  for (;; ++index) {
    throw_if_interrupted();
    while (window.attempts.size() < jobs_) {
      std::optional<Maker> maker = source();
      if (!maker)
        break;
      window.attempts.push_back(
          std::async(std::launch::async, &Engine::attempt, this, std::move(*maker),
                     (index + window.attempts.size()) % jobs_, false, &window.stop));
    }
    if (window.attempts.empty())
      return std::nullopt;
    Attempt result = window.attempts.front().get();
    window.attempts.pop_front();
    if (result.answer.fails)
      window.end();
    if (take(std::move(result)))
      return index;
  }
}

bool Engine::try_each(const std::vector<Maker> &makers) {
  size_t next = 0;
  auto source = [&] { return next < makers.size() ? std::optional(makers[next++]) : std::nullopt; };
  return first_accepted(source).has_value();
}

bool Engine::try_detour(const Maker &maker) { return take(attempt(maker, 0, true, nullptr)); }

void Engine::run(const std::vector<Pass> &passes) {
  std::vector<std::optional<size_t>> counts; // of the items in the current text
  auto count = [&](size_t pass) {
    counts.resize(passes.size());
    return counts[pass] ? *counts[pass] : counts[pass].emplace(passes[pass].count());
  };
  for (Schedule schedule(passes);; schedule.accepted(count(schedule.pass()))) {
    Schedule ahead = schedule;
    std::optional<size_t> index = first_accepted([&]() -> std::optional<Maker> {
      std::optional<Range> range = ahead.next(count);
      activity_ = passes[ahead.pass()].name;
      return range ? std::optional(passes[ahead.pass()].cut(*range)) : std::nullopt;
    });
    if (!index)
      return;
    for (size_t i = 0; i <= *index; ++i)
      schedule.next(count);
    counts.clear();
  }
}

bool Engine::reconsider() {
  if (!judge_.reconsider(text_))
    return false;
  answers_.clear();
  return true;
}

void Engine::rewind(const std::function<bool(const std::string &)> &confirm) {
  while (checkpoints_.size() > 1 && (checkpoints_.back() == text_ || !confirm(checkpoints_.back())))
    checkpoints_.pop_back();
  std::vector<std::string> kept = checkpoints_;
  restart(kept.back());
  checkpoints_ = std::move(kept);
}

void Engine::restart(std::string text) {
  answers_.clear();
  checkpoints_ = {text};
  saved_cost_ = measure_(text);
  function_.clear();
  set_text(std::move(text));
}

} // namespace culprit::reducer
