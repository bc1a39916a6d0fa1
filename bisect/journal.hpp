// The probes of a search that has not finished, one JSON object a line. It is a cache: a line that
// cannot be read only costs its probe again, and a finished search removes the file, because the
// next one may run on a machine that has changed.
#pragma once

#include "culprit/bisect/lab.hpp"

#include <list>

namespace culprit::bisect {

class Journal {
public:
  explicit Journal(fs::path file);

  /// Takes the oldest answer on record to this question.
  std::optional<Observation> take(const Probe &probe, unsigned runs);
  const std::vector<Probe> &probes() const { return probes_; }
  void record(const Probe &probe, unsigned runs, const Observation &observation) const;
  const fs::path &file() const { return file_; }

private:
  struct Entry {
    Probe probe;
    unsigned runs = 0;
    Observation observation;
  };

  fs::path file_;
  std::list<Entry> unused_;
  std::vector<Probe> probes_;
};

} // namespace culprit::bisect
