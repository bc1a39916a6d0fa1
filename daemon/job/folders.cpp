#include "job/folders.hpp"

#include "culprit/core/text.hpp"

#include <sys/stat.h>

namespace culprit::job {
namespace {

/// Calls `visit` with each entry before it is entered. An entry may go at any time.
template <typename Visit> void walk(const fs::path &path, const Visit &visit) {
  struct stat facts{};
  if (lstat(path.c_str(), &facts) != 0)
    return;
  visit(path, facts);
  std::error_code error;
  if (S_ISDIR(facts.st_mode))
    for (fs::directory_iterator entry(path, error); !error && entry != fs::directory_iterator();
         entry.increment(error))
      walk(entry->path(), visit);
}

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

void remove_tree(const fs::path &folder) {
  walk(folder, [](const fs::path &path, const struct stat &facts) {
    if (S_ISDIR(facts.st_mode) && (facts.st_mode & S_IRWXU) != S_IRWXU)
      chmod(path.c_str(), S_IRWXU);
  });
  fs::remove_all(folder);
}

std::uint64_t size_of_tree(const fs::path &folder) {
  std::uint64_t bytes = 0;
  walk(folder, [&](const fs::path &, const struct stat &facts) {
    bytes += static_cast<std::uint64_t>(facts.st_blocks) * S_BLKSIZE;
  });
  return bytes;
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
