#include "job/program.hpp"

namespace culprit::job {

fs::path own_program() {
  constexpr std::string_view replaced = " (deleted)";
  std::string path = fs::read_symlink("/proc/self/exe");
  return path.ends_with(replaced) ? path.substr(0, path.size() - replaced.size()) : path;
}

fs::path fork_server_library() {
  fs::path folder = own_program().parent_path();
  if (fs::path beside = folder / CULPRIT_FORK_SERVER; fs::exists(beside))
    return beside;
  return (folder / CULPRIT_PRIVATE_LIBDIR / CULPRIT_FORK_SERVER).lexically_normal();
}

} // namespace culprit::job
