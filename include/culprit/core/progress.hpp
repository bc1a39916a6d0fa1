#pragma once

#include <string_view>

namespace culprit {

/// Where long work says what it is doing. This base class says nothing.
class Progress {
public:
  virtual ~Progress() = default;
  /// What is going on now; the next status replaces it.
  virtual void status(std::string_view /*text*/) {}
  /// A finished step, worth a line of its own.
  virtual void note(std::string_view /*text*/) {}
};

} // namespace culprit
