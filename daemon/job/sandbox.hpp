// Bubblewrap around a whole worker. Inside there is no network, no other process, and of the
// environment only what a build needs. Of the files there are the system's programs, the
// repository's objects and the trusted ccache, all read-only, and one folder of its own to write
// to.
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
  /// Goes on in the folder of an interrupted sandbox of this `name`, and removes those of others.
  Sandbox(Job job, const config::Config &config, const std::string &name);

  /// The job, with the paths that hold inside.
  const Job &job() const { return job_; }
  Command command(const Strings &argv) const;
  /// Now and then measures the folder. Throws NoResult if it has outgrown build.keep_gib.
  void check_size();
  void remove() const;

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
