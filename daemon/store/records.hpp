// The rows of the daemon's database. An empty or zero field is one that is not known.
#pragma once

#include "culprit/core/text.hpp"

#include <cstdint>
#include <string>

namespace culprit::store {

using Key = std::int64_t;
/// In Unix seconds.
using Time = double;
constexpr Time one_day = 86400;

Time now();

/// An incoming report or event. It is stored before it is acknowledged, and is read later.
struct Report {
  enum class Source : std::uint8_t {
    build,   ///< `build` has finished on the configured Buildbot
    comment, ///< a bot wrote `text` on `pull_request`, at `written`
    push,    ///< `pull_request` has a new head, or is closed
    api,   ///< `text` is a report; any of `builder`, `url`, `pull_request`, `good`, `bad` may help
    crash, ///< `text` is the file `name`, to reduce with `command` or else by its RUN lines
  };
  enum class State : std::uint8_t { waiting, read, dropped };
  /// The service that is needed to read it. Each has a reader, so a slow one holds up no other.
  enum class Needs : std::uint8_t { nothing, buildbot, forge };

  Key id = 0;
  Source source = Source::api;
  std::string delivery; ///< equal for the same report delivered twice; may be empty
  std::int64_t build = 0;
  std::string builder;
  std::string url;
  long pull_request = 0;
  std::string good;
  std::string bad;
  std::string name;
  std::string command; ///< a shell line with `@@`
  Time written = 0;
  Time received = 0;
  State state = State::waiting;
  std::string note; ///< what became of it, or why it still waits
  unsigned attempts = 0;
  Time not_before = 0;
  Needs needs = Needs::nothing;
};

/// One breakage, one run of a pull request's checks, or one crash file.
struct Case {
  /// The kinds are listed in order of priority in the queue.
  enum class Kind : std::uint8_t { post_commit, premerge, crash };
  enum class State : std::uint8_t { queued, running, done, failed, cancelled };

  Key id = 0;
  Kind kind = Kind::post_commit;
  State state = State::queued;
  std::string title;  ///< the first failing test or output, or the crash file's name
  std::string status; ///< what it is doing, why it waits, or why it has failed
  Key report = 0;     ///< the one that opened it
  std::string builder;
  std::string url;
  bool windows = false;
  long pull_request = 0; ///< of a premerge case
  std::string good;
  std::string bad;

  // These fields summarize the first finding that is not `fixed`, or else the early answer.
  std::string verdict;
  std::string advice;
  std::string evidence;
  std::string culprit;
  std::string subject; ///< the culprit's

  Time opened = 0;
  Time updated = 0;
  Time closed = 0; ///< a closed case is no longer red
  std::string why_closed;
  std::string green; ///< a commit from which on the failure is gone
  Key merged_into = 0;
  std::string tip;       ///< the latest commit that has been looked at for a fix
  bool published = true; ///< false while the comments do not show its latest state
  unsigned attempts = 0;
  Time not_before = 0;
  std::string orders_for; ///< the bad commit of a search that may have left builds on the fleet

  bool is_active() const { return state == State::queued || state == State::running; }
  bool operator==(const Case &) const = default;
};

/// One finding of a case in short, by which cases are listed and searched.
struct Answer {
  Key case_id = 0;
  unsigned position = 0;
  std::string test;
  std::string message; ///< of the failure
  std::string verdict;
  std::string advice;
  std::string culprit;
  std::string subject;
  std::string author;
  long pull_request = 0; ///< the culprit's, as the forge or else its subject has it
};

/// Records that one report showed the failure of a case.
struct Sighting {
  Key case_id = 0;
  Key report = 0;
  std::string builder;
  std::string url;
  std::string good; ///< the builder's last green commit; cleared once a search has covered it
  std::string bad;
  std::string step;             ///< the build step that failed
  long blamed_pull_request = 0; ///< the one that the report was posted on
  std::string blamed_commit;    ///< the only one on the build's blamelist
  Time time = 0;
};

/// A commit from good to bad, both included.
struct RangeCommit {
  Key case_id = 0;
  unsigned position = 0;
  std::string hash;
  std::string subject;
  std::string author;
};

struct Probe {
  enum class Result : std::uint8_t { passes, fails, unsteady, unknown };

  Key id = 0;
  Key case_id = 0;
  std::string test;
  std::string label; ///< such as "1a2b3c without 4d5e6f"
  std::string hash;
  std::string reverts; ///< full hashes, with spaces between them
  bool clean = false;
  Result sign = Result::unknown;
  std::string outcome; ///< such as "fails 4 of 4 runs"
  Time time = 0;
};

/// The size of a reduction's best result so far.
struct Size {
  Key case_id = 0;
  std::string test;
  Time time = 0;
  std::int64_t instructions = 0;
  std::int64_t bytes = 0;
};

/// The one comment on a pull request.
struct Comment {
  enum class State : std::uint8_t {
    held,    ///< not to be sent, as in a dry run; `note` says why
    pending, ///< to be sent; `note` says what is in the way
    posted,
  };

  long pull_request = 0;
  std::string body;
  State state = State::held;
  std::string note;
  std::int64_t forge_id = 0;
  std::string url;
  bool approved = false; ///< a person has asked for this very body to be posted
  Time first_sent = 0;   ///< the first POST, which counts against the daily cap
  Time last_sent = 0;    ///< the latest POST, whose reply may have been lost
  unsigned attempts = 0;
  Time not_before = 0;
  unsigned unseen_posts = 0; ///< POSTs whose comment has not been seen, and may yet appear
  Time next_search = 0;      ///< for the comments of those POSTs
};

/// What one case says on one pull request. A comment is put together from these.
struct Section {
  Key case_id = 0;
  long pull_request = 0;
  std::string text;
  bool news = false; ///< worth a new comment, and not only an edit
};

/// A finished build of a builder, or a report of one.
struct Build {
  enum class Result : std::uint8_t {
    green,
    unread, ///< red, and its logs have not been read
    red,
    lost, ///< the worker was lost, or a step could not be run
  };

  Key id = 0;
  std::string origin; ///< tells it from all others
  std::string builder;
  std::string hash;
  std::string url;
  Result result = Result::green;
  std::string complete_steps; ///< a line for each step all of whose failures are stored
  bool is_flake = false;
  bool windows = false;
  std::string
      previous; ///< of one that is known only from a text: the good commit that came with it
  Time finished = 0;
};

/// How a builder's latest builds have ended.
struct BuilderHealth {
  std::string builder;
  std::int64_t builds = 0;
  std::int64_t red = 0;
  std::int64_t flakes = 0;
  std::int64_t lost = 0;

  bool is_flaky() const { return is_often(flakes); }
  bool loses_workers() const { return is_often(lost); }

private:
  bool is_often(std::int64_t count) const { return count >= 3 && 10 * count >= builds; }
};

/// The one pull request that reverts a culprit.
struct Revert {
  enum class State : std::uint8_t {
    offered, ///< the revert is green; `note` says why it has not been opened
    open,
    closed, ///< or merged; it is never opened again
  };

  std::string culprit;
  Key case_id = 0;
  State state = State::offered;
  bool asked = false; ///< a person has asked for it
  std::string note;
  long pull_request = 0;
  std::string url;
  Time sent = 0; ///< the latest POST, whose reply may have been lost
  unsigned attempts = 0;
  Time not_before = 0;
};

/// Something that keeps a part of the daemon from working, such as an absent service.
struct Problem {
  std::string part;
  std::string text;
  Time since = 0;
};

std::string_view name_of(Report::Source source);
std::string_view name_of(Report::State state);
/// `post-commit`, `premerge` or `crash`.
std::string_view name_of(Case::Kind kind);
std::string_view name_of(Case::State state);
std::string_view name_of(Probe::Result sign);
std::string_view name_of(Comment::State state);
std::string_view name_of(Revert::State state);

} // namespace culprit::store
