#include "net/crypto.hpp"
#include "net/fields.hpp"
#include "publish/bot_comment.hpp"
#include "web/api/api.hpp"
#include "web/api/objects.hpp"

#include <boost/json/parse.hpp>

namespace culprit::web {
namespace {

using Source = store::Report::Source;

/// A hook's body. Its values are named by JSON pointers.
class Payload {
public:
  explicit Payload(std::string_view body) {
    json::error_code error;
    root_ = json::parse(body, error);
    if (error || !root_.is_object())
      throw Rejected(400, "the body is not a JSON object; have the hook send application/json");
  }

  /// False for what is absent, null or false.
  bool holds(std::string_view pointer) const {
    const json::value &value = net::value_at(root_, pointer);
    return !value.is_null() && value != false;
  }

  /// Empty if it is absent.
  std::string text(std::string_view pointer) const { return net::text_at(root_, pointer); }

  std::int64_t number(std::string_view pointer) const {
    return required(net::number_at(root_, pointer), "number", pointer);
  }

  std::int64_t time(std::string_view pointer) const {
    std::int64_t seconds = net::time_at(root_, pointer).time_since_epoch().count();
    return required(seconds, "time", pointer);
  }

private:
  static std::int64_t required(std::int64_t value, std::string_view what,
                               std::string_view pointer) {
    if (value < 1)
      throw Rejected(400, "the body has no {} at {}; send the hook's usual payload", what, pointer);
    return value;
  }

  json::value root_;
};

Response ignored(std::string_view why) {
  json::object object;
  object["ignored"] = why;
  return json_response(object);
}

Response take_comment(const Call &call, const Payload &payload) {
  if (!payload.holds("/issue/pull_request"))
    return ignored("the comment is not on a pull request");
  if (!publish::is_bot(call.config.forge, payload.text("/comment/user/login")))
    return ignored("the comment's author is not in forge.bots");
  std::string text = payload.text("/comment/body");
  if (text.starts_with(publish::comment_marker))
    return ignored("the comment is Culprit's own");
  std::string url = payload.text("/comment/html_url");
  store::Report report = publish::report_of({.id = payload.number("/comment/id"),
                                             .pull_request = payload.number("/issue/number"),
                                             .body = text,
                                             .url = is_web_url(url) ? url : "",
                                             .written = payload.time("/comment/updated_at")});
  // Anyone with write access can edit a bot's comment, and is then the event's sender. A poll
  // cannot see that, so it is told.
  if (!publish::is_bot(call.config.forge, payload.text("/sender/login"))) {
    call.store.bar_delivery(report.delivery);
    return ignored("the comment's editor is not in forge.bots");
  }
  return accepted(call, report, text);
}

Response take_push(const Call &call, const Payload &payload) {
  store::Report report;
  report.source = Source::push;
  report.pull_request = payload.number("/number");
  if (std::string id = call.request.header("x-github-delivery"); !id.empty())
    report.delivery = fmt::format("push:{}:{:.64}", report.pull_request, id);
  return accepted(call, report, "");
}

} // namespace

Response buildbot_hook(const Call &call) {
  if (call.config.buildbot.url.empty())
    throw Rejected(409, "there is no Buildbot to read the build from; set buildbot.url");
  Payload payload(call.request.body);
  store::Report report;
  report.source = Source::build;
  report.build = payload.number("/buildid");
  report.builder = payload.text("/builder/name");
  report.delivery = fmt::format("build:{}", report.build);
  if (!payload.holds("/complete"))
    return ignored("the build has not finished");
  if (!call.config.watches(report.builder))
    return ignored("the builder is not in buildbot.builders");
  return accepted(call, report, "");
}

Response github_hook(const Call &call) {
  const config::Forge &forge = call.config.forge;
  if (!net::equal_secrets(call.request.header("x-hub-signature-256"),
                          "sha256=" +
                              net::hmac_sha256(forge.webhook_secret.reveal(), call.request.body)))
    throw Rejected(401, "the signature is wrong; give the webhook the forge.webhook_secret");
  Payload payload(call.request.body);
  std::string event = call.request.header("x-github-event");
  std::string action = payload.text("/action");
  bool is_comment = event == "issue_comment" && (action == "created" || action == "edited");
  // GitHub names the action "synchronize", and Gitea "synchronized".
  bool is_push =
      event == "pull_request" && (action.starts_with("synchronize") || action == "closed");
  if (!is_comment && !is_push)
    return ignored("the event is neither a comment nor a change to a pull request's head");
  if (forge.repository.empty() ||
      lower(payload.text("/repository/full_name")) != lower(forge.repository))
    return ignored("the repository is not forge.repository");
  return is_comment ? take_comment(call, payload) : take_push(call, payload);
}

} // namespace culprit::web
