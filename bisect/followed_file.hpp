// A test or a source file keeps its identity when it is renamed.
#pragma once

#include "culprit/bisect/repository.hpp"

namespace culprit::bisect {

class FollowedFile {
public:
  /// `trees` are those of a line of commits, and the file is at `path` in the one at `known`.
  FollowedFile(const Repository &repository, std::vector<Id> trees, size_t known,
               const std::string &path);

  /// Its path in one of those trees. Where it is absent, this is the nearest path that it had.
  const std::string &path_at(size_t commit) const { return paths_[commit]; }
  /// Its path in a tree that reverts have made of that one, as they may have undone a rename.
  const std::string &path_in(const Id &tree, size_t commit) const;

private:
  void follow(size_t from, size_t to);

  const Repository &repository_;
  std::vector<Id> trees_;
  Strings paths_;
};

} // namespace culprit::bisect
