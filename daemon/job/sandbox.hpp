// Runs the whole job process under bubblewrap. The sandbox has no network, sees no other process,
// and gets only the environment variables that a build needs. It can read the system's programs,
// the repository's objects and the trusted ccache, and can write to one folder of its own.
#pragma once

#include "culprit/core/error.hpp"
#include "job/job.hpp"

namespace culprit::job {

class NoSandbox : public Error {
public:
  using Error::Error;
};

/// Throws NoSandbox, with the cause and the remedy, unless bubblewrap works here.
void check_sandbox();

class Sandbox {
public:
  /// Reuses the folder of an interrupted sandbox with the same `name`, so that its job resumes, and
  /// removes the folders of other unused sandboxes, but for those that are kept.
  Sandbox(Job job, const config::Config &config, const std::string &name);

  /// Returns the job, with its paths as they appear inside the sandbox.
  const Job &job() const { return job_; }
  Command command(const Strings &argv) const;
  /// Measures the sandbox's folder if enough time has passed since the last measurement. Throws
  /// NoResult if it has outgrown build.keep_gib.
  void check_size();
  void remove() const;
  /// Has the folder outlast other sandboxes. Of the kept ones, the newest stay for as long as they
  /// fit into build.keep_gib together.
  void keep() const;

private:
  void claim_folder(const fs::path &parent, const std::string &name);
  void show(const fs::path &path);
  void share_ccache(const fs::path &trusted);

  Job job_;
  fs::path folder_;
  Fd lock_;
  std::vector<fs::path> shown_;
  Strings mounts_;
  Environment environment_;
  Stopwatch since_measured_;
  Seconds between_measures_{1};
};

} // namespace culprit::job
