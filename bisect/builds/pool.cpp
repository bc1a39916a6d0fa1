// The pool of build folders: which one a build goes to, and which ones are kept.
#include "builds/build_store.hpp"

#include "builds/graph.hpp"
#include "builds/stand_ins.hpp"
#include "culprit/core/pattern.hpp"

#include <fmt/core.h>

namespace culprit::bisect {
namespace {

constexpr std::string_view stamp_name = "culprit-stamp";
/// Bad, the culprit, its parent, the tip and the reverts are needed together, whatever their size.
constexpr size_t folders_always_kept = 8;

std::uint64_t size_of(const fs::path &folder) {
  std::uint64_t bytes = 0;
  std::error_code error;
  for (const fs::directory_entry &entry : fs::recursive_directory_iterator(folder, error))
    if (entry.is_regular_file(error))
      bytes += entry.file_size(error);
  return bytes;
}

/// Of the programs among the targets, and of every shared library that they might load.
std::string digest_of_tools(const fs::path &folder, const Strings &targets) {
  std::set<std::string> names;
  for (const std::string &target : targets)
    names.insert(fs::path(target).filename());
  std::set<fs::path> files;
  for (const fs::directory_entry &entry : fs::recursive_directory_iterator(folder)) {
    std::string name = entry.path().filename();
    // What tests write is no part of the build.
    if ((names.contains(name) || name.ends_with(".so") || contains(name, ".so.")) &&
        entry.is_regular_file() &&
        !contains(entry.path().lexically_relative(folder).native(), "/Output/"))
      files.insert(fs::canonical(entry.path()));
  }
  Strings digests;
  std::ranges::transform(files, std::back_inserter(digests), digest_of_file);
  std::ranges::sort(digests);
  return digests.empty() ? "" : digest(join(digests, ""));
}

bool changes_cmake_defaults(const Repository &repository, const Id &from, const Id &to) {
  static const Pattern cmake_file(R"((?:CMakeLists\.txt|\.cmake)$)");
  static const Pattern cached(R"((?i:option\s*\()|\bCACHE\b)");
  return std::ranges::any_of(repository.changes(from, to), [&](const Change &change) {
    return matches(change.path, cmake_file) &&
           (matches(repository.read(from, change.path).value_or(""), cached) ||
            matches(repository.read(to, change.path).value_or(""), cached));
  });
}

void discard(const fs::path &folder) {
  fs::remove(folder / stamp_name); // first, so that a half-removed folder is never used
  fs::remove_all(folder);
}

std::vector<fs::path> newest_first(const fs::path &pool) {
  std::vector<std::pair<fs::file_time_type, fs::path>> dated;
  std::error_code ignored; // a folder without a stamp counts as the oldest
  for (const fs::directory_entry &entry : fs::directory_iterator(pool, ignored))
    if (entry.path().filename().string().starts_with("build-"))
      dated.emplace_back(fs::last_write_time(entry.path() / stamp_name, ignored), entry.path());
  std::ranges::sort(dated, std::greater());
  std::vector<fs::path> folders;
  folders.reserve(dated.size());
  for (auto &[time, path] : dated)
    folders.push_back(std::move(path));
  return folders;
}

} // namespace

std::optional<BuildFolder> BuildFolder::load(const fs::path &path) {
  if (!fs::exists(path / stamp_name))
    return std::nullopt;
  std::string text = read_file(path / stamp_name);
  std::vector<std::string_view> lines = lines_of(text);
  if (lines.size() < 3)
    return std::nullopt;
  return BuildFolder{path, Id(lines[0]), lines[1] == "pristine",
                     Strings(lines.begin() + 3, lines.end()), std::string(lines[2])};
}

void BuildFolder::save() const {
  replace_file(path / stamp_name,
               fmt::format("{}\n{}\n{}\n{}", origin, pristine ? "pristine" : "used", digest,
                           join(built, "\n")));
}

std::vector<BuildFolder> BuildStore::pool() const {
  std::vector<BuildFolder> folders;
  for (const fs::path &path : newest_first(workspace_))
    if (contains(path.filename().string(), key_))
      if (std::optional<BuildFolder> folder = BuildFolder::load(path))
        folders.push_back(*folder);
  return folders;
}

void BuildStore::trim_pool() {
  std::uint64_t bytes = 0;
  size_t count = 0;
  for (const fs::path &folder : newest_first(workspace_)) {
    bytes += size_of(folder);
    if (++count > folders_always_kept && bytes > settings_.keep_bytes && folder != working_)
      discard(folder);
  }
}

/// Discards a kept folder whose tools are not as they were built.
bool BuildStore::is_intact(const BuildFolder &folder) {
  if (verified_.contains(folder.path) || folder.built.empty())
    return true;
  remove_stand_ins(folder.path);
  if (fs::exists(folder.path / "build.ninja") &&
      folder.digest == digest_of_tools(folder.path, folder.built)) {
    verified_.insert(folder.path);
    return true;
  }
  progress_.note("a kept build is damaged, so it is made again");
  discard(folder.path);
  return false;
}

BuildFolder BuildStore::new_folder(const Id &tree) {
  trim_pool();
  for (unsigned number = 0;; ++number)
    if (fs::path path = workspace_ / fmt::format("build-{}-{}", key_, number);
        fs::create_directory(path))
      return {path, tree};
}

/// The build graph cannot be trusted here: a dependency that it lacks is what makes builds stale.
bool BuildStore::builds_alike(const Id &a, const Id &b) const {
  if (!repository_.has_object(a))
    return false;
  Layout layout = Layout::of(repository_, b);
  return std::ranges::all_of(repository_.changes(a, b),
                             [&](const Change &change) { return is_inert(change.path, layout); });
}

BuildResult BuildStore::build_in(BuildFolder &folder, const Id &tree, const Strings &targets,
                                 const std::string &label) {
  folder.pristine = folder.pristine && tree == folder.origin;
  folder.save();
  last_built_[folder.path] = tree;
  BuildResult result = run_build(folder.path, tree, targets, label);
  const auto *built = std::get_if<Tools>(&result);
  verified_.insert(folder.path);
  if (built == nullptr)
    return result;
  if (folder.pristine) {
    // A target that the tree lacks is listed too, with a mark, so that it is not asked for again.
    for (const std::string &target : targets)
      if (std::string entry = (has(built->targets, target) ? "" : "!") + target;
          !has(folder.built, entry))
        folder.built.push_back(entry);
    folder.digest = digest_of_tools(folder.path, folder.built);
  } else if (tree == folder.origin && !folder.digest.empty() && !config_.has_runtimes() &&
             std::ranges::all_of(built->targets, [&](const std::string &target) {
               return has(folder.built, target);
             })) {
    // Back where it began: if the tools are the same to the byte, nothing stale got into them.
    folder.pristine = folder.digest == digest_of_tools(folder.path, folder.built);
  }
  folder.save();
  return result;
}

BuildResult BuildStore::build_clean(const Id &tree, const Strings &targets,
                                    const std::string &label) {
  std::optional<BuildFolder> unfinished;
  for (BuildFolder &folder : pool()) {
    if (!folder.pristine || (folder.origin != tree && !builds_alike(folder.origin, tree)) ||
        !is_intact(folder))
      continue;
    Tools built{folder.path};
    bool complete = true;
    for (const std::string &target : targets)
      if (has(folder.built, target))
        built.targets.push_back(target);
      else
        complete = complete && has(folder.built, "!" + target);
    if (complete) {
      folder.save(); // marks it as used
      check_out(tree);
      return built;
    }
    if (!unfinished)
      unfinished = folder;
  }
  BuildFolder folder = unfinished ? *unfinished : new_folder(tree);
  BuildResult result = build_in(folder, folder.origin, targets, label);
  check_out(tree);
  return result;
}

std::optional<fs::path> BuildStore::folder_of(const Id &origin) const {
  std::optional<fs::path> found;
  for (const BuildFolder &folder : pool())
    if (fs::exists(folder.path / "build.ninja") &&
        (folder.origin == origin || builds_alike(folder.origin, origin)))
      if (!found || folder.path == working_)
        found = folder.path;
  return found;
}

BuildResult BuildStore::build_on(const Id &origin, const Id &tree, const Strings &targets,
                                 const std::string &label) {
  std::optional<BuildFolder> folder;
  if (std::optional<fs::path> path = folder_of(origin))
    folder = BuildFolder::load(*path);
  // The tools of a folder that has moved on have no digest, and Ninja does not notice damage.
  if (folder && !folder->pristine && !verified_.contains(folder->path)) {
    discard(folder->path);
    return build_on(origin, tree, targets, label);
  }
  if (!folder || !is_intact(*folder))
    folder = new_folder(origin);
  // A configured folder keeps the old default of an option.
  Id before = folder->pristine || !last_built_.contains(folder->path) ? folder->origin
                                                                      : last_built_[folder->path];
  if (changes_cmake_defaults(repository_, before, tree))
    fs::remove(folder->path / "CMakeCache.txt");
  working_ = folder->path;
  // A tree that builds like the folder's first is built as that one, to become pristine again.
  BuildResult result =
      build_in(*folder, builds_alike(folder->origin, tree) ? folder->origin : tree, targets, label);
  check_out(tree);
  return result;
}

BuildResult BuildStore::build_step(const Id &before, const Id &tree, const Strings &targets,
                                   const std::string &label) {
  BuildFolder folder = new_folder(before);
  BuildResult first = build_in(folder, before, targets, label);
  if (const auto *failed = std::get_if<BuildFailed>(&first))
    return BuildFailed{
        failed->log, {}, failed->log_file}; // with no outputs, as they are not those of `tree`
  return build_in(folder, tree, targets, label);
}

} // namespace culprit::bisect
