#include "git_history.hpp"

#include "builds/graph.hpp"
#include "culprit/core/pattern.hpp"

namespace culprit::bisect {

GitHistory::GitHistory(const Repository &repository, const Timeline &timeline, Clues clues,
                       Strings excluded)
    : repository_(repository), timeline_(timeline), clues_(std::move(clues)), test_(clues_.test),
      excluded_(std::move(excluded)),
      layout_(Layout::of(repository, repository.commit(timeline.commits[timeline.bad]).tree)) {
  std::optional<UnitTest> unit = UnitTest::of(test_);
  Id bad_tree = own_tree(timeline.commits[timeline.bad]);
  if (unit && unit_source_.emplace(repository, *unit).file_in(bad_tree).empty())
    unit_source_.reset();
}

const std::vector<Change> &GitHistory::changes(const Id &commit) {
  auto known = changes_.find(commit);
  if (known == changes_.end())
    known = changes_.emplace(commit, repository_.changes(repository_.commit(commit))).first;
  return known->second;
}

Merged GitHistory::tree_at(const Id &commit) {
  auto first_of_pull_request = timeline_.commits.begin() + static_cast<long>(timeline_.good) + 1;
  if (!timeline_.premerge ||
      std::find(first_of_pull_request, timeline_.commits.end(), commit) == timeline_.commits.end())
    return repository_.commit(commit).tree;
  auto known = merged_.find(commit);
  if (known == merged_.end())
    known =
        merged_.emplace(commit, repository_.merge(timeline_.commits[timeline_.good], commit)).first;
  return known->second;
}

Id GitHistory::own_tree(const Id &commit) {
  Merged tree = tree_at(commit);
  return std::holds_alternative<Id>(tree) ? std::get<Id>(tree) : repository_.commit(commit).tree;
}

bool GitHistory::has_test(const Id &tree) {
  if (UnitTest::of(test_))
    return !unit_source_ || !unit_source_->file_in(tree).empty();
  return repository_.read(tree, test_).has_value();
}

Strings GitHistory::test_files(const Id &tree) {
  static const Pattern beside(R"(%/?[Sp]/([^\s'"|<>,]+))");
  if (unit_source_ && has_test(tree))
    return {unit_source_->file_in(tree)};
  if (test_.empty() || UnitTest::of(test_))
    return {};
  const Suite *suite = suite_of(test_, layout_);
  std::string tests = suite != nullptr ? suite->tests_in(layout_) : layout_.tests;
  Strings paths{test_};
  std::string text = repository_.read(tree, test_).value_or("");
  re2::StringPiece rest(text);
  for (std::string name; RE2::FindAndConsume(&rest, beside, &name);)
    if (std::string path = (fs::path(test_).parent_path() / name).lexically_normal();
        is_under(path, tests) && !path.ends_with('/') && !has(paths, path))
      paths.push_back(path);
  return paths;
}

Strings GitHistory::xfails_in(const Id &tree) const {
  static const Pattern xfail(R"(XFAIL:\s*(.*\S))");
  Strings conditions;
  std::string text = repository_.read(tree, test_).value_or("");
  re2::StringPiece rest(text);
  for (std::string condition; RE2::FindAndConsume(&rest, xfail, &condition);)
    conditions.push_back(condition);
  return conditions;
}

bool GitHistory::has_xfails_of_bad(const Id &tree) {
  return xfails_in(tree) == xfails_in(own_tree(timeline_.commits[timeline_.bad]));
}

TestCopy GitHistory::test_at(const Id &commit) {
  if (test_.empty() || (UnitTest::of(test_) && !unit_source_))
    return {"pinned"};
  auto [known, is_new] = copies_.try_emplace(commit);
  if (!is_new)
    return known->second;
  Id tree = own_tree(commit);
  TestCopy &copy = known->second;
  for (const std::string &path : test_files(tree))
    copy.version += repository_.entry(tree, path).id;
  copy.usable = !copy.version.empty() && (!has(xfails_in(tree), "*") || has_xfails_of_bad(tree));
  return copy;
}

double GitHistory::suspicion(const Id &commit, const Failure &failure) {
  auto [known, is_new] = suspicions_.try_emplace(commit);
  if (is_new) {
    clues_.failure = failure;
    known->second = suspect(repository_, commit, clues_).score;
  }
  return known->second;
}

bool GitHistory::undoes(const Id &later, const Id &commit) {
  if (contains(repository_.commit(later).message, "reverts commit " + commit.substr(0, 7)))
    return true;
  for (const Change &change : changes(commit))
    for (const Change &other : changes(later))
      if (other.path == change.path && other.after == change.before &&
          !is_inert(other.path, layout_))
        return true;
  return false;
}

bool GitHistory::overlaps(const Id &later, const Id &commit) {
  return std::ranges::find_first_of(changes(later), changes(commit), {}, &Change::path,
                                    &Change::path) != changes(later).end();
}

std::variant<Id, GitHistory::Stuck> GitHistory::tree_of(const Probe &probe) {
  Merged tree = tree_at(probe.commit);
  if (const auto *conflict = std::get_if<Conflict>(&tree))
    return Stuck{probe.commit, conflict->path};
  Strings ours = probe.test_from.empty() ? test_files(std::get<Id>(tree)) : Strings();
  auto is_beside_the_point = [&](const Change &change) {
    auto covers = [&](const std::string &folder) { return is_under(change.path, folder); };
    return std::ranges::any_of(excluded_, covers) ||
           (is_inert(change.path, layout_) && std::ranges::none_of(ours, covers));
  };
  for (const Id &commit : probe.reverts) {
    if (probe.whole_revert) {
      tree = repository_.revert(std::get<Id>(tree), commit);
    } else {
      std::vector<Change> undone = changes(commit);
      std::erase_if(undone, is_beside_the_point);
      tree = repository_.undo(std::get<Id>(tree), undone);
    }
    if (const auto *conflict = std::get_if<Conflict>(&tree))
      return Stuck{commit, conflict->path};
  }
  std::vector<Change> pins;
  if (!probe.test_from.empty())
    for (Id from = own_tree(probe.test_from); const std::string &path : test_files(from))
      pins.push_back({.path = path, .after = repository_.entry(from, path)});
  return repository_.edit(std::get<Id>(tree), pins);
}

std::optional<Id> GitHistory::conflicting(const Probe &probe) {
  if (probe.reverts.empty())
    return std::nullopt;
  auto tree = tree_of(probe);
  const auto *stuck = std::get_if<Stuck>(&tree);
  return stuck != nullptr ? std::optional(stuck->commit) : std::nullopt;
}

Survey GitHistory::survey(const BuildGraph &graph, const std::vector<Id> &commits,
                          const Id &built_tree) {
  std::vector<std::vector<Change>> all;
  all.reserve(commits.size());
  for (const Id &commit : commits)
    all.push_back(changes(commit));
  auto exists = [&](const std::string &path) {
    return !repository_.entry(built_tree, path).id.empty();
  };
  Survey survey = graph.survey(all, exists);
  if (!unit_source_)
    return survey;
  // A unit test is compiled, but a change to it is no change to the code that it tests.
  for (size_t i = 0; i < commits.size(); ++i)
    std::erase_if(all[i], [&](const Change &change) {
      return change.path == unit_source_->file_in(own_tree(commits[i]));
    });
  survey.changes_tool = graph.survey(all, exists).changes_tool;
  return survey;
}

} // namespace culprit::bisect
