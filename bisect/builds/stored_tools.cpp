// Moving the tools of commits into the store of snapshots, and out of it. Only a clean build goes
// in.
#include "builds/build_store.hpp"

#include "builds/stand_ins.hpp"

#include <boost/describe.hpp>
#include <boost/json.hpp>
#include <fmt/core.h>

namespace json = boost::json;

namespace culprit::bisect {

// Only probe configurations with no options of a builder's are stored.
BOOST_DESCRIBE_STRUCT(BuildConfig, (),
                      (projects, back_ends, experimental_back_ends, tests, static_analyzer))

namespace {

/// A smaller program costs less to store whole than to link.
constexpr std::uintmax_t large_program = std::uintmax_t{12} << 20U;

/// `llc` and `bin/llc` are one target.
std::string plain_name(std::string_view target) {
  consume(target, "bin/");
  return std::string(target);
}

/// Those of the targets that the snapshot's tree has; nothing if one of them is not built.
std::optional<Strings> targets_had(const Snapshot &snapshot, const Strings &targets) {
  Strings had;
  for (const std::string &target : targets) {
    std::string name = plain_name(target);
    if (!contains(name, "/") && !std::ranges::binary_search(snapshot.targets, target))
      continue;
    if (!has(snapshot.built, name))
      return std::nullopt;
    had.push_back(target);
  }
  return had;
}

std::optional<BuildConfig> config_in(const fs::path &file) {
  try {
    return json::value_to<BuildConfig>(json::parse(read_file(file)));
  } catch (const std::exception &) {
    return std::nullopt;
  }
}

} // namespace

std::shared_ptr<const Snapshot> BuildStore::stored(const Id &tree, const Strings &targets) {
  std::shared_ptr<const Snapshot> snapshot = snapshots_.find(key_, tree);
  return snapshot && targets_had(*snapshot, targets) ? snapshot : nullptr;
}

std::optional<BuildConfig> BuildStore::stored_config(const BuildConfig &wanted,
                                                     const std::vector<Id> &trees) {
  std::optional<BuildConfig> best;
  size_t most = 0;
  for (const std::string &key : snapshots_.keys()) {
    std::optional<BuildConfig> config = config_in(snapshots_.description(key));
    if (!config || !config->covers(wanted))
      continue;
    use(*config);
    // The key is another if the compiler or the settings have changed since.
    auto count = static_cast<size_t>(std::ranges::count_if(
        trees, [&](const Id &tree) { return key == key_ && snapshots_.find(key, tree); }));
    if (count > most) {
      most = count;
      best = config;
    }
  }
  return best;
}

std::optional<Tools> BuildStore::unpack(const Id &tree, const Strings &targets,
                                        const std::string &label) {
  std::shared_ptr<const Snapshot> snapshot = stored(tree, targets);
  if (!snapshot)
    return std::nullopt;
  ever_read_.insert(snapshot->inputs.begin(), snapshot->inputs.end());
  Strings had = targets_had(*snapshot, targets).value_or(Strings());
  for (BuildFolder &folder : pool())
    if (folder.state == BuildFolder::State::unpacked && folder.origin == snapshot->tree &&
        has(folder.built, "=" + snapshot->digest_of_tools()) && is_intact(folder)) {
      remove_stand_ins(folder.path);
      folder.save(); // marks it as used
      return Tools{folder.path, had};
    }

  progress_.status(label + ": unpacking its stored tools");
  // A version script, for one, is in the checkout.
  if (std::ranges::any_of(snapshot->links,
                          [](const std::string &link) { return contains(link, "@/src/"); }))
    check_out(tree);
  BuildFolder folder = new_folder(snapshot->tree);
  if (!snapshots_.unpack(*snapshot, folder.path, command({}).environment)) {
    progress_.note(
        fmt::format("the stored tools of {} are damaged, so they are built again", label));
    folder.discard();
    snapshots_.remove(key_, tree);
    return std::nullopt;
  }
  folder.state = BuildFolder::State::unpacked;
  // A tree's entry is replaced when more of its tools are stored, so the stamp says which this is.
  folder.built = {"=" + snapshot->digest_of_tools()};
  folder.add_built(snapshot->built, snapshot->built);
  folder.save();
  verified_.insert(folder.path);
  return Tools{folder.path, had};
}

LinkCommands BuildStore::links_in(const fs::path &folder) {
  Strings list{"ninja", "-C", folder, "-t", "compdb", "-x"};
  Strings programs;
  for (const auto &[output, rule] : outputs_of(folder))
    if (std::error_code absent; contains(rule, "_EXECUTABLE_LINKER") &&
                                fs::file_size(folder / output, absent) > large_program && !absent) {
      programs.push_back(output);
      list.push_back(rule);
    }
  LinkCommands links;
  json::value listed = programs.empty() ? json::array() : json::parse(run_process({list}, {}).out);
  for (const json::value &edge : listed.as_array())
    if (auto output = json::value_to<std::string>(edge.at("output")); has(programs, output))
      links[output] = edge.at("command").as_string();
  return links;
}

/// Looks for an entry whose build has read no file that this commit has otherwise.
bool BuildStore::share_entry(const Commit &commit, const Strings &targets) {
  const std::vector<Id> earlier{commit.parent.empty() ? Id()
                                                      : repository_.commit(commit.parent).tree,
                                snapshots_.latest(key_)};
  auto twin = std::ranges::find_if(earlier, [&](const Id &tree) {
    std::shared_ptr<const Snapshot> snapshot = tree.empty() ? nullptr : stored(tree, targets);
    return snapshot && builds_alike(snapshot->tree, commit.tree, snapshot->inputs) &&
           snapshots_.is_sound(*snapshot);
  });
  if (twin != earlier.end())
    snapshots_.share(key_, commit.time, commit.tree, *twin);
  return twin != earlier.end();
}

std::optional<BuildFailed> BuildStore::store(const Commit &commit, const Strings &targets,
                                             AfterStoring after) {
  replace_file(snapshots_.description(key_), json::serialize(json::value_from(config_)));
  std::shared_ptr<const Snapshot> known = snapshots_.find(key_, commit.tree);
  if (known && targets_had(*known, targets) && snapshots_.is_sound(*known))
    return std::nullopt;
  Strings all = targets;
  if (known)
    add_new(all, known->built);
  if (share_entry(commit, all))
    return std::nullopt;

  // In a kept folder tests may have left their files, or changed the build's.
  BuildFolder folder = new_folder(commit.tree);
  BuildResult result = build_in(folder, commit.tree, all, short_id(commit.id));
  if (auto *failed = std::get_if<BuildFailed>(&result))
    return std::move(*failed);
  progress_.status(short_id(commit.id) + ": storing");
  Snapshot facts{.tree = commit.tree, .inputs = folder.inputs()};
  std::ranges::transform(std::get<Tools>(result).targets, std::back_inserter(facts.built),
                         plain_name);
  for (const auto &[output, rule] : outputs_of(folder.path))
    if (!contains(plain_name(output), "/"))
      facts.targets.push_back(output);
  snapshots_.add(key_, commit.time, facts, folder.path, links_in(folder.path));
  if (after == AfterStoring::discard)
    folder.discard();
  snapshots_.trim(settings_.keep_bytes);
  return std::nullopt;
}

} // namespace culprit::bisect
