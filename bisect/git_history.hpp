// The history of a real repository, and the trees that probes stand for.
#pragma once

#include "builds/graph.hpp"
#include "culprit/bisect/lab.hpp"
#include "culprit/bisect/ranking.hpp"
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

  const Layout &layout() const { return layout_; }
  const std::vector<Change> &changes(const Id &commit);

  struct Stuck {
    Id commit;
    std::string path;
  };
  std::variant<Id, Stuck> tree_of(const Probe &probe);
  /// The first of the probe's reverts that does not apply.
  std::optional<Id> conflicting(const Probe &probe);
  /// What the graph of `built_tree` says about these commits.
  Survey survey(const BuildGraph &graph, const std::vector<Id> &commits, const Id &built_tree);
  /// The tree of a commit of the timeline, which for a pull request's is merged onto the base.
  Merged tree_at(const Id &commit);
  /// The same, or the commit's own tree where the merge has a conflict.
  Id own_tree(const Id &commit);
  /// Whether the test has the same XFAIL lines in `tree` as at bad, so that they are not new.
  bool has_xfails_of_bad(const Id &tree);
  bool has_test(const Id &tree);
  /// The test and the files beside it that it names, or the source file of a unit test.
  Strings test_files(const Id &tree);

private:
  Strings xfails_in(const Id &tree) const;

  const Repository &repository_;
  const Timeline &timeline_;
  Clues clues_;
  std::string test_;
  Strings excluded_;
  Layout layout_;
  /// For a unit test, unless a macro hides its name. Such a test is taken to be in every tree.
  std::optional<UnitTestSource> unit_source_;
  std::map<Id, std::vector<Change>> changes_;
  std::map<Id, Merged> merged_;
  std::map<Id, TestCopy> copies_;
  std::map<Id, double> suspicions_;
};

} // namespace culprit::bisect
