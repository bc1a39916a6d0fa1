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

std::string why_it_goes(const Diagnosis &one, const reports::Report &report) {
  std::string text = "With it, this fails:\n\n" + indented(one.tests.front());
  if (one.finding.failure)
    text += indented(Signature(*one.finding.failure).text());
  text += "\n" + one.finding.reason + "\n";
  if (!report.build_url.empty())
    text += "\nBuild: " + report.build_url + "\n";
  if (const std::optional<Reproducer> &found = one.reproducer)
    text += fmt::format("\nReproducer:\n\n{}\n{}",
                        indented(found->result.command_line(found->file.filename())),
                        indented(found->text));
  return text;
}

std::string mail(const bisect::Commit &commit, std::string_view number, const std::string &reason,
                 const std::string &diff) {
  std::string body = fmt::format("This reverts commit {}.\nIts author is {}.\n\n{}---\n{}",
                                 commit.id, commit.author, reason, diff);
  // git am takes a carriage return at the end of a line for the mail's, unless it is encoded.
  bool is_encoded = contains(body, "\r");
  return fmt::format("From {} Mon Sep 17 00:00:00 2001\n"
                     "From: Culprit <culprit@localhost>\n"
                     "Subject: [PATCH{}] Revert \"{}\"\n"
                     "Content-Type: text/plain; charset=UTF-8\n{}\n{}",
                     commit.id, number, commit.subject,
                     is_encoded ? "Content-Transfer-Encoding: quoted-printable\n" : "",
                     is_encoded ? replace_all(replace_all(body, "=", "=3D"), "\r", "=0D") : body);
}

} // namespace

std::string revert_patch(const bisect::Repository &repository, const bisect::Id &tip,
                         const bisect::RevertTrial &revert, const Diagnosis &one,
                         const reports::Report &report) {
  Strings commits = revert.together_with;
  commits.push_back(revert.commit);
  Strings mails;
  bisect::Id tree = repository.commit(tip).tree;
  for (size_t i = 0; i < commits.size(); ++i) {
    bisect::Merged after = repository.revert(tree, commits[i]);
    if (!std::holds_alternative<bisect::Id>(after))
      return "";
    std::string reason =
        commits[i] == revert.commit || has(one.finding.also_breaking, commits[i])
            ? why_it_goes(one, report)
            : fmt::format("It depends on {}, which is reverted too.\n", revert.commit);
    // git am stops at a mail with no change.
    if (const auto &next = std::get<bisect::Id>(after); next != tree)
      mails.push_back(mail(repository.commit(commits[i]),
                           commits.size() > 1 ? fmt::format(" {}/{}", i + 1, commits.size()) : "",
                           reason, repository.patch(std::exchange(tree, next), next)));
  }
  return join(mails, "\n");
}

} // namespace culprit::triage
