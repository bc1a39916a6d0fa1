// Finding a build configuration in which bad shows the failure, the cheapest first, and
// investigating in it.
#pragma once

#include "builds/builder_options.hpp"
#include "culprit/bisect/investigate.hpp"
#include "local_lab.hpp"

namespace culprit::bisect {

class Reproduction {
public:
  Reproduction(const Repository &repository, BuildStore &store, const TestSettings &settings,
               Subject subject, Request request, Progress &progress);

  Finding investigate();
  std::vector<bool> share_verdict(const Finding &finding, const std::vector<Sibling> &siblings);
  /// The lab of the configuration that the finding is about.
  LocalLab &lab() { return *lab_; }
  /// The journals of all configurations that were tried.
  const std::vector<fs::path> &journals() const { return journals_; }

private:
  void open_lab(const BuildConfig &config);
  BuildConfig cheapest_config();
  /// Opens a lab for a configuration, with any further project that the test needs, and tries bad.
  Observation try_bad(BuildConfig config);
  bool shows_failure(const Observation &seen) const;
  bool builds_with_builders_flags(const BuildConfig &config);
  Observation choose_first_config();
  bool find_builders_config(const BuildConfig &first, bool has_run);
  void drop_needless_options();
  void explain(Finding &finding) const;
  std::string describe_config() const;

  const Repository &repository_;
  BuildStore &store_;
  const TestSettings &settings_;
  Subject subject_;
  Request request_;
  Progress &progress_;
  Id bad_tree_;
  BuildConfig smallest_;
  BuilderOptions builder_;
  std::unique_ptr<LocalLab> lab_;
  std::vector<fs::path> journals_;
  bool is_unbuildable_ = false; ///< bad does not build, so none of the suite's tests can run
  std::vector<BuildConfig> other_configs_; ///< those tried in vain after the first
  Strings tried_; ///< the configurations in which the failure has not shown
};

} // namespace culprit::bisect
