// The one list of the phrases which show that a machine has failed, and not the code that it ran.
#pragma once

#include "culprit/core/failure.hpp"

#include <initializer_list>

namespace culprit {

enum class MachineFault : std::uint8_t {
  disk,
  memory,
  network,
  lost_worker,
  killed, ///< a step was stopped from outside, as after a time limit
};

/// The first phrase anywhere in `text` that tells of one of these faults.
std::optional<std::string> find_machine_fault(std::string_view text,
                                              std::initializer_list<MachineFault> faults);

inline bool tells_of_full_disk(std::string_view text) {
  return find_machine_fault(text, {MachineFault::disk}).has_value();
}

/// The fault that a line of a report shows. A report also quotes commands and tests, so here a
/// phrase counts only at the place in the line where a program would print it.
std::optional<Failure> infrastructure_failure_in(std::string_view line);

} // namespace culprit
