#include "service/revert_branch.hpp"

#include "culprit/core/error.hpp"

namespace culprit::service {

bisect::Id commit_revert(const fs::path &git_folder, const bisect::Id &tip,
                         const std::vector<triage::RevertStep> &steps, const std::string &email) {
  TempDir scratch;
  auto git = [&](const Strings &arguments, std::string_view input) {
    write_file(scratch / "input", input);
    Command command{.argv = {"git", "--git-dir", git_folder, "-c", "user.name=Culprit", "-c",
                             "user.email=" + email},
                    .cwd = scratch.path(),
                    .environment = {{"GIT_INDEX_FILE", scratch / "index"}},
                    .input = scratch / "input"};
    command.argv.insert(command.argv.end(), arguments.begin(), arguments.end());
    ProcessResult result = run_process(command, {});
    if (!result.ending.succeeded())
      throw Error("cannot commit the revert: git {} {}: {}", arguments.front(),
                  result.ending.describe(), trim(last_lines(result.err, 3)));
    return std::string(trim(result.out));
  };
  git({"read-tree", tip}, "");
  bisect::Id head = tip;
  for (const triage::RevertStep &step : steps) {
    git({"apply", "--cached", "--whitespace=nowarn"}, step.diff);
    head = git({"commit-tree", "--no-gpg-sign", "-p", head, git({"write-tree"}, "")},
               valid_utf8(step.subject + "\n\n" + step.body));
  }
  return head;
}

} // namespace culprit::service
