#include "followed_file.hpp"

namespace culprit::bisect {

FollowedFile::FollowedFile(const Repository &repository, std::vector<Id> trees, size_t known,
                           const std::string &path)
    : repository_(repository), trees_(std::move(trees)), paths_(trees_.size(), path) {
  for (size_t commit = known; commit > 0; --commit)
    follow(commit, commit - 1);
  for (size_t commit = known; commit + 1 < trees_.size(); ++commit)
    follow(commit, commit + 1);
}

void FollowedFile::follow(size_t from, size_t to) {
  const std::string &path = paths_[to] = paths_[from];
  if (!repository_.entry(trees_[to], path).id.empty() ||
      repository_.entry(trees_[from], path).id.empty())
    return;
  for (const auto &[here, there] : repository_.renames(trees_[from], trees_[to]))
    if (here == paths_[from])
      paths_[to] = there;
}

const std::string &FollowedFile::path_in(const Id &tree, size_t commit) const {
  for (size_t earlier = commit + 1; earlier-- > 0;) {
    const std::string &path = paths_[earlier];
    // An old name that the commit's own tree has is another file's by now.
    if ((earlier == commit || path != paths_[earlier + 1]) &&
        !repository_.entry(tree, path).id.empty() &&
        (earlier == commit || repository_.entry(trees_[commit], path).id.empty()))
      return path;
  }
  return paths_[commit];
}

} // namespace culprit::bisect
