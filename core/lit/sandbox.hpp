// Restricts the substitutions, flags and paths that a RUN line may use. Every check throws an Error
// that names the refused construct.
#pragma once

#include "culprit/core/files.hpp"
#include "culprit/core/text.hpp"

namespace culprit::lit {

/// Refuses a substitution that only a lit configuration could define.
void check_substitutions(std::string_view word);
/// Refuses flags that load code, start another program or read further flags from a file.
void check_flags(const Strings &argv);

/// The folders of one replay: the test reads its sources, and writes only to its scratch folder.
class Sandbox {
public:
  Sandbox(const fs::path &test, fs::path source_root);

  const fs::path &scratch() const { return scratch_.path(); }
  std::string substitute(std::string_view word) const;
  /// Substitutes in each argument, and checks the paths among them.
  Strings arguments(const Strings &argv) const;
  fs::path readable(std::string_view path) const;
  fs::path writable(std::string_view path) const;

private:
  fs::path test_;
  fs::path source_root_;
  TempDir scratch_;
};

/// Whether `flag`, without its dashes and value, names a file or folder to write.
bool is_output_flag(std::string_view flag);

} // namespace culprit::lit
