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

/// What storing some commits has done.
struct Stored {
  unsigned builds = 0; ///< the others were there already, or share another commit's tools
  std::vector<std::pair<Id, std::string>> unbuildable; ///< each with its error
  std::vector<Id> thinned_out; ///< those for which `keep_bytes` leaves no room
  std::uint64_t bytes = 0;     ///< of the whole store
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
  /// Stores a commit's llc and opt, for all back ends. Throws an Error if they do not build.
  void warm(const Id &commit);
  void warm(const Id &commit, const ToolChoice &choice);
  /// Stores the tools of these commits, all in the configuration that the last of them needs.
  Stored store(const std::vector<Id> &commits, const ToolChoice &choice);
  /// The folder of a commit's programs, which are stored first if need be. It stays as it is until
  /// newer builds push it out. Throws NoResult if they do not build.
  fs::path tools_of(const Id &commit, const ToolChoice &choice);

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
