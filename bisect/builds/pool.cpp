// The pool of build folders: which one a build goes to, and which ones are kept.
#include "builds/build_store.hpp"

#include "builds/file_reads.hpp"
#include "builds/graph.hpp"
#include "builds/stand_ins.hpp"
#include "culprit/core/pattern.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <array>
#include <random>

namespace culprit::bisect {
namespace {

using enum BuildFolder::State;

constexpr std::string_view stamp_name = "culprit-stamp";
constexpr std::string_view inputs_name = "culprit-inputs";
constexpr std::array<std::string_view, 3> state_names{"pristine", "used", "unpacked"};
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

/// A test may add its tools to a folder one by one, and clang alone takes seconds to hash. Every
/// write to a file changes its ctime, so a digest holds for as long as that stays.
std::string remembered_digest(const fs::path &file) {
  using Version = std::tuple<ino_t, off_t, time_t, long>;
  thread_local std::map<fs::path, std::pair<Version, std::string>> known;
  struct stat status{};
  stat(file.c_str(), &status);
  Version version{status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
  // The clock of a file system is coarse, so a file that is this new may yet change unseen.
  if (status.st_ctim.tv_sec + 1 >= time(nullptr))
    return digest_of_file(file);
  auto &[seen, digest] = known[file];
  if (std::exchange(seen, version) != version)
    digest = digest_of_file(file);
  return digest;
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
  std::ranges::transform(files, std::back_inserter(digests), remembered_digest);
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
  if (lines.size() < 3 || !has(state_names, lines[1]))
    return std::nullopt;
  auto state = static_cast<State>(std::ranges::find(state_names, lines[1]) - state_names.begin());
  return BuildFolder{path, Id(lines[0]), state, Strings(lines.begin() + 3, lines.end()),
                     std::string(lines[2])};
}

void BuildFolder::save() const {
  replace_file(path / stamp_name,
               fmt::format("{}\n{}\n{}\n{}", origin, state_names.at(static_cast<size_t>(state)),
                           digest, join(built, "\n")));
}

/// The file's first line is the digest of the others, as a list that is cut short would mislead.
Strings BuildFolder::inputs() const {
  std::string text = fs::exists(path / inputs_name) ? read_file(path / inputs_name) : "";
  std::string_view rest = std::string_view(text).substr(text.find('\n') + 1);
  if (state != pristine || !text.starts_with(bisect::digest(rest)))
    return {};
  std::vector<std::string_view> lines = lines_of(rest);
  return {lines.begin(), lines.end()};
}

void BuildFolder::set_inputs(const Strings &paths) const {
  std::string lines = join(paths, "\n");
  replace_file(path / inputs_name, bisect::digest(lines) + "\n" + lines);
}

void BuildFolder::add_built(const Strings &wanted, const Strings &had) {
  // A target that the tree lacks is listed too, with a mark, so that it is not asked for again.
  for (const std::string &target : wanted)
    add_new(built, {(has(had, target) ? "" : "!") + target});
  digest = digest_of_tools(path, built);
}

void BuildFolder::discard() const {
  fs::remove(path / stamp_name); // first, so that a half-removed folder is never used
  fs::remove_all(path);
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
  std::vector<fs::path> folders = newest_first(workspace_);
  if (folders.size() <= folders_always_kept)
    return;
  // The slots share what the store leaves.
  std::uint64_t room = (settings_.keep_bytes - std::min(settings_.keep_bytes, snapshots_.bytes())) /
                       std::max(settings_.slots, 1U);
  std::uint64_t bytes = 0;
  size_t count = 0;
  for (const fs::path &folder : folders) {
    bytes += size_of(folder);
    if (++count > folders_always_kept && bytes > room && folder != working_)
      BuildFolder{folder}.discard();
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
  folder.discard();
  return false;
}

BuildFolder BuildStore::new_folder(const Id &tree) {
  trim_pool();
  // All names have one length, so that a snapshot can be unpacked into any folder. None comes again
  // soon, as someone may have kept the path that `culprit build` has printed.
  constexpr unsigned names = 1'000'000;
  for (std::random_device random;;)
    if (fs::path path = workspace_ / fmt::format("build-{}-{:06}", key_, random() % names);
        fs::create_directory(path))
      return {path, tree};
}

/// The build graph cannot be trusted here: a dependency that it lacks is what makes builds stale.
/// A build may also ask whether a file exists, so one that comes or goes always counts.
bool BuildStore::builds_alike(const Id &a, const Id &b, const Strings &inputs) const {
  if (!repository_.has_object(a))
    return false;
  Layout layout = Layout::of(repository_, b);
  return std::ranges::all_of(repository_.changes(a, b), [&](const Change &change) {
    if (std::ranges::binary_search(inputs, change.path))
      return false;
    return (is_inert(change.path, layout) && !ever_read_.contains(change.path)) ||
           (!inputs.empty() && change.before.mode == change.after.mode &&
            S_ISREG(change.after.mode));
  });
}

BuildResult BuildStore::build_in(BuildFolder &folder, const Id &tree, const Strings &targets,
                                 const std::string &label) {
  Strings inputs = folder.inputs();
  bool is_new = !fs::exists(folder.path / stamp_name);
  if (tree != folder.origin)
    folder.state = used;
  folder.set_inputs({}); // until the build has ended
  folder.save();
  last_built_[folder.path] = tree;
  progress_.status(label + ": checking out");
  check_out(tree);
  std::optional<FileReads> reads;
  if (is_new || (folder.state == pristine && !inputs.empty()))
    reads.emplace(source());
  BuildResult result = run_build(folder.path, tree, targets, label, reads ? &*reads : nullptr);
  const auto *built = std::get_if<Tools>(&result);
  verified_.insert(folder.path);
  if (reads) {
    reads->add(inputs);
    inputs = reads->so_far();
  }
  ever_read_.insert(inputs.begin(), inputs.end());
  if (built == nullptr)
    return result;
  if (reads && folder.state == pristine)
    folder.set_inputs(inputs);
  if (folder.state == pristine) {
    folder.add_built(targets, built->targets);
  } else if (tree == folder.origin && !folder.digest.empty() && !config_.has_runtimes() &&
             std::ranges::all_of(
                 built->targets,
                 [&](const std::string &target) { return has(folder.built, target); }) &&
             folder.digest == digest_of_tools(folder.path, folder.built)) {
    // Back where it began: the tools are the same to the byte, so nothing stale got into them.
    folder.state = pristine;
  }
  folder.save();
  return result;
}

/// Nothing unless all of the targets are up to date.
std::optional<Tools> BuildStore::tools_in(const BuildFolder &folder, const Strings &targets) {
  Tools built{folder.path};
  for (const std::string &target : targets)
    if (has(folder.built, target))
      built.targets.push_back(target);
    else if (!has(folder.built, "!" + target))
      return std::nullopt;
  if (!fs::exists(folder.path / "build.ninja") || !is_intact(folder))
    return std::nullopt;
  folder.save(); // marks it as used
  Strings inputs = folder.inputs();
  ever_read_.insert(inputs.begin(), inputs.end());
  return built;
}

bool BuildStore::is_at_hand(const Id &tree, const Strings &targets) {
  auto is_complete = [&](const BuildFolder &folder) {
    return folder.state != used && folder.origin == tree &&
           std::ranges::all_of(targets, [&](const std::string &target) {
             return has(folder.built, target) || has(folder.built, "!" + target);
           });
  };
  return std::ranges::any_of(pool(), is_complete) || stored(tree, targets) != nullptr;
}

BuildResult BuildStore::build_clean(const Id &tree, const Strings &targets,
                                    const std::string &label) {
  std::optional<Tools> tools;
  for (const BuildFolder &folder : pool())
    if (!tools && folder.state != used &&
        (folder.origin == tree || builds_alike(folder.origin, tree, folder.inputs())))
      tools = tools_in(folder, targets);
  if (!tools)
    tools = unpack(tree, targets, label);
  if (!tools)
    return compile_clean(tree, targets, label);
  check_out(tree);
  return *tools;
}

/// Goes on in a pristine folder of the tree, if there is one.
BuildResult BuildStore::compile_clean(const Id &tree, const Strings &targets,
                                      const std::string &label) {
  std::vector<BuildFolder> folders = pool();
  auto begun = std::ranges::find_if(folders, [&](const BuildFolder &folder) {
    return folder.state == pristine && builds_alike(folder.origin, tree) &&
           builds_alike(folder.origin, tree, folder.inputs()) && is_intact(folder);
  });
  BuildFolder folder = begun != folders.end() ? *begun : new_folder(tree);
  BuildResult result = build_in(folder, folder.origin, targets, label);
  // The new targets may have read a document or a test in which the two trees differ.
  if (folder.origin != tree && !builds_alike(folder.origin, tree)) {
    folder = new_folder(tree);
    result = build_in(folder, tree, targets, label);
  }
  check_out(tree);
  return result;
}

std::optional<fs::path> BuildStore::folder_of(const Id &origin) const {
  if (origin == working_origin_ && !working_.empty() && fs::exists(working_ / "build.ninja"))
    return working_;
  // One that has compiled something is worth more than one that is only configured.
  std::optional<BuildFolder> found;
  for (const BuildFolder &folder : pool())
    if ((!found || found->built.empty()) && folder.state != unpacked &&
        fs::exists(folder.path / "build.ninja") &&
        (folder.origin == origin ||
         builds_alike(folder.origin, origin, folder.built.empty() ? Strings() : folder.inputs())))
      found = folder;
  return found ? std::optional(found->path) : std::nullopt;
}

std::optional<fs::path> BuildStore::compiled_folder(const Id &tree, const Strings &targets,
                                                    const std::string &label) {
  std::optional<fs::path> path = folder_of(tree);
  if (std::optional<BuildFolder> folder = path ? BuildFolder::load(*path) : std::nullopt;
      folder && !folder->built.empty())
    return path;
  BuildResult result = compile_clean(tree, targets, label);
  const auto *tools = std::get_if<Tools>(&result);
  return tools != nullptr ? std::optional(tools->folder) : std::nullopt;
}

BuildResult BuildStore::build_on(const Id &origin, const Id &tree, const Strings &targets,
                                 const std::string &label) {
  std::optional<BuildFolder> folder;
  if (std::optional<fs::path> path = folder_of(origin))
    folder = BuildFolder::load(*path);
  // The tools of a folder that has moved on have no digest, and Ninja does not notice damage.
  if (folder && folder->state == used && !verified_.contains(folder->path)) {
    folder->discard();
    return build_on(origin, tree, targets, label);
  }
  if (!folder || !is_intact(*folder))
    folder = new_folder(origin);
  // A configured folder keeps the old default of an option.
  Id before = folder->state == pristine || !last_built_.contains(folder->path)
                  ? folder->origin
                  : last_built_[folder->path];
  if (changes_cmake_defaults(repository_, before, tree))
    fs::remove(folder->path / "CMakeCache.txt");
  working_ = folder->path;
  working_origin_ = origin;
  // A tree that builds like the folder's first is built as that one, to become pristine again.
  Id built = builds_alike(folder->origin, tree) ? folder->origin : tree;
  BuildResult result = build_in(*folder, built, targets, label);
  if (built != tree && !builds_alike(built, tree))
    result = build_in(*folder, tree, targets, label);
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
