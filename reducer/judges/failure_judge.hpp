// Judges candidates by a tool's failure: a crash, a diagnostic or a hang. It starts with every
// shortcut (the fork server, short time limits, no symbolizer, one run per candidate), and gives
// them up in stages when a plain run contradicts their result.
#pragma once

#include "culprit/reducer/reducer.hpp"
#include "fork_server/runner.hpp"
#include "language.hpp"

#include <deque>

namespace culprit::reducer {

/// An input and the command that should fail on it.
struct Task {
  const Language *language;
  std::string extension; ///< of the file that the tool reads
  std::string data;
  Strings command; ///< the tool by its path, and `@@`
  fs::path good;
  bool confined =
      true; ///< false for the user's own command, which may name files from their folder
};

/// Whether the tool failed while parsing its input.
bool failed_to_parse(const Failed &run);

class FailureJudge : public Judge {
public:
  /// Learns the failure from the task's input. Throws NoResult if there is none.
  FailureJudge(const Task &task, const Request &request, size_t slots);

  Answer judge(size_t slot, const std::string &text, const Stop *stop) override;
  bool reconsider(const std::string &text) override;

  /// Makes each candidate also pass `validator`, if the input does. Returns what it says if not.
  std::optional<Failed> require(const Strings &validator);

  const Failed &first_failure() const { return first_; }
  const Strings &command() const { return command_; }
  /// Adopts `command` if it also fails on `text`, and returns whether it did.
  bool try_command(const Strings &command, const std::string &text);
  void use_command(Strings command) { command_ = std::move(command); }
  /// What `command` prints for `text`, if it succeeds.
  std::optional<std::string> output_of(const Strings &command, const std::string &text);
  /// Sets a conversion, such as to bitcode, that is applied to each candidate before the tool reads
  /// it.
  void set_encoding(std::function<std::string(const std::string &)> encode) {
    encode_ = std::move(encode);
  }

  /// Whether `text` fails in plain runs, with the full time limit and the same top frames.
  bool confirm(const std::string &text);
  /// Whether a plain run of `command` fails in the same way on a file with these very bytes.
  bool fails_on_file(const fs::path &name, const std::string &data, const Strings &command);
  /// Gives up a shortcut after `confirm` has failed. False if none is left.
  bool take_more_care();
  bool passes_on_good(const std::string &text);
  /// "3 of 20 runs" if the input fails only sometimes.
  const std::string &flakiness() const { return flakiness_; }

private:
  struct Slot {
    Runner bad;
    Runner good;
    Runner validator;
    explicit Slot(const Runner::Options &options)
        : bad(options), good(options), validator(options) {}
  };
  enum class Care : std::uint8_t { fast, patient, plain };

  RunResult plain_run(const Strings &command, const std::string &data, bool symbolize);
  RunResult trial_run(Runner &runner, const Strings &command, const std::string &data,
                      const Stop *stop);
  bool is_same(const RunResult &result) const;
  Strings on_good(Strings command) const;
  Limits limits_for(size_t bytes) const;
  void learn_failure();
  void check_on_good();
  bool find_flakiness();

  const Task &task_;
  Limits limits_;
  Strings command_;
  Strings validator_;
  std::deque<Slot> slots_;
  std::function<std::string(const std::string &)> encode_ = std::identity();
  Failed first_;
  std::optional<Signature> signature_;
  Seconds first_time_{};
  Care care_ = Care::fast;
  unsigned tries_ = 1; ///< a flaky failure gets several runs to show
  std::string flakiness_;
};

} // namespace culprit::reducer
