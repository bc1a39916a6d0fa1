// Which source files a build reads, and what rebuilding after a change to each would cost.
#pragma once

#include "builds/work_times.hpp"
#include "culprit/bisect/lab.hpp"
#include "culprit/bisect/subject.hpp"

#include <map>
#include <set>
#include <unordered_map>

namespace culprit::bisect {

/// Whether no build reads this path, whatever its graph says: a test, or documentation.
bool is_inert(std::string_view path, const Layout &layout);

class BuildGraph {
public:
  /// A graph that knows nothing, and so takes every file that is not inert for an input.
  explicit BuildGraph(Layout layout) : layout_(std::move(layout)) {}
  /// Reads what Ninja knows after `targets` have been built in `folder` from `source`.
  BuildGraph(Layout layout, const fs::path &source, const fs::path &folder, const Strings &targets,
             const WorkTimes &times, bool precompiles);

  /// `exists` says whether a path is in the tree that was built. One that is not may have been an
  /// input when it was changed.
  Survey survey(const std::vector<std::vector<Change>> &commits,
                const std::function<bool(const std::string &)> &exists) const;

private:
  struct Output {
    double seconds = 0;
    bool compiled = false;
    bool cacheable = false; ///< by ccache
  };
  friend class GraphReader;

  bool reads(const std::string &path) const;

  Layout layout_;
  bool has_runtimes_ = false;
  bool precompiles_ = false; ///< LLVM's common headers
  std::vector<Output> outputs_;
  /// For each input, the outputs that a change to it makes stale.
  std::unordered_map<std::string, std::vector<size_t>> readers_;
  std::set<std::string> source_folders_;
  double link_seconds_ = 0;
};

} // namespace culprit::bisect
