// The pull requests that a forge lists for a commit are only candidates: they include open ones,
// those of forks and those that merely contain the commit. The right one is found from its
// `merge_commit_sha` and that commit's ancestors.
#include "merges.hpp"

namespace culprit::publish {
namespace {

constexpr size_t max_examined = 10;

Json commit_at(Api &api, const std::string &hash) {
  std::string name = net::url_encoded(hash);
  // The query parameters keep the forge from listing all of the commit's files, which are not
  // needed.
  std::string path = api.is_github()
                         ? "/commits/" + name + "?per_page=1"
                         : "/git/commits/" + name + "?files=false&stat=false&verification=false";
  return api.send({.path = api.in_repository(path), .absent = {404, 422}});
}

/// A rebase gives a commit a new hash, and keeps its message, its author and its date.
bool is_same_change(const Json &a, const Json &b) {
  return trim(text_at(a, "/commit/message")) == trim(text_at(b, "/commit/message")) &&
         text_at(a, "/commit/author/email") == text_at(b, "/commit/author/email") &&
         time_at(a, "/commit/author/date") == time_at(b, "/commit/author/date");
}

/// Whether `commit` was merged as part of the pull request: through its merge commit, or as an
/// ancestor of its last rebased commit.
bool came_with(Api &api, const Json &pull, const std::string &commit) {
  std::string path = fmt::format("/pulls/{}/commits?{}", number_at(pull, "/number"),
                                 api.is_github() ? "per_page=100" : "files=false&limit=50");
  std::vector<Json> own = api.list({.path = api.in_repository(path)});
  Json current = commit_at(api, text_at(pull, "/merge_commit_sha"));
  if (std::string side = text_at(current, "/parents/1/sha"); !side.empty()) {
    if (std::ranges::any_of(own, [&](const Json &one) { return text_at(one, "/sha") == commit; }))
      return true;
    current = commit_at(api, side);
  }
  // Walk back through the rebased commits. After a squash merge the loop ends at once, because the
  // ancestors are not the pull request's commits.
  while (!current.is_null()) {
    auto same =
        std::ranges::find_if(own, [&](const Json &one) { return is_same_change(one, current); });
    if (same == own.end())
      return false;
    if (text_at(current, "/sha") == commit)
      return true;
    own.erase(same);
    std::string parent = text_at(current, "/parents/0/sha");
    current = own.empty() || parent.empty() ? Json() : commit_at(api, parent);
  }
  return false;
}

std::vector<Json> suggested_by_github(Api &api, const std::string &commit) {
  std::string path = "/commits/" + net::url_encoded(commit) + "/pulls?per_page=100";
  return api.list({.path = api.in_repository(path), .absent = {422}});
}

std::vector<Json> suggested_by_gitea(Api &api, const std::string &commit) {
  std::string path = "/commits/" + net::url_encoded(commit) + "/pull";
  if (Json pull = api.send({.path = api.in_repository(path), .absent = {404}}); !pull.is_null())
    return std::vector<Json>(1, pull);
  // Gitea maps only the last commit of a merge to its pull request. For any other commit, try the
  // recent pull requests that were merged after it was made.
  Json recent = api.get(api.in_repository("/pulls?state=closed&sort=recentupdate&limit=50"));
  Json details = commit_at(api, commit);
  std::vector<Json> pulls;
  if (recent.is_array() && !details.is_null())
    for (const Json &pull : recent.get_array())
      if (time_at(pull, "/merged_at") >= time_at(details, "/commit/committer/date"))
        pulls.push_back(pull);
  return pulls;
}

} // namespace

Json merged_pull_request(Api &api, const std::string &commit) {
  std::vector<Json> pulls =
      api.is_github() ? suggested_by_github(api, commit) : suggested_by_gitea(api, commit);
  // An open pull request has a `merge_commit_sha` too: that of a trial merge.
  std::erase_if(pulls, [&](const Json &pull) {
    return text_at(pull, "/merged_at").empty() || text_at(pull, "/merge_commit_sha").empty() ||
           lower(text_at(pull, "/base/repo/full_name")) != lower(api.settings().repository);
  });
  std::ranges::stable_sort(pulls, {}, [](const Json &pull) { return time_at(pull, "/merged_at"); });
  for (const Json &pull : pulls)
    if (text_at(pull, "/merge_commit_sha") == commit)
      return pull;
  for (size_t i = 0; i < std::min(pulls.size(), max_examined); ++i)
    if (came_with(api, pulls[i], commit))
      return pulls[i];
  return nullptr;
}

} // namespace culprit::publish
