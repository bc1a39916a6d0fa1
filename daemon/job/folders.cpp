#include "job/folders.hpp"

#include "culprit/core/error.hpp"
#include "culprit/core/process.hpp"

namespace culprit::job {
namespace {

void add_object_folder(std::vector<fs::path> &folders, const fs::path &objects) {
  if (!fs::is_directory(objects) || has(folders, objects))
    return;
  folders.push_back(objects);
  if (!fs::exists(objects / "info/alternates"))
    return;
  std::string list = read_file(objects / "info/alternates");
  for (std::string_view line : lines_of(list))
    if (!line.empty() && !line.starts_with('#'))
      add_object_folder(folders, (objects / line).lexically_normal());
}

} // namespace

// remove_tree and size_of_tree run coreutils, which can handle trees nested deeper than the longest
// valid path.

void remove_tree(const fs::path &folder) {
  if (std::error_code ignored; fs::remove(folder, ignored) || !fs::exists(folder))
    return;
  run_process({{"chmod", "-R", "u+rwX", "--", folder}}, {});
  if (ProcessResult result = run_process({{"rm", "-rf", "--", folder}}, {});
      !result.ending.succeeded())
    throw Error("cannot remove {}: {}", folder.string(), result.err.substr(0, 500));
}

std::optional<std::uint64_t> size_of_tree(const fs::path &folder) {
  // Ignore du's exit status: it reports files that vanish while it runs, but still counts the rest.
  ProcessResult result = run_process(
      {.argv = {"du", "-s", "--block-size=1", "--", folder}, .environment = {{"LC_ALL", "C"}}}, {});
  if (result.out.empty() || contains(result.err, "Permission denied"))
    return std::nullopt;
  return std::stoull(result.out);
}

void borrow_objects(const fs::path &folder, const fs::path &git_folder) {
  fs::create_directories(folder / "refs");
  replace_file(folder / "objects/info/alternates", (git_folder / "objects").string() + "\n");
  replace_file(folder / "config", "[core]\n\trepositoryformatversion = 0\n\tbare = true\n");
  replace_file(folder / "HEAD", "ref: refs/heads/tip\n");
}

std::vector<fs::path> object_folders(const fs::path &git_folder) {
  std::vector<fs::path> folders;
  add_object_folder(folders, git_folder / "objects");
  return folders;
}

} // namespace culprit::job
