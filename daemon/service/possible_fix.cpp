#include "service/possible_fix.hpp"

#include <set>

namespace culprit::service {

bisect::Id possible_fix(const bisect::Repository &repository, const store::Case &one,
                        const store::Findings &findings, const bisect::Id &tip) {
  std::set<std::string> paths;
  std::set<std::string, std::less<>> tests;
  Strings names;
  for (const triage::Diagnosis &found : findings) {
    if (found.finding.verdict == bisect::Verdict::fixed)
      continue;
    tests.insert(found.tests.begin(), found.tests.end());
    for (const bisect::Id &id : {found.finding.culprit, found.finding.related})
      if (!id.empty() && repository.has_object(id)) {
        names.push_back(id.substr(0, 7));
        for (const bisect::Change &change : repository.changes(repository.commit(id)))
          paths.insert(change.path);
      }
  }
  auto is_concerned = [&](const bisect::Change &change) {
    std::string_view rest = change.path;
    for (size_t slash = 0; (slash = rest.find('/')) != std::string_view::npos;)
      if (rest.remove_prefix(slash + 1); tests.contains(rest))
        return true;
    return paths.contains(change.path);
  };
  // A force push may have taken away what was looked at, and a fix with it.
  const bisect::Id &seen = one.tip.empty() ? one.bad : one.tip;
  if (!repository.has_object(seen) || !repository.reaches(tip, seen))
    return tip;
  for (bisect::Id id = tip; !id.empty() && !repository.reaches(seen, id);) {
    bisect::Commit commit = repository.commit(id);
    if (std::ranges::any_of(names,
                            [&](const auto &name) { return contains(commit.message, name); }) ||
        std::ranges::any_of(repository.changes(commit), is_concerned))
      return id;
    id = commit.parent;
  }
  return {};
}

} // namespace culprit::service
