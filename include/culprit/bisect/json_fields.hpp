// The JSON names of the values that both the journals and the daemon's database hold. They are a
// stored format: rename none.
#pragma once

#include "culprit/bisect/lab.hpp"

#include <boost/describe.hpp>

namespace culprit {
BOOST_DESCRIBE_ENUM(Kind, crash, error, mismatch, timeout, xpass, unresolved, sanitizer, build,
                    infrastructure, unknown)
BOOST_DESCRIBE_STRUCT(Failure, (),
                      (kind, tool, message, pass, function, file, frames, signal, directive,
                       check_line, run_line))
namespace bisect {
BOOST_DESCRIBE_STRUCT(Probe, (),
                      (commit, onto, reverts, whole_revert, test_from, clean, after, applies))
} // namespace bisect
} // namespace culprit
