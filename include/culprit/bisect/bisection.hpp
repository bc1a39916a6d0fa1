// The library's front door: bisecting a repository on this machine, or a list of toolchains.
#pragma once

#include "culprit/bisect/investigate.hpp"
#include "culprit/bisect/subject.hpp"

#include <memory>

namespace culprit::bisect {

/// The test and the tools of one probe. The checkout holds its tree until the next is asked for,
/// and the tools of a clean probe stay as they are while the Bisector lives.
struct Bench {
  fs::path file;
  fs::path source_root;
  Toolbox tools;
  Limits limits = default_tool_limits; ///< which allow for tools that are not optimized
};

/// Holds a repository's workspace, so that several subjects share its builds.
class Bisector {
public:
  Bisector(const Repository &repository, BuildSettings build, TestSettings test,
           Progress &progress);
  ~Bisector();

  Finding investigate(const Subject &subject, const Request &request);
  /// Which of the siblings share the finding of the latest investigation, as runs on its builds
  /// show.
  std::vector<bool> share_verdict(const Finding &finding, const std::vector<Sibling> &siblings);
  /// For a probe of the latest investigation; nothing if its tree does not build.
  std::optional<Bench> bench(const Probe &probe);
  /// The same, with these programs of the tree beside those that the test runs.
  std::optional<Bench> bench(const Probe &probe, const Strings &also);
  /// Runs the test once more for such a probe, and returns all that it printed. The files that it
  /// has written stay until the next run.
  std::string test_output(const Probe &probe);
  /// Until this is called, a new Bisector resumes the investigations from their last probe.
  void finish();
  /// Builds a commit's common tools for all back ends, so that ccache has them. Throws an Error if
  /// they do not build.
  void warm(const Id &commit);

private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The cache that builds with these settings use.
fs::path ccache_folder(const BuildSettings &settings);

/// Finds the first of some installed releases, oldest first, from which on the input fails.
Finding bisect_toolchains(const Strings &folders, const PinnedInput &input,
                          const TestSettings &settings, Progress &progress);

} // namespace culprit::bisect
