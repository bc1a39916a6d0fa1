#pragma once

#include "culprit/core/interrupt.hpp"

#include <atomic>
#include <string>

namespace culprit::reducer {

struct Answer {
  bool fails = false;      ///< in the way that is being reduced
  bool unreadable = false; ///< the tool's parser rejected the text
  std::string function;    ///< the function that the failure names
};

/// Decides whether a candidate still shows the failure.
class Judge {
public:
  virtual ~Judge() = default;

  /// Called from several threads at once, each with a slot of its own.
  virtual Answer judge(size_t slot, const std::string &text, const Stop *stop) = 0;
  /// Called when no candidate has failed, not even `text` merely reprinted. Returns true if the
  /// judge found that its own shortcuts were the cause, and has given them up.
  virtual bool reconsider(const std::string & /*text*/) { return false; }

  size_t runs() const { return runs_; }

protected:
  void count_runs(size_t runs = 1) { runs_ += runs; }

private:
  std::atomic<size_t> runs_ = 0;
};

} // namespace culprit::reducer
