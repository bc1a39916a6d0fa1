#include "stored/snapshot.hpp"

#include <boost/describe.hpp>
#include <boost/json.hpp>

#include <cstring>

namespace json = boost::json;

namespace culprit::bisect {

BOOST_DESCRIBE_ENUM(StoredFile::Kind, folder, file, program, symlink)
BOOST_DESCRIBE_STRUCT(StoredFile, (), (path, kind, content))
BOOST_DESCRIBE_STRUCT(Snapshot, (), (tree, files, links, inputs, built, targets))

namespace {

using FileKind = StoredFile::Kind;

/// Overwrites each `from` with `to`, which has the same length.
void overwrite(std::string &data, const std::string &from, const std::string &to) {
  const char *end = data.data() + data.size();
  for (char *at = data.data();
       (at = static_cast<char *>(
            memmem(at, static_cast<size_t>(end - at), from.data(), from.size()))) != nullptr;)
    at = std::ranges::copy(to, at).out;
}

/// The two names that differ between build folders of one configuration.
class Names {
public:
  explicit Names(const fs::path &build)
      : names_{build.filename(), build.parent_path().filename()},
        blanks_{blank(names_[0], "@folder"), blank(names_[1], "@workspace")} {}

  std::string blanked(std::string data) const {
    for (size_t i = 0; i < names_.size(); ++i)
      overwrite(data, names_[i], blanks_[i]);
    return data;
  }
  std::string filled(std::string data) const {
    for (size_t i = 0; i < names_.size(); ++i)
      overwrite(data, blanks_[i], names_[i]);
    return data;
  }

private:
  static std::string blank(const std::string &name, std::string word) {
    word.resize(name.size(), '@');
    return word;
  }

  Strings names_;
  Strings blanks_;
};

/// Ninja's records are about the times of this folder's files, and Culprit's about this folder.
bool is_bookkeeping(std::string_view path) {
  return path.starts_with(".ninja_") || path.starts_with("culprit-");
}

bool is_object(std::string_view path) { return path.ends_with(".o") && contains(path, ".dir/"); }

} // namespace

Id Snapshot::digest_of_tools() const {
  std::string contents;
  for (const StoredFile &stored : files)
    if (is_object(stored.path) || is_under(stored.path, "bin") || contains(stored.path, ".so"))
      contents += stored.content;
  return digest(contents + join(links, "\n"));
}

std::string Snapshot::encode() const { return json::serialize(json::value_from(*this)); }

std::optional<Snapshot> Snapshot::decode(std::string_view text) {
  json::parse_options options;
  options.allow_invalid_utf8 = true; // a file's name is any bytes
  try {
    return json::value_to<Snapshot>(json::parse(text, {}, options));
  } catch (const std::exception &) {
    return std::nullopt;
  }
}

Snapshot take_snapshot(const fs::path &build, const LinkCommands &links, Blobs &blobs,
                       const Snapshot &like) {
  const Names names(build);
  std::map<std::string_view, Id> earlier;
  for (const StoredFile &stored : like.files)
    earlier[stored.path] = stored.content;
  Snapshot snapshot;
  for (const fs::directory_entry &entry : fs::recursive_directory_iterator(build)) {
    throw_if_interrupted();
    std::string path = entry.path().lexically_relative(build);
    if (is_bookkeeping(path) || (links.empty() && is_object(path)))
      continue;
    if (auto link = links.find(path); link != links.end())
      snapshot.links.push_back(names.blanked(link->second));
    else if (entry.is_symlink())
      snapshot.files.push_back({path, FileKind::symlink, names.blanked(fs::read_symlink(entry))});
    else if (entry.is_directory())
      snapshot.files.push_back({path, FileKind::folder});
    else if (entry.is_regular_file())
      snapshot.files.push_back({path, is_program(entry) ? FileKind::program : FileKind::file,
                                blobs.put(names.blanked(read_file(entry)), earlier[path])});
  }
  // build.ninja goes last, so that a folder which is half unpacked does not pass for configured.
  std::ranges::sort(snapshot.files, {}, [](const StoredFile &stored) {
    return std::pair(stored.path == "build.ninja", std::string_view(stored.path));
  });
  std::ranges::sort(snapshot.links);
  return snapshot;
}

bool unpack(const Snapshot &snapshot, const fs::path &build, Blobs &blobs,
            const Environment &environment) {
  const Names names(build);
  fs::file_time_type now = fs::file_time_type::clock::now();
  for (const auto &[path, kind, content] : snapshot.files) {
    throw_if_interrupted();
    if (kind == FileKind::folder) {
      fs::create_directory(build / path);
    } else if (kind == FileKind::symlink) {
      fs::create_symlink(names.filled(content), build / path);
    } else if (std::optional<std::string> data = blobs.get(content)) {
      write_file(build / path, names.filled(std::move(*data)));
      fs::last_write_time(build / path, now);
      if (kind == FileKind::program)
        fs::permissions(build / path, fs::perms::owner_exec, fs::perm_options::add);
    } else {
      return false;
    }
  }
  for (const std::string &link : snapshot.links)
    if (!run_process({{"/bin/sh", "-c", names.filled(link)}, build, environment}, {})
             .ending.succeeded())
      return false;
  for (const StoredFile &stored : snapshot.files)
    if (is_object(stored.path))
      fs::remove(build / stored.path);
  return true;
}

} // namespace culprit::bisect
