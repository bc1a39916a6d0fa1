// GitHub and Gitea have the same paths and fields for pull requests and their comments.
#include "forge.hpp"

#include "merges.hpp"

namespace culprit::publish {
namespace {

std::optional<PullRequest> pull_request_in(const Json &json) {
  if (json.is_null())
    return std::nullopt;
  PullRequest pull{.number = static_cast<long>(number_at(json, "/number")),
                   .open = text_at(json, "/state") == "open",
                   .head = text_at(json, "/head/sha"),
                   .url = text_at(json, "/html_url")};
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

private:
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
