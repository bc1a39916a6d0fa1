#include "culprit/core/pattern.hpp"
#include "net/crypto.hpp"
#include "web/api/api.hpp"
#include "web/api/filter.hpp"
#include "web/api/objects.hpp"

namespace culprit::web {
namespace {

/// Returns the query parameter. Throws Rejected unless it is empty or matches `form`.
std::string checked(const Call &call, const std::string &name, const Pattern &form,
                    std::string_view description) {
  std::string value = call.request.parameter(name);
  if (!value.empty() && !RE2::FullMatch(value, form))
    throw Rejected(400, "the parameter '{}' must be {}", name, description);
  return value;
}

std::string commit_in(const Call &call, const std::string &name) {
  static const Pattern hash("[0-9a-fA-F]{7,64}");
  return lower(checked(call, name, hash, "a commit's hash, of 7 or more hexadecimal digits"));
}

Response accept_body(const Call &call, store::Report report) {
  if (call.request.body.empty())
    throw Rejected(400, "the body is empty; send the {} as the body",
                   report.source == store::Report::Source::crash ? "file" : "report");
  std::string key = call.request.header("idempotency-key");
  if (key.size() > 255)
    throw Rejected(400, "the Idempotency-Key is over 255 bytes; use a shorter one");
  // The prefix keeps a client's keys apart from those of builds and comments. The digest ensures
  // that a different report sent with a reused key is not dropped as a duplicate.
  if (!key.empty())
    report.delivery = fmt::format(
        "key:{}:{:.16}", key,
        net::hmac_sha256(fmt::format("{}\n{}\n{}\n{}\n{}\n{}", report.builder, report.pull_request,
                                     report.good, report.bad, report.name, report.command),
                         call.request.body));
  return accepted(call, report, call.request.body);
}

} // namespace

Response accepted(const Call &call, const store::Report &report, std::string_view text) {
  json::object object;
  object["report"] = call.store.add_report(report, text);
  return json_response(object, 202);
}

Response take_report(const Call &call) {
  static const Pattern line(R"([^\x00-\x1f\x7f]{1,255})");
  store::Report report;
  report.source = store::Report::Source::api;
  report.builder = checked(call, "builder", line, "one line of at most 255 bytes");
  report.url = call.request.parameter("url");
  if (!report.url.empty() && !is_web_url(report.url))
    throw Rejected(400, "the parameter 'url' must be an http or https URL");
  report.pull_request = call.number("pull_request", 0, std::numeric_limits<int>::max());
  report.good = commit_in(call, "good");
  report.bad = commit_in(call, "bad");
  return accept_body(call, report);
}

Response take_crash(const Call &call) {
  static const Pattern file_name(R"(\w[\w.+-]{0,127})");
  static const Pattern command(R"([^\x00-\x1f\x7f]*@@[^\x00-\x1f\x7f]*)");
  store::Report report;
  report.source = store::Report::Source::crash;
  report.name = checked(call, "name", file_name, "a plain file name, such as crash.ll");
  if (report.name.empty())
    throw Rejected(400, "the parameter 'name' is missing; give the file's name, such as crash.ll");
  report.command = checked(call, "command", command, "one line with @@ for the file");
  return accept_body(call, report);
}

Response show_report(const Call &call) {
  std::optional<store::Report> report = call.store.report(call.keys.front());
  if (!report)
    throw Rejected(404, "there is no report {}; old ones are removed", call.keys.front());
  return json_response(object_of(call.store, *report));
}

Response list_dropped_reports(const Call &call) {
  auto most = static_cast<size_t>(call.number("limit", 100, 1000));
  std::vector<store::Report> rows =
      call.store.dropped_reports(most + 1, call.number("before", 0, any_key));
  json::object object;
  object["next"] = known(cut_to_page(rows, most));
  object["reports"] =
      array_of(rows, [&](const store::Report &row) { return object_of(call.store, row); });
  return json_response(object);
}

} // namespace culprit::web
