#include "triage/track_record.hpp"

#include "culprit/bisect/suite.hpp"
#include "culprit/core/signature.hpp"
#include "triage/subjects.hpp"

#include <fmt/core.h>

namespace culprit::triage {
namespace {

using bisect::Change;
using bisect::Id;
using enum PastResult::Kind;

constexpr size_t episodes_needed = 2;
/// A failure that lasts for more builds was a breakage, even if no commit explains it.
constexpr size_t longest_flake = 2;
constexpr size_t most_cited_failures = 6;

/// Builds that fail in the same way, between two that pass.
struct Episode {
  const PastResult *before = nullptr;
  const PastResult *first = nullptr;
  const PastResult *last = nullptr;
  const PastResult *after = nullptr;
  size_t length = 0;
};

/// The episodes that have ended, and then the present one, which has no `after`.
std::vector<Episode> episodes_of(const TrackRecord &record) {
  std::vector<Episode> episodes;
  Episode current;
  for (const PastResult &result : record.results) {
    if (result.kind == passed) {
      current.after = &result;
      if (current.before != nullptr && current.first != nullptr)
        episodes.push_back(current);
      current = {.before = &result};
      continue;
    }
    ++current.length;
    if (result.kind == same_failure) {
      current.first = current.first != nullptr ? current.first : &result;
      current.last = &result;
    }
  }
  episodes.push_back(current);
  return episodes;
}

/// Looks for the commits that would make an episode a breakage and its fix.
class Explanations {
public:
  Explanations(const TrackRecord &record, const bisect::Repository &repository)
      : record_(record), repository_(repository) {}

  bool changes_test(const PastResult &from, const PastResult &to) const {
    return std::ranges::any_of(changes(from, to), [&](const Change &change) {
      return is_file_of_test(change.path, record_.reported);
    });
  }

  /// It is explained if the test was changed, or if the commits with which it ended undo or
  /// change again a file that those with which it began had changed.
  bool explain(const Episode &episode) {
    if (changes_test(*episode.before, *episode.first) ||
        changes_test(*episode.last, *episode.after))
      return true;
    std::map<std::string, bisect::Entry> was;
    for (const Change &change : changes(*episode.before, *episode.first))
      was.emplace(change.path, change.before);
    return std::ranges::any_of(changes(*episode.last, *episode.after), [&](const Change &change) {
      auto earlier = was.find(change.path);
      return earlier != was.end() && !contains("/" + change.path, "/docs/") &&
             (earlier->second == change.after || !is_busy(change.path));
    });
  }

private:
  std::vector<Change> changes(const PastResult &from, const PastResult &to) const {
    return repository_.changes(repository_.commit(from.commit).tree,
                               repository_.commit(to.commit).tree);
  }

  /// Whether the file also changes in a quarter of the steps between two passing builds, so that
  /// it is in both ranges by chance.
  bool is_busy(const std::string &path) const {
    auto entry_at = [&](const PastResult &result) {
      return repository_.entry(repository_.commit(result.commit).tree, path);
    };
    size_t steps = 0;
    size_t touched = 0;
    for (size_t i = 1; i < record_.results.size(); ++i)
      if (record_.results[i - 1].kind == passed && record_.results[i].kind == passed) {
        ++steps;
        touched += entry_at(record_.results[i - 1]) != entry_at(record_.results[i]) ? 1 : 0;
      }
    return touched > 0 && 4 * touched >= steps;
  }

  const TrackRecord &record_;
  const bisect::Repository &repository_;
};

Diagnosis from_history(const TrackRecord &record, bisect::Verdict verdict, std::string reason) {
  Diagnosis one = diagnosis_of(record.reported);
  one.finding.verdict = verdict;
  one.finding.advice = bisect::Advice::none;
  one.finding.evidence = bisect::Evidence::history;
  one.finding.reason = std::move(reason);
  return one;
}

void cite(Diagnosis &one, const PastResult &result) {
  one.history.push_back({result.url, result.commit, result.kind != passed});
}

} // namespace

bool fails_alike(const Failure &one, const Failure &other) {
  return one.kind != Kind::unknown && one.kind != Kind::infrastructure &&
         Signature(one).matches(Signature(other));
}

bool is_file_of_test(std::string_view path, const reports::ReportedFailure &reported) {
  if (reported.test.empty())
    return false;
  // A unit test's name has its folder, and not its file.
  const bisect::Suite *suite = bisect::suite_named(reported.suite);
  size_t program = reported.test.find("./");
  if (suite != nullptr && suite->format == bisect::Suite::Format::gtest) {
    std::string_view folder = suite->tests;
    consume(folder, "llvm/");
    return contains(
        path, fmt::format("{}/{}", folder,
                          program == std::string::npos ? "" : reported.test.substr(0, program)));
  }
  // Where the sources of a program are not known, any test may be one of them.
  if (suite == nullptr && (program != std::string::npos || contains(lower(reported.suite), "unit")))
    return contains(path, "tests/");
  auto plain = [&](std::string_view name) {
    return reported.lossy_name ? replace_all(name, ".", "_") : std::string(name);
  };
  return plain(path).ends_with("/" + plain(reported.test));
}

std::span<const PastResult> present_streak(const TrackRecord &record) {
  auto other =
      std::ranges::find_if(record.results.rbegin(), record.results.rend(),
                           [](const PastResult &result) { return result.kind != same_failure; });
  return {other.base(), record.results.end()};
}

std::optional<Diagnosis> failed_before(const TrackRecord &record,
                                       const std::function<bool(const Id &)> &is_before_change) {
  std::span<const PastResult> streak = present_streak(record);
  auto earlier =
      std::ranges::find_if(streak.rbegin(), streak.rend(), [&](const PastResult &result) {
        return is_before_change(result.commit);
      });
  if (earlier == streak.rend())
    return std::nullopt;
  Diagnosis one = from_history(
      record, bisect::Verdict::preexisting,
      fmt::format("It failed in the same way on the builder {} at {}, before the blamed change.",
                  record.builder, bisect::short_id(earlier->commit)));
  cite(one, *earlier);
  if (earlier != streak.rbegin())
    cite(one, streak.back());
  return one;
}

std::optional<Diagnosis> comes_and_goes(const TrackRecord &record,
                                        const bisect::Repository &repository) {
  std::vector<Episode> episodes = episodes_of(record);
  Episode present = episodes.back();
  episodes.pop_back();
  if (episodes.size() < episodes_needed || record.results.back().kind == other)
    return std::nullopt;
  Explanations explanations(record, repository);
  // What an earlier version of the test did says nothing about this one.
  std::erase_if(episodes, [&](const Episode &episode) {
    return episode.length > longest_flake || explanations.explain(episode) ||
           explanations.changes_test(*episode.after, record.results.back());
  });
  // A flaky test can be broken too, which shows as a longer streak than any before.
  if (episodes.size() < episodes_needed ||
      present.length > std::ranges::max(episodes, {}, &Episode::length).length + 1)
    return std::nullopt;
  auto count = [&](PastResult::Kind kind) {
    return static_cast<size_t>(std::ranges::count(record.results, kind, &PastResult::kind));
  };
  Diagnosis one = from_history(
      record, bisect::Verdict::flaky,
      fmt::format("On the builder {} it failed in this way in {} of {}. It came and went {} across "
                  "unrelated commits.",
                  record.builder, count(same_failure),
                  counted(count(same_failure) + count(passed), "build"),
                  counted(episodes.size(), "time")));
  for (const Episode &episode :
       std::span(episodes).last(std::min(episodes.size(), most_cited_failures))) {
    cite(one, *episode.first);
    cite(one, *episode.after);
  }
  if (present.last != nullptr)
    cite(one, *present.last);
  return one;
}

} // namespace culprit::triage
