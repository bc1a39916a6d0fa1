// Buildbot's REST API, from 3.7 on. Each call throws net::Unavailable where a later try may
// succeed, and an Error otherwise.
#pragma once

#include "culprit/core/text.hpp"

#include <boost/json/fwd.hpp>

#include <cstdint>
#include <functional>
#include <optional>

namespace culprit::buildbot {

enum class Result : std::uint8_t {
  success,
  warnings,
  failure,
  skipped,
  exception,
  retry,
  cancelled,
  running
};

struct Builder {
  std::int64_t id = 0;
  std::string name;
  bool is_retired = false; ///< no master has it in its configuration
};

struct Build {
  std::int64_t id = 0;
  std::int64_t builder_id = 0;
  std::int64_t number = 0;
  Result result = Result::running;
  std::string builder;
  std::string worker;
  /// The commit that was asked for, or for a forced build without one, the one checked out.
  std::string revision;
  Strings checked_out; ///< by its last Git step, which may be of another repository
  std::string branch;  ///< without `refs/heads/`; empty if the build names none
  std::int64_t finished = 0;

  bool is_green() const { return result == Result::success || result == Result::warnings; }
  /// A person has stopped it, or it had nothing to do, so it is neither green nor red.
  bool is_void() const { return result == Result::cancelled || result == Result::skipped; }
};

struct Step {
  std::int64_t id = 0;
  std::int64_t number = 0;
  std::string name;
  Result result = Result::running;
  std::string summary;
};

class Client {
public:
  /// `url` is the master's page, without a final slash.
  explicit Client(std::string url) : url_(std::move(url)) {}

  const std::string &url() const { return url_; }
  std::string page_of(const Build &build) const;

  /// Fetches `api/v2/<path>` and returns the list `name` from the reply. It is empty if the path
  /// does not exist.
  boost::json::array list(const std::string &path, std::string_view name) const;
  std::vector<Builder> builders() const;
  /// `path` is such as `builds/7` or `builders/2/builds?order=-number&limit=5`.
  std::vector<Build> builds(const std::string &path) const;
  std::vector<Step> steps(std::int64_t build) const;
  /// The build's commits, oldest first.
  Strings blamelist(std::int64_t build) const;
  /// Gives `sink` the text of the step's logs, piece by piece, but for those that only repeat.
  void read_logs(const Step &step, const std::function<void(std::string_view)> &sink) const;

private:
  std::string url_;
};

/// The parts of a build's URL, which may be that of its web page or of its API resource.
struct BuildAddress {
  std::string master;
  std::string path; ///< for `Client::builds`
};
std::optional<BuildAddress> parse_build_url(std::string_view url);

} // namespace culprit::buildbot
