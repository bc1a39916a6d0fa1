// A real git repository whose CMake project builds an llc in a moment: a script, put together from
// the files lib/a.sh to lib/e.sh, that hands its arguments and $extra to the installed llc.
#pragma once

#include "support/culprit.hpp"

namespace culprit::testing {

using Files = std::map<std::string, std::optional<std::string>>;

class Project {
public:
  /// A part of llc that makes the real back end die on a test of clflush.
  static constexpr const char *bug = "extra=\"$extra -mattr=-sse2\"\n";
  static constexpr const char *syntax_error = "if\n";
  static constexpr const char *test_path = "test/CodeGen/X86/flush.ll";
  static std::string test_text(const std::string &checks = "; CHECK: clflush\n");

  /// Its first commit is `good`.
  explicit Project(const Files &more = {{test_path, test_text()}});

  std::string good;

  fs::path path() const { return folder_ / "repo"; }
  fs::path scratch(const std::string &name) const { return folder_ / name; }
  std::string git(const Strings &arguments) const;
  /// Writes the files, removes those without a text, and commits.
  std::string commit(const Files &files, const std::string &subject = "A change");
  /// Commits that change llc, or the docs, and nothing that it does. Returns the last.
  std::string pad(int count);
  std::string head() const { return git({"rev-parse", "HEAD"}); }

  /// The arguments for a range, by default from `good` to HEAD.
  Strings range(const std::string &bad = "HEAD") const;
  Invocation bisect(const Strings &more = {}, const std::string &bad = "HEAD") const;
  Invocation triage(const std::string &report, const Strings &more = {}) const;
  /// What the real lit prints for the tests of HEAD.
  std::string lit_report() const;

private:
  TempDir folder_;
  int changes_ = 0;
};

Strings operator+(Strings first, const Strings &second);

} // namespace culprit::testing
