#include "triage/revert_patch.hpp"

#include <fmt/core.h>

namespace culprit::triage {
namespace {

/// Indented, no line can pass for the start of the diff or of another mail.
std::string indented(std::string_view text) {
  std::string result;
  for (std::string_view line : lines_of(text))
    result += line.empty() ? "\n" : fmt::format("    {}\n", line);
  return result;
}

std::string why_it_goes(const Diagnosis &one, const std::string &build_url) {
  std::string text = "With it, this fails:\n\n" + indented(one.tests.front());
  if (one.finding.failure)
    text += indented(Signature(*one.finding.failure).text());
  text += "\n" + one.finding.reason + "\n";
  if (!build_url.empty())
    text += "\nBuild: " + build_url + "\n";
  if (const std::optional<Reproducer> &found = one.reproducer)
    text += fmt::format("\nReproducer:\n\n{}\n{}",
                        indented(found->result.command_line(found->file.filename())),
                        indented(found->text));
  return text;
}

std::string mail(const RevertStep &step, std::string_view number) {
  std::string body = fmt::format("{}---\n{}", step.body, step.diff);
  // git am takes a carriage return at the end of a line for the mail's, unless it is encoded.
  bool is_encoded = contains(body, "\r");
  return fmt::format("From {} Mon Sep 17 00:00:00 2001\n"
                     "From: Culprit <culprit@localhost>\n"
                     "Subject: [PATCH{}] {}\n"
                     "Content-Type: text/plain; charset=UTF-8\n{}\n{}",
                     step.reverts, number, step.subject,
                     is_encoded ? "Content-Transfer-Encoding: quoted-printable\n" : "",
                     is_encoded ? replace_all(replace_all(body, "=", "=3D"), "\r", "=0D") : body);
}

} // namespace

std::vector<RevertStep> revert_steps(const bisect::Repository &repository, const bisect::Id &tip,
                                     const bisect::RevertTrial &revert, const Diagnosis &one,
                                     const std::string &build_url) {
  Strings commits = revert.together_with;
  commits.push_back(revert.commit);
  std::vector<RevertStep> steps;
  bisect::Id tree = repository.commit(tip).tree;
  for (const bisect::Id &id : commits) {
    bisect::Merged after = repository.revert(tree, id);
    if (!std::holds_alternative<bisect::Id>(after))
      return {};
    // git am stops at a mail with no change.
    const auto &next = std::get<bisect::Id>(after);
    if (next == tree)
      continue;
    bisect::Commit commit = repository.commit(id);
    std::string reason =
        id == revert.commit || has(one.finding.also_breaking, id)
            ? why_it_goes(one, build_url)
            : fmt::format("It depends on {}, which is reverted too.\n", revert.commit);
    steps.push_back(
        {fmt::format("Revert \"{}\"", commit.subject),
         fmt::format("This reverts commit {}.\nIts author is {}.\n\n{}", id, commit.author, reason),
         repository.patch(std::exchange(tree, next), next), id});
  }
  return steps;
}

std::string revert_patch(const bisect::Repository &repository, const bisect::Id &tip,
                         const bisect::RevertTrial &revert, const Diagnosis &one,
                         const reports::Report &report) {
  std::vector<RevertStep> steps = revert_steps(repository, tip, revert, one, report.build_url);
  Strings mails;
  for (const RevertStep &step : steps)
    mails.push_back(
        mail(step, steps.size() > 1 ? fmt::format(" {}/{}", mails.size() + 1, steps.size()) : ""));
  return join(mails, "\n");
}

} // namespace culprit::triage
