#pragma once

#include <map>
#include <string>

namespace culprit {

/// How a builder configured its build, as its log says. This is untrusted text, which reaches
/// CMake only through an allow-list.
struct BuilderConfiguration {
  /// The `-D` options by name, without their types. A cache script has the name `-C`.
  std::map<std::string, std::string> options;
  std::string compiler; ///< as CMake identifies it, such as `GNU 11.4.0`; empty if not known

  bool operator==(const BuilderConfiguration &) const = default;
};

} // namespace culprit
