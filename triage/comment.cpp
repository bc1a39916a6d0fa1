#include "triage/comment.hpp"

#include "culprit/core/signature.hpp"
#include "triage/markdown.hpp"

#include <fmt/core.h>

#include <array>

namespace culprit::triage {
namespace {

using bisect::Advice;
using bisect::Finding;
using bisect::short_id;
using bisect::Verdict;

constexpr size_t max_reproducer_bytes = 16000;
/// For a note that something is left out, and for what the daemon puts around a comment.
constexpr size_t room_for_marks = 3000;
constexpr size_t max_list_items = 20;

/// How the words that are not Culprit's own are written.
struct Style {
  std::string (*prose)(std::string_view);
  std::string (*code)(std::string_view);
};

std::string verbatim(std::string_view text) { return std::string(text); }
constexpr Style markdown{escaped, code_span};
constexpr Style plain{verbatim, verbatim};

std::string commit_name(const Diagnosis &one, const std::string &id, Style style) {
  auto known = one.commits.find(id);
  return known == one.commits.end()
             ? style.code(id)
             : fmt::format("{} {}", short_id(id), style.code("\"" + known->second.subject + "\""));
}

/// What the culprit did, in words that hold whether or not the failure has ended since.
std::string deed(const Diagnosis &one, Verdict verdict, const std::string &earlier, Style style) {
  const Finding &finding = one.finding;
  std::string what = style.code(one.tests.front());
  std::string culprit = commit_name(one, finding.culprit, style);
  if (verdict == Verdict::collision)
    return fmt::format("{} changed {}, which the earlier {} {} fail", culprit, what,
                       commit_name(one, earlier, style),
                       finding.verdict == Verdict::fixed ? "made" : "makes");
  if (verdict == Verdict::bad_test)
    return fmt::format("{} {} passed here as {} wrote it", what,
                       finding.verdict == Verdict::fixed ? "never" : "has never", culprit);
  if (finding.failure && finding.failure->kind == Kind::xpass)
    return fmt::format("{} made {} pass, which is marked XFAIL", culprit, what);
  return fmt::format("{} broke {}", culprit, what);
}

std::string headline_of_fixed(const Diagnosis &one, Style style) {
  const Finding &finding = one.finding;
  std::string text = finding.culprit.empty()
                         ? style.code(one.tests.front()) + " failed"
                         : deed(one, finding.before_fix, finding.collided_with, style);
  if (!finding.broken_again_by.empty())
    return fmt::format("{}. That ended, and {} has made it fail again.", text,
                       commit_name(one, finding.broken_again_by, style));
  return text + (finding.tip_is_clear ? ". That is over at the tip." : ". That has ended since.");
}

/// "Not your change" is said only if it holds for every failure of the report.
std::string headline(const Diagnosis &one, Style style, bool clears_author = true) {
  std::string_view not_yours = clears_author ? "not your change: " : "";
  const Finding &finding = one.finding;
  std::string what = style.code(one.tests.front());
  std::string culprit = commit_name(one, finding.culprit, style);
  switch (finding.verdict) {
  case Verdict::regression:
  case Verdict::collision:
  case Verdict::bad_test:
    return deed(one, finding.verdict, finding.related, style) + ".";
  case Verdict::fixed:
    return headline_of_fixed(one, style);
  case Verdict::own_change:
    return fmt::format("this pull request makes {} fail{}.", what,
                       finding.culprit.empty() ? "" : ", from " + culprit + " on");
  case Verdict::preexisting:
    return fmt::format("{}{} failed before {}{}.", not_yours, what,
                       clears_author ? "it" : "the blamed changes",
                       finding.culprit.empty() ? "" : ", since " + culprit);
  case Verdict::stale_build:
    return fmt::format("{}{} fails only in an incremental build.", not_yours, what);
  case Verdict::not_reproduced:
    return fmt::format("{} passes here.", what);
  case Verdict::flaky:
    return fmt::format("{} fails only sometimes, {}.", what,
                       finding.candidates.empty() ? "with or without these changes"
                                                  : "and these changes added or changed it");
  case Verdict::infrastructure:
    return "a machine failed, not a change.";
  case Verdict::inconclusive:
    break;
  }
  return fmt::format("no commit is blamed for {}.", what);
}

/// A series names each author, so that whoever lands it knows whom to tell.
std::string reverted_in(const Diagnosis &one, const bisect::RevertTrial &trial, Style style) {
  if (trial.together_with.empty())
    return short_id(trial.commit);
  Strings commits = trial.together_with;
  commits.push_back(trial.commit);
  for (std::string &id : commits)
    if (auto known = one.commits.find(id); known != one.commits.end())
      id = fmt::format("{} by {}", commit_name(one, id, style), style.code(known->second.author));
  return join(commits, ", then ") + ",";
}

std::string describe(const Diagnosis &one, const bisect::RevertTrial &trial, Style style) {
  constexpr size_t most_tests = 5;
  std::string commits = reverted_in(one, trial, style);
  if (trial.green)
    return fmt::format(
        "Reverting {} applies at the tip, builds, and ends this failure there. {}{}", commits,
        trial.other_tests == 0 ? "No other test was run on the result."
                               : fmt::format("Of {} run on the result, none newly fails.",
                                             counted(trial.other_tests, "other test")),
        trial.tests_left_out == 0 ? ""
                                  : fmt::format(" Left out, for time or for want of tools: {}.",
                                                counted(trial.tests_left_out, "related test")));
  Strings tests;
  for (const std::string &test : trial.newly_failing)
    if (tests.size() < most_tests)
      tests.push_back(style.code(test));
  Strings dependents;
  for (const bisect::Id &id : trial.dependents)
    dependents.push_back(short_id(id));
  return fmt::format(
      "Reverting {}{} at the tip {}: {}{}.{}", commits, trial.dependents.empty() ? "" : " alone",
      trial.is_unknown ? "gives no answer" : "does not help", style.prose(trial.obstacle),
      tests.empty() ? "" : " (" + join(tests, ", ") + ")",
      dependents.empty() ? "" : " Later commits in its way: " + join(dependents, ", ") + ".");
}

std::string guidance(const Diagnosis &one, Style style) {
  const Finding &finding = one.finding;
  Strings sentences;
  if (finding.advice == Advice::fix_test && finding.failure && finding.failure->kind == Kind::xpass)
    sentences.emplace_back("Remove the XFAIL line, and do not revert.");
  if (finding.verdict == Verdict::collision)
    sentences.emplace_back("Each commit was fine alone.");
  for (const bisect::RevertTrial &trial : finding.reverts)
    sentences.push_back(describe(one, trial, style));
  if (!sentences.empty())
    return join(sentences, " ");
  switch (finding.advice) {
  case Advice::clean_builder:
    return "Force a clean build on the builder, and do not revert.";
  case Advice::investigate:
    return "Do not revert on this evidence.";
  case Advice::none:
    return finding.related.empty()
               ? "There is nothing to revert."
               : fmt::format("{} has landed.", commit_name(one, finding.related, style));
  default:
    return finding.verdict == Verdict::own_change
               ? "Nothing has landed, so there is nothing to revert."
               : "No revert was tried.";
  }
}

template <typename Items, typename Line>
std::string bullets(const Items &items, size_t most, const Line &line) {
  std::string text;
  size_t count = 0;
  for (const auto &item : items)
    if (++count <= most)
      text += "- " + line(item) + "\n";
  return count > most ? text + fmt::format("- and {} more\n", count - most) : text;
}

std::string heading_of_other_tests(const Diagnosis &one) {
  if (one.finding.verdict == Verdict::inconclusive ||
      one.finding.verdict == Verdict::infrastructure)
    return "\nThe same holds for:\n";
  return one.has_run_each_test ? "\nThese gave the same results on the builds that decided:\n"
                               : "\nReported with it, and not all replayed:\n";
}

std::string evidence(const Diagnosis &one, Style style) {
  const Finding &finding = one.finding;
  std::string text = "\n" + style.prose(finding.reason) + "\n";
  if (finding.failure)
    text += fmt::format("The failure: {}\n", style.code(Signature(*finding.failure).text()));
  if (!finding.notes.empty())
    text += "\n" + bullets(finding.notes, max_list_items, style.prose);
  if (!finding.candidates.empty())
    text += "\nCandidates:\n" +
            bullets(finding.candidates, max_list_items,
                    [&](const std::string &id) { return commit_name(one, id, style); });
  if (!one.suspects.empty())
    text += "\nUnproven suspects, ranked by their diffs alone:\n" +
            bullets(one.suspects, max_list_items, [&](const bisect::Suspicion &suspect) {
              return commit_name(one, suspect.commit, style);
            });
  if (one.tests.size() > 1)
    text += heading_of_other_tests(one) +
            bullets(std::span(one.tests).subspan(1), max_list_items, style.code);
  return text;
}

std::string probes(const Finding &finding) {
  if (finding.probes.empty())
    return "";
  return fmt::format(
      "\n<details>\n<summary>{}</summary>\n\n{}\n</details>\n",
      counted(finding.probes.size(), "probe"),
      bullets(finding.probes, 2 * max_list_items, [](const bisect::ProbeRecord &record) {
        return escaped(fmt::format("{} ({} build): {}", record.probe.describe(),
                                   record.probe.clean ? "clean" : "incremental", record.describe())
                           .substr(0, 300));
      }));
}

std::string cited_builds(const Diagnosis &one) {
  if (one.history.empty())
    return "";
  return "\n" + bullets(one.history, max_list_items, [](const CitedBuild &build) {
           std::string link = hyperlink("the build", build.url);
           return fmt::format("It {} at {}{}", build.failed ? "fails" : "passes",
                              short_id(build.commit), link.empty() ? "" : ": " + link);
         });
}

/// GitHub's name for the reproducer's language.
std::string_view highlighting_of(const reducer::Result &result) {
  static const std::map<std::string_view, std::string_view> names{
      {"MIR", "yaml"}, {"C", "cpp"}, {"assembly", "asm"}};
  auto name = names.find(result.language);
  return name != names.end() ? name->second : "llvm";
}

/// A test that would have to be cut is left out, as it could not be committed.
std::string lit_test(const Diagnosis &one) {
  if (!one.reproducer || one.reproducer->result.test.empty() ||
      one.reproducer->result.test.size() > max_reproducer_bytes)
    return "";
  const reducer::Result &result = one.reproducer->result;
  return fmt::format("\n<details>\n<summary>As a lit test</summary>\n\n{}</details>\n",
                     code_block(result.test, highlighting_of(result), max_reproducer_bytes));
}

std::string reproducer(const triage::Reproducer &found) {
  const reducer::Result &result = found.result;
  bool is_mismatch = !result.difference.empty();
  std::string claim =
      fmt::format("It {} on {}", is_mismatch ? "compiles differently" : "fails", found.fails_on);
  if (result.checked_on_good)
    claim += (is_mismatch ? " than on " : " and passes on ") + found.passes_on;
  bool is_source = result.language == "C" || result.language == "assembly";
  std::string text = fmt::format("\nReproducer ({}). {}:\n\n",
                                 is_source ? counted(result.after.bytes, "byte")
                                           : counted(result.after.instructions, "instruction"),
                                 claim);
  text += code_block(found.text, highlighting_of(result), max_reproducer_bytes) + "\n";
  text += code_block(result.command_line(found.file.filename()), "sh", 2000);
  if (is_mismatch)
    text += "\n" + code_block(result.difference, "diff", 4000);
  return text;
}

std::string command(const Diagnosis &one) {
  return one.command.empty() ? "" : "\nTo see it:\n\n" + code_block(one.command, "sh", 2000);
}

std::string section(const Diagnosis &one, bool clears_author) {
  // Two spaces keep the advice on a line of its own.
  std::string text = fmt::format(
      "**Verdict: {}.** {}  \n**Advice: {}.** {}\n", name_of(one.finding.verdict),
      headline(one, markdown, clears_author), name_of(one.finding.advice), guidance(one, markdown));
  // A part goes in whole or not at all, so that no fence is left open.
  for (const std::string &part :
       {evidence(one, markdown), cited_builds(one), probes(one.finding),
        one.reproducer ? reproducer(*one.reproducer) : command(one), lit_test(one)})
    text += text.size() + part.size() < max_comment_bytes - room_for_marks
                ? part
                : "\n[too long to show]\n";
  return text;
}

std::string acquitting_section(const Diagnosis &one) {
  const Finding &finding = one.finding;
  std::string text = fmt::format("**Not your change.** Verdict: {}. {}\n", name_of(finding.verdict),
                                 headline(one, markdown, false));
  if (finding.verdict == Verdict::stale_build || finding.verdict == Verdict::fixed)
    text += guidance(one, markdown) + "\n";
  return text + "\n" + escaped(finding.reason) + "\n" + cited_builds(one) + probes(finding);
}

std::string join_within(const Strings &parts, size_t most) {
  std::string text;
  for (size_t i = 0; i < parts.size(); ++i) {
    std::string next = (i > 0 ? "\n---\n\n" : "") + parts[i];
    if (i > 0 && text.size() + next.size() > most)
      return text + fmt::format("\n{} did not fit into this comment.\n",
                                counted(parts.size() - i, "more failure"));
    text += next;
  }
  return text;
}

std::string sections(const std::vector<Diagnosis> &diagnoses,
                     const std::function<std::string(const Diagnosis &)> &write) {
  Strings parts;
  for (const Diagnosis &one : diagnoses)
    parts.push_back(valid_utf8(write(one)));
  return join_within(parts, max_comment_bytes - room_for_marks);
}

} // namespace

std::string comment(const std::vector<Diagnosis> &diagnoses) {
  bool clears_author = std::ranges::all_of(diagnoses, [](const Diagnosis &one) {
    return has(std::array{Verdict::preexisting, Verdict::stale_build, Verdict::flaky},
               one.finding.verdict) &&
           one.finding.candidates.empty() && one.finding.also_breaking.empty() &&
           (one.has_run_each_test || one.tests.size() == 1);
  });
  return sections(diagnoses, [&](const Diagnosis &one) { return section(one, clears_author); });
}

std::string acquittal(const std::vector<Diagnosis> &diagnoses) {
  return sections(diagnoses, acquitting_section);
}

std::string joined(const Strings &comments) {
  Strings valid;
  std::ranges::transform(comments, std::back_inserter(valid), valid_utf8);
  return join_within(valid, max_comment_bytes - 200);
}

std::string headline(const Diagnosis &one) {
  return headline(one, plain, one.finding.also_breaking.empty());
}
std::string guidance(const Diagnosis &one) { return guidance(one, plain); }

std::string summary(const Diagnosis &one) {
  return fmt::format("Verdict: {}. {}\nAdvice: {}. {}\n{}\n{}.\n", name_of(one.finding.verdict),
                     headline(one), name_of(one.finding.advice), guidance(one, plain),
                     evidence(one, plain), counted(one.finding.builds, "build"));
}

} // namespace culprit::triage
