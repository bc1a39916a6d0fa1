#include "publish/revert_request.hpp"

#include "culprit/core/pattern.hpp"
#include "triage/comment.hpp"

namespace culprit::publish {

const bisect::RevertTrial *revert_to_offer(const triage::Diagnosis &one) {
  const bisect::Finding &finding = one.finding;
  auto green = std::ranges::find_if(finding.reverts, &bisect::RevertTrial::green);
  bool is_sure = finding.verdict == bisect::Verdict::regression &&
                 finding.evidence == bisect::Evidence::parent &&
                 finding.advice == bisect::Advice::revert;
  return is_sure && green != finding.reverts.end() && !one.revert.empty() ? &*green : nullptr;
}

bool addresses(const PullRequest &pull, const bisect::Commit &culprit, long origin) {
  static const Pattern remedy(R"((?i)\b(?:revert|fix|unbreak|repair|reland|reapply|follow.?up))");
  static const Pattern hash(R"(\b([0-9a-f]{7,40})\b)");
  static const Pattern number(R"((?:#|/pulls?/)(\d+)\b)");
  static const Pattern own_number(R"( \(#\d+\)$)");
  std::string text = pull.title + "\n" + pull.body;
  if (pull.number == origin || !matches(text, remedy))
    return false;
  return std::ranges::any_of(all_matches(text, hash),
                             [&](const std::string &id) { return culprit.id.starts_with(id); }) ||
         (origin != 0 && has(all_matches(text, number), std::to_string(origin))) ||
         contains(pull.title, "Revert \"" + rewritten(culprit.subject, own_number, ""));
}

std::string title_of_revert(const bisect::Commit &culprit) {
  // Both forges refuse a title of over 255 characters.
  constexpr size_t most_bytes = 200;
  return fmt::format("Revert \"{}\"", valid_utf8(culprit.subject.substr(0, most_bytes)));
}

std::string body_of_revert(const triage::Diagnosis &one, long origin) {
  return fmt::format("This reverts commit {}{}.\n\n{}\nCulprit never merges this draft, and closes "
                     "it when the failure ends.\n",
                     one.finding.culprit, origin != 0 ? fmt::format(" (#{})", origin) : "",
                     triage::comment({one}));
}

} // namespace culprit::publish
