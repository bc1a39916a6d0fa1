// The probes of a search that has not finished, one JSON object a line. It is a cache: a line that
// cannot be read only costs its probe again, and a finished search removes the file, because the
// next one may run on a machine that has changed.
#pragma once

#include "culprit/bisect/lab.hpp"

#include <list>
#include <map>

namespace culprit::bisect {

class Journal {
public:
  explicit Journal(fs::path file);

  /// Takes the oldest answer on record to this question.
  std::optional<Observation> take(const Question &question);
  const std::vector<Probe> &probes() const { return probes_; }
  void record(const Question &question, const Observation &observation) const;
  /// Records an answer that has not been asked for yet, and holds it for `take`.
  void keep(const Question &question, const Observation &observation);
  /// Has `take` give again what it has just given.
  void put_back(const Question &question, const Observation &observation) {
    unused_.push_front({question, observation});
  }
  bool holds(const Question &question) const;

  /// Notes the targets that the test has turned out to need.
  void record_targets(const Strings &targets) const;
  const Strings &targets() const { return targets_; }

  /// Notes the key of an order before it goes to a fleet; with no key, that it has been given up.
  void record_order(const Question &question, const std::string &key) const;
  /// The keys of the orders that an interrupted search has left without an answer.
  const std::map<Question, std::string> &open_orders() const { return open_orders_; }

  /// When the file is next read, this worker's answers are left out.
  void bar(const std::string &worker) const;
  const Strings &barred() const { return barred_; }

  const fs::path &file() const { return file_; }

private:
  struct Entry {
    Question question;
    Observation observation;
  };

  void append(const std::string &line) const;

  fs::path file_;
  std::list<Entry> unused_;
  std::vector<Probe> probes_;
  Strings targets_;
  Strings barred_;
  std::map<Question, std::string> open_orders_;
};

} // namespace culprit::bisect
