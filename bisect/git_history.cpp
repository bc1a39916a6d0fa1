#include "git_history.hpp"

#include "builds/graph.hpp"
#include "test_files.hpp"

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
  if (!unit)
    file_ = test_.empty() ? source_of_output(repository, bad_tree, clues_.output) : test_;
  for (size_t i = 0; i < timeline.commits.size(); ++i)
    positions_[timeline.commits[i]] = i;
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

const std::string &GitHistory::path_at(const Id &commit) {
  if (file_.empty())
    return test_;
  if (!followed_) {
    std::vector<Id> trees;
    trees.reserve(timeline_.commits.size());
    for (const Id &id : timeline_.commits)
      trees.push_back(own_tree(id));
    followed_.emplace(repository_, std::move(trees), timeline_.bad, file_);
  }
  return followed_->path_at(positions_.at(commit));
}

std::string GitHistory::path_in(const Probe &probe, const Id &tree) {
  std::string path = path_at(probe.test_from.empty() ? probe.commit : probe.test_from);
  return followed_ && probe.test_from.empty() && !probe.reverts.empty()
             ? followed_->path_in(tree, positions_.at(probe.commit))
             : path;
}

std::string GitHistory::source_in(const Probe &probe, const Id &tree) {
  std::string path = path_in(probe, tree);
  return !path.empty() && has_test(tree, path) ? path : "";
}

bool GitHistory::has_test(const Id &tree, const std::string &path) {
  if (UnitTest::of(path))
    return !unit_source_ || !unit_source_->file_in(tree).empty();
  return repository_.read(tree, path).has_value();
}

Strings GitHistory::test_files(const Id &tree, const std::string &path) {
  if (unit_source_ && has_test(tree, path))
    return {unit_source_->file_in(tree)};
  return test_.empty() || UnitTest::of(test_) ? Strings() : files_of_test(repository_, tree, path);
}

Strings GitHistory::pinned_files(const Id &commit) {
  Strings paths = test_files(own_tree(commit), path_at(commit));
  // A suite's configuration goes with its tree's CMake files, and seldom loads in an older build.
  // So it is pinned only to examine the commit that changed it.
  if (!paths.empty() && !unit_source_)
    for (const std::string &path : suite_configuration_of(path_at(commit), layout_))
      if (std::ranges::count(changes(commit), path, &Change::path) > 0)
        paths.push_back(path);
  return paths;
}

bool GitHistory::has_xfails_of_bad(const Id &tree, const std::string &path) {
  Id bad = own_tree(timeline_.commits[timeline_.bad]);
  return xfails_of(repository_.read(tree, path).value_or("")) ==
         xfails_of(repository_.read(bad, test_).value_or(""));
}

TestCopy GitHistory::test_at(const Id &commit) {
  if (test_.empty() || (UnitTest::of(test_) && !unit_source_))
    return {"pinned"};
  auto [known, is_new] = copies_.try_emplace(commit, TestCopy{.usable = false});
  Id tree = own_tree(commit);
  const std::string &path = path_at(commit);
  if (!is_new || !has_test(tree, path))
    return known->second;
  TestCopy &copy = known->second;
  Strings paths = test_files(tree, path);
  if (!unit_source_)
    add_new(paths, suite_configuration_of(path, layout_));
  for (const std::string &file : paths)
    copy.version += repository_.entry(tree, file).id;
  copy.usable = unit_source_ || !has(xfails_of(repository_.read(tree, path).value_or("")), "*") ||
                has_xfails_of_bad(tree, path);
  return copy;
}

Strings GitHistory::tests_changed_by(const Id &commit) {
  Strings tests;
  Commit made = repository_.commit(commit);
  for (const Change &change : changes(commit)) {
    if (suite_of(change.path, layout_) == nullptr || change.path == path_at(commit) ||
        std::ranges::any_of(excluded_, [&](const auto &out) { return is_under(change.path, out); }))
      continue;
    Id tree = change.after.id.empty() ? repository_.commit(made.parent).tree : made.tree;
    if (is_test_file(change.path, repository_.read(tree, change.path).value_or(""), layout_))
      tests.push_back(change.path);
  }
  return tests;
}

Strings GitHistory::neighbours_at(const Id &commit) {
  constexpr size_t most = 400;
  if (test_.empty() || UnitTest::of(test_))
    return {};
  Id tree = own_tree(commit);
  fs::path test = path_at(commit);
  Strings names = repository_.list(tree, test.parent_path());
  auto own =
      static_cast<size_t>(std::ranges::find(names, test.filename().string()) - names.begin());
  Strings tests;
  for (size_t distance = 1; distance <= names.size() && tests.size() < most; ++distance)
    for (size_t index : {own + distance, own - distance}) // which wraps around to no valid index
      if (index < names.size())
        if (std::string path = test.parent_path() / names[index];
            is_test_file(path, repository_.read(tree, path).value_or(""), layout_))
          tests.push_back(path);
  return tests;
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
  auto is_same_file = [&](const Change &one, const Change &other) {
    return one.path == other.path ||
           (!file_.empty() && one.path == path_at(later) && other.path == path_at(commit));
  };
  return std::ranges::find_first_of(changes(later), changes(commit), is_same_file) !=
         changes(later).end();
}

std::variant<Id, GitHistory::Stuck> GitHistory::tree_of(const Probe &probe) {
  auto known = trees_.find(probe);
  return known != trees_.end() ? known->second : trees_[probe] = make_tree(probe);
}

std::variant<Id, GitHistory::Stuck> GitHistory::make_tree(const Probe &probe) {
  Merged tree = tree_at(probe.commit);
  if (const auto *conflict = std::get_if<Conflict>(&tree))
    return Stuck{probe.commit, conflict->path};
  Strings ours =
      probe.test_from.empty() ? test_files(std::get<Id>(tree), path_at(probe.commit)) : Strings();
  if (!ours.empty() && !unit_source_)
    add_new(ours, suite_configuration_of(ours.front(), layout_));
  // A commit may have changed the test under an earlier name.
  for (const Id &commit : ours.empty() || unit_source_ ? Strings() : probe.reverts)
    add_new(ours, {path_at(commit)});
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
  for (const Id &commit : probe.applies) {
    std::vector<Change> made = changes(commit);
    std::erase_if(made, is_beside_the_point);
    tree = repository_.apply(std::get<Id>(tree), made);
    if (const auto *conflict = std::get_if<Conflict>(&tree))
      return Stuck{commit, conflict->path};
  }
  std::vector<Change> pins;
  if (!probe.test_from.empty())
    for (Id from = own_tree(probe.test_from);
         const std::string &path : pinned_files(probe.test_from))
      pins.push_back({.path = path, .after = repository_.entry(from, path)});
  return repository_.edit(std::get<Id>(tree), pins);
}

bool GitHistory::is_intact_at(const Id &later, const Id &commit) {
  auto again = tree_of({.commit = later, .applies = {commit}});
  return std::holds_alternative<Id>(again) && std::get<Id>(again) == own_tree(later);
}

std::optional<Id> GitHistory::conflicting(const Probe &probe) {
  if (probe.reverts.empty() && probe.applies.empty())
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
