// The history of a real repository, and the trees that probes stand for.
#pragma once

#include "builds/graph.hpp"
#include "culprit/bisect/lab.hpp"
#include "culprit/bisect/ranking.hpp"
#include "followed_file.hpp"
#include "unit_test_source.hpp"

#include <map>

namespace culprit::bisect {

class GitHistory : public History {
public:
  /// The test of `clues` is a lit test that runs as each commit has it, or else empty.
  GitHistory(const Repository &repository, const Timeline &timeline, Clues clues, Strings excluded);

  TestCopy test_at(const Id &commit) override;
  double suspicion(const Id &commit, const Failure &failure) override;
  bool undoes(const Id &later, const Id &commit) override;
  bool overlaps(const Id &later, const Id &commit) override;
  bool is_intact_at(const Id &later, const Id &commit) override;
  Strings tests_changed_by(const Id &commit) override;
  Strings neighbours_at(const Id &commit) override;

  const Layout &layout() const { return layout_; }
  const std::vector<Change> &changes(const Id &commit);

  struct Stuck {
    Id commit;
    std::string path;
  };
  std::variant<Id, Stuck> tree_of(const Probe &probe);
  /// The first of the probe's reverts or `applies` that has a conflict.
  std::optional<Id> conflicting(const Probe &probe);
  /// What the graph of `built_tree` says about these commits.
  Survey survey(const BuildGraph &graph, const std::vector<Id> &commits, const Id &built_tree);
  /// The tree of a commit of the timeline, which for a pull request's is merged onto the base.
  Merged tree_at(const Id &commit);
  /// The same, or the commit's own tree where the merge has a conflict.
  Id own_tree(const Id &commit);

  /// The path of the test, or of the source that does not compile, in a probe's tree.
  std::string path_in(const Probe &probe, const Id &tree);
  /// The same for the source, but empty if the tree lacks it.
  std::string source_in(const Probe &probe, const Id &tree);
  /// Whether the test at `path` has the same XFAIL lines as at bad, so that they are not new.
  bool has_xfails_of_bad(const Id &tree, const std::string &path);
  bool has_test(const Id &tree, const std::string &path);
  /// The files that a probe takes from a commit to pin its copy of the test.
  Strings pinned_files(const Id &commit);

private:
  std::variant<Id, Stuck> make_tree(const Probe &probe);
  const std::string &path_at(const Id &commit);
  /// The source file of a unit test, or all that makes up a lit test.
  Strings test_files(const Id &tree, const std::string &path);

  const Repository &repository_;
  const Timeline &timeline_;
  Clues clues_;
  std::string test_;
  Strings excluded_;
  Layout layout_;
  std::map<Id, size_t> positions_;
  /// The lit test, or the source that does not compile. It is followed when first asked for.
  std::string file_;
  std::optional<FollowedFile> followed_;
  /// For a unit test, unless a macro hides its name. Such a test is taken to be in every tree.
  std::optional<UnitTestSource> unit_source_;
  std::map<Id, std::vector<Change>> changes_;
  std::map<Id, Merged> merged_;
  std::map<Id, TestCopy> copies_;
  std::map<Id, double> suspicions_;
  std::map<Probe, std::variant<Id, Stuck>> trees_;
};

} // namespace culprit::bisect
