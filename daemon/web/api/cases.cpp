#include "publish/revert_request.hpp"
#include "web/api/api.hpp"
#include "web/api/filter.hpp"
#include "web/api/objects.hpp"

namespace culprit::web {
namespace {

/// Responds with the text that `part` extracts from the finding that the request names, or by
/// default from the first finding that has such a text.
Response part_of_finding(const Call &call, std::string_view name,
                         std::string (*part)(const triage::Diagnosis &)) {
  std::int64_t wanted = call.number("finding", 0, any_key);
  std::int64_t number = 0;
  for (const triage::Diagnosis &one : call.store.findings(call.the_case().id))
    if (++number == wanted || wanted == 0)
      if (std::string text = part(one); !text.empty())
        return plain_text(std::move(text));
  throw Rejected(404, "case {} has no {}", call.keys.front(), name);
}

Response change(const Call &call, void (store::Store::*action)(store::Key)) {
  (call.store.*action)(call.the_case().id);
  store::Case row = call.the_case();
  return json_response(object_of(call.store, row));
}

} // namespace

Response list_cases(const Call &call) {
  auto most = static_cast<size_t>(call.number("limit", 100, 1000));
  std::vector<store::Case> rows =
      call.store.cases(filter_of(call, store::CaseFilter::State::open), most + 1);
  json::object object;
  object["next"] = known(cut_to_page(rows, most));
  object["cases"] =
      array_of(rows, [&](const store::Case &row) { return object_of(call.store, row); });
  return json_response(object);
}

Response show_case(const Call &call) {
  return json_response(object_of(call.store, Dossier(call.store, call.the_case())));
}

Response show_reproducer(const Call &call) {
  return part_of_finding(call, "reproducer", [](const triage::Diagnosis &one) {
    return one.reproducer ? one.reproducer->text : "";
  });
}

Response show_lit_test(const Call &call) {
  return part_of_finding(call, "lit test", [](const triage::Diagnosis &one) {
    return one.reproducer ? one.reproducer->result.test : "";
  });
}

Response show_revert(const Call &call) {
  return part_of_finding(call, "revert patch",
                         [](const triage::Diagnosis &one) { return one.revert; });
}

Response show_comment(const Call &call) {
  store::Case row = call.the_case();
  std::string text = comment_preview(row, call.store.findings(row.id));
  if (text.empty())
    throw Rejected(404, "case {} has no comment, as it has no verdict", row.id);
  return plain_text(std::move(text));
}

Response show_probe_log(const Call &call) {
  std::optional<std::string> log = call.store.probe_log(call.keys[0], call.keys[1]);
  if (!log)
    throw Rejected(404, "case {} has no probe {}", call.keys[0], call.keys[1]);
  return plain_text(std::move(*log));
}

Response retry_case(const Call &call) { return change(call, &store::Store::retry); }
Response cancel_case(const Call &call) { return change(call, &store::Store::cancel); }
Response post_case(const Call &call) { return change(call, &store::Store::approve); }

Response revert_case(const Call &call) {
  store::Case row = call.the_case();
  if (!call.config.reverts.are_possible())
    throw Rejected(403, "this request is switched off; set revert.fork or revert.branch_prefix");
  std::int64_t wanted = call.number("finding", 0, any_key);
  std::int64_t number = 0;
  for (const triage::Diagnosis &one : call.store.findings(row.id))
    if ((++number == wanted || wanted == 0) && publish::revert_to_offer(one) != nullptr) {
      call.store.ask_for_revert(row.id, one.finding.culprit);
      return json_response(object_of(call.store, row));
    }
  throw store::Refused("case {} has no confirmed regression whose revert is green", row.id);
}

} // namespace culprit::web
