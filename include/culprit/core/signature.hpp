// The one place that decides whether two failures are the same.
#pragma once

#include "culprit/core/failure.hpp"

#include <string>

namespace culprit {

/// What stays of a failure from one input, build or machine to the next.
class Signature {
public:
  explicit Signature(const Failure &failure);

  /// Whether `other`, from a complete run like this one, is the same failure.
  bool matches(const Signature &other) const;
  /// The same, where this one comes from a report. That may be cut or from another system, so
  /// what it leaves out is not held against `run`, and neither are its frames and signal.
  bool admits(const Signature &run) const;
  /// Whether the message says too little, so that the top frames count too where both have them.
  bool needs_frames() const { return needs_frames_; }
  /// One line for people.
  std::string text() const;

private:
  bool admits_build_error(const Signature &run) const;

  Kind kind_;
  std::string pass_;
  std::string message_;
  std::string function_; ///< of a mismatch
  std::string run_line_; ///< of a mismatch
  int signal_ = 0;       ///< of a crash without a message
  bool needs_frames_ = false;
  Strings frames_;
  std::string place_; ///< of a compile error: the file and the line
  Strings names_;     ///< the identifiers that a compile or link error quotes
};

} // namespace culprit
