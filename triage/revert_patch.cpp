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

} // namespace

std::string revert_patch(const bisect::Repository &repository, const bisect::Id &tip,
                         const bisect::Id &commit, const Diagnosis &one,
                         const reports::Report &report) {
  bisect::Id before = repository.commit(tip).tree;
  bisect::Merged after = repository.revert(before, commit);
  if (!std::holds_alternative<bisect::Id>(after))
    return "";
  std::string mail =
      fmt::format("From {0} Mon Sep 17 00:00:00 2001\n"
                  "From: Culprit <culprit@localhost>\n"
                  "Subject: [PATCH] Revert \"{1}\"\n"
                  "Content-Type: text/plain; charset=UTF-8\n\n"
                  "This reverts commit {0}.\n\n"
                  "With it, this fails:\n\n{2}",
                  commit, repository.commit(commit).subject, indented(one.tests.front()));
  if (one.finding.failure)
    mail += indented(Signature(*one.finding.failure).text());
  mail += "\n" + one.finding.reason + "\n";
  if (!report.build_url.empty())
    mail += "\nBuild: " + report.build_url + "\n";
  if (const std::optional<Reproducer> &found = one.reproducer)
    mail += fmt::format("\nReproducer:\n\n{}\n{}",
                        indented(found->result.command_line(found->file.filename())),
                        indented(found->text));
  return mail + "---\n" + repository.patch(before, std::get<bisect::Id>(after));
}

} // namespace culprit::triage
