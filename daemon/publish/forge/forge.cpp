// GitHub and Gitea have the same paths and fields for pull requests and their comments.
#include "forge.hpp"

#include "merges.hpp"

#include "culprit/core/pattern.hpp"

#include <fmt/chrono.h>

namespace culprit::publish {
namespace {

std::optional<PullRequest> pull_request_in(const Json &json) {
  if (json.is_null())
    return std::nullopt;
  PullRequest pull{
      .number = static_cast<long>(number_at(json, "/number")),
      .open = text_at(json, "/state") == "open",
      .head = text_at(json, "/head/sha"),
      .url = text_at(json, "/html_url"),
      .base = text_at(json, "/base/ref"),
      // Gitea puts a ref of its own in place of a branch that has been deleted.
      .branch = text_at(json, text_at(json, "/head/ref").starts_with("refs/") ? "/head/label"
                                                                              : "/head/ref"),
      .merge_commit = text_at(json, "/merged_at").empty() ? "" : text_at(json, "/merge_commit_sha"),
      .author = text_at(json, "/user/login"),
      .title = text_at(json, "/title"),
      .body = text_at(json, "/body")};
  if (pull.number <= 0)
    throw Error("the forge sent a pull request with no number; check forge.api_url");
  return pull;
}

PostedComment comment_in(const Json &json) {
  PostedComment comment{number_at(json, "/id"), text_at(json, "/body"), text_at(json, "/html_url")};
  if (comment.id <= 0)
    throw Error("the forge sent a comment with no id; check forge.api_url");
  return comment;
}

Json with_body(const std::string &body) {
  boost::json::object fields;
  fields["body"] = body;
  return fields;
}

class RestForge : public Forge {
public:
  explicit RestForge(const config::Forge &settings) : api_(settings) {}

  std::string account() override { return api_.account(); }

  std::optional<PullRequest> pull_request_of(const std::string &commit) override {
    return pull_request_in(merged_pull_request(api_, commit));
  }

  std::optional<PullRequest> pull_request(long number) override {
    return pull_request_in(
        unless_absent({.path = api_.in_repository(fmt::format("/pulls/{}", number))}));
  }

  std::vector<PostedComment> own_comments(long pull_request, std::string_view marker) override {
    std::string own = lower(account());
    std::vector<PostedComment> comments;
    for (const Json &json : api_.list({.path = comments_of(pull_request) + "?per_page=100"}))
      if (lower(text_at(json, "/user/login")) == own && text_at(json, "/body").starts_with(marker))
        comments.push_back(comment_in(json));
    // A page may repeat the end of the previous one. Remove repeats, so that one comment is not
    // mistaken for a duplicate posting.
    std::ranges::sort(comments, {}, &PostedComment::id);
    comments.erase(std::ranges::unique(comments, {}, &PostedComment::id).begin(), comments.end());
    return comments;
  }

  PostedComment add_comment(long pull_request, const std::string &body) override {
    return comment_in(
        api_.send({.method = "POST", .path = comments_of(pull_request), .body = with_body(body)}));
  }

  std::optional<PostedComment> edit_comment(std::int64_t id, const std::string &body) override {
    Json json = unless_absent({.method = "PATCH", .path = comment(id), .body = with_body(body)});
    return json.is_null() ? std::nullopt : std::optional(comment_in(json));
  }

  void delete_comment(std::int64_t id) override {
    api_.send({.method = "DELETE", .path = comment(id), .absent = {404, 410}});
  }

  std::vector<Remark> remarks_since(std::int64_t time) override {
    static const Pattern page_of_pull(R"(/pulls?/(\d{1,9})#[^/]*$)");
    std::string path =
        fmt::format("/issues/comments?since={:%Y-%m-%dT%H:%M:%S}Z&{}", fmt::gmtime(time),
                    api_.is_github() ? "sort=created&direction=asc&per_page=100" : "limit=50");
    std::vector<Remark> remarks;
    for (const Json &json : all_pages(api_.in_repository(path)))
      if (long number = 0; matches(text_at(json, "/html_url"), page_of_pull, &number))
        remarks.push_back({number_at(json, "/id"), number, text_at(json, "/user/login"),
                           text_at(json, "/body"), text_at(json, "/html_url"),
                           time_at(json, "/updated_at").time_since_epoch().count()});
    return remarks;
  }

  std::vector<PullRequest> pull_requests_since(std::int64_t time) override {
    constexpr size_t most = 2000;
    auto is_older = [&](const Json &pull) {
      return time_at(pull, "/created_at").time_since_epoch().count() < time;
    };
    // Both forges list the newest first.
    std::vector<PullRequest> pulls;
    for (const Json &json :
         api_.list({.path = api_.in_repository(api_.is_github() ? "/pulls?state=all&per_page=100"
                                                                : "/pulls?state=all&limit=50")},
                   [&](const std::vector<Json> &so_far) {
                     return so_far.size() >= most || is_older(so_far.back());
                   }))
      if (!is_older(json))
        pulls.push_back(pull_request_in(json).value());
    return pulls;
  }

  PushAccess push_access(const std::string &fork) override {
    std::string url =
        text_at(api_.get(fork.empty() ? api_.in_repository("") : "/repos/" + fork), "/clone_url");
    // The token must not travel in the clear, unless it does so to the API too.
    if (!url.starts_with("https://") &&
        !(url.starts_with("http://") && api_.settings().api_url.starts_with("http://")))
      throw Error("the forge gives no HTTPS address to push to; set revert.remote");
    return {url, api_.token()};
  }

  PullRequest open_draft(const NewPullRequest &draft) override {
    boost::json::object fields;
    fields["head"] = draft.fork.empty()
                         ? draft.branch
                         : draft.fork.substr(0, draft.fork.find('/')) + ":" + draft.branch;
    fields["base"] = draft.base;
    // Gitea knows a draft by its title.
    fields["title"] = (api_.is_github() ? "" : "WIP: ") + draft.title;
    fields["draft"] = true;
    // GitHub's default is refused for a fork that the token's owner does not own.
    fields["maintainer_can_modify"] = false;
    fields["body"] = draft.body;
    return pull_request_in(
               api_.send({.method = "POST", .path = api_.in_repository("/pulls"), .body = fields}))
        .value();
  }

  void close_pull_request(long number) override {
    boost::json::object fields;
    fields["state"] = "closed";
    api_.send({.method = "PATCH",
               .path = api_.in_repository(fmt::format("/pulls/{}", number)),
               .body = fields});
  }

private:
  /// Gitea's list of a repository's comments has no link to its next page.
  std::vector<Json> all_pages(const std::string &path) {
    constexpr int most_pages = 200;
    std::vector<Json> items = api_.list({.path = path});
    for (int page = 2; !api_.is_github() && !items.empty() && page <= most_pages; ++page) {
      std::vector<Json> more = api_.list({.path = fmt::format("{}&page={}", path, page)});
      if (more.empty())
        break;
      std::ranges::move(more, std::back_inserter(items));
    }
    return items;
  }

  std::string comments_of(long pull_request) const {
    return api_.in_repository(fmt::format("/issues/{}/comments", pull_request));
  }

  std::string comment(std::int64_t id) const {
    return api_.in_repository(fmt::format("/issues/comments/{}", id));
  }

  /// Returns null if the resource does not exist. A repository that the account cannot see also
  /// gives 404, so that case is checked and throws.
  Json unless_absent(Call call) {
    call.absent = {404, 410};
    Json json = api_.send(call);
    if (json.is_null())
      api_.get(api_.in_repository(""));
    return json;
  }

  Api api_;
};

} // namespace

std::unique_ptr<Forge> connect(const config::Forge &settings) {
  return std::make_unique<RestForge>(settings);
}

} // namespace culprit::publish
