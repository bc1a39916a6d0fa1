#include "search/engine.hpp"

#include <fmt/core.h>

namespace culprit::reducer {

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

std::optional<size_t> Engine::first_accepted(const Source &source, bool any_cost) {
  // Try the first candidate alone: it is the likeliest to be accepted, and speculative runs would
  // only slow it down.
  size_t index = 0;
  for (; index == 0 || jobs_ == 1; ++index) {
    throw_if_interrupted();
    std::optional<Maker> maker = source();
    if (!maker)
      return std::nullopt;
    if (take(attempt(*maker, 0, any_cost, nullptr)))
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
                     (index - 1 + window.attempts.size()) % jobs_, any_cost, &window.stop));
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
  return first_accepted(source, false).has_value();
}

bool Engine::try_detour(const Maker &maker) { return take(attempt(maker, 0, true, nullptr)); }

bool Engine::sweep(const Pass &pass) {
  activity_ = pass.name;
  size_t before = version_;
  for (Sweep sweep(pass.count(), pass.alternatives);; sweep.accepted(pass.count())) {
    Sweep ahead = sweep;
    auto source = [&]() -> std::optional<Maker> {
      std::optional<Range> range = ahead.next();
      return range ? std::optional(pass.cut(*range)) : std::nullopt;
    };
    std::optional<size_t> index = first_accepted(source, false);
    if (!index)
      return version_ != before;
    for (size_t i = 0; i <= *index; ++i)
      sweep.next();
  }
}

void Engine::run(const std::vector<Pass> &passes) {
  size_t idle = 0;
  for (size_t i = 0; idle < passes.size(); i = (i + 1) % passes.size())
    idle = sweep(passes[i]) ? 0 : idle + 1;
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
