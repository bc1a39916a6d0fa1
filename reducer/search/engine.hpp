// Holds the current text and tests candidates against it. With several jobs it tests later
// candidates speculatively, but consumes the answers in order, so that the result is the same for
// any number of jobs.
#pragma once

#include "culprit/core/progress.hpp"
#include "culprit/core/text.hpp"
#include "search/cost.hpp"
#include "search/judge.hpp"
#include "search/sweep.hpp"

#include <functional>
#include <future>
#include <mutex>
#include <unordered_map>

namespace culprit::reducer {

/// Makes a candidate; nothing if it cannot. It may be called on another thread.
using Maker = std::function<std::optional<std::string>(const Stop *)>;

/// One kind of cut, on the engine's current text.
struct Pass {
  std::string_view name;
  std::function<size_t()> count;
  std::function<Maker(Range)> cut;
  bool alternatives = false;
  /// Its cuts are no reason to try the other passes again.
  bool only_tidies = false;
};

class Engine {
public:
  using Save = std::function<void(const std::string &)>;
  /// `save` gets each text that is the best so far.
  Engine(std::string text, Measure measure, Judge &judge, size_t jobs, Save save,
         Progress &progress);

  const std::string &text() const { return text_; }
  const Cost &cost() const { return cost_; }
  /// Goes up whenever the text changes.
  size_t version() const { return version_; }
  /// The function that the latest failure named.
  const std::string &function() const { return function_; }
  /// How many candidates the tool could not parse.
  size_t unreadable() const { return unreadable_; }

  /// What the user should know about how far the reduction went.
  const Strings &notes() const { return notes_; }
  void note(const std::string &text) { add_new(notes_, {text}); }

  /// Names what is being tried, for the status line. The text has to be a literal.
  void announce(std::string_view activity) { activity_ = activity; }

  /// Takes the first of `makers` whose candidate costs less and still fails.
  bool try_each(const std::vector<Maker> &makers);
  /// Accepts the candidate if it still fails, even if its cost is not lower.
  bool try_detour(const Maker &maker);
  bool try_detour(const std::string &text) {
    return try_detour([&](const Stop *) { return text; });
  }
  /// Sweeps each pass in turn until none cuts anything.
  void run(const std::vector<Pass> &passes);

  /// Calls `Judge::reconsider`, and forgets the cached answers if the judge changed its method.
  bool reconsider();
  /// Goes back to the latest earlier text that `confirm` accepts, or else to the first, and forgets
  /// the judge's answers.
  void rewind(const std::function<bool(const std::string &)> &confirm);
  /// Goes on from `text`, which the caller knows to fail, and forgets the judge's answers.
  void restart(std::string text);

private:
  struct Attempt {
    std::string text;
    Answer answer;
  };
  using Source = std::function<std::optional<Maker>()>;

  std::optional<size_t> first_accepted(const Source &source);
  Attempt attempt(const Maker &maker, size_t slot, bool any_cost, const Stop *stop);
  bool take(Attempt attempt);
  void set_text(std::string text);

  Measure measure_;
  Judge &judge_;
  size_t jobs_;
  Save save_;
  Progress &progress_;
  std::string text_;
  Cost cost_;
  Cost saved_cost_;
  std::string function_;
  Strings notes_;
  std::string_view activity_ = "first guesses";
  size_t version_ = 0;
  size_t unreadable_ = 0;
  std::vector<std::string> checkpoints_;
  std::mutex mutex_;
  std::unordered_map<size_t, std::shared_future<Answer>> answers_; ///< by the text's hash
};

} // namespace culprit::reducer
