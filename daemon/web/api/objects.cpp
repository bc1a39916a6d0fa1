#include "web/api/objects.hpp"

#include "triage/comment.hpp"
#include "triage/json.hpp"

namespace culprit::web {
namespace {

/// Returns the findings as JSON, with API paths in place of local file paths.
json::array findings_of(const Dossier &dossier) {
  json::array result;
  for (const triage::Diagnosis &one : dossier.findings) {
    auto path = [&](bool exists, std::string_view name) {
      return known(exists ? fmt::format("/api/v1/cases/{}/{}?finding={}", dossier.row.id, name,
                                        result.size() + 1)
                          : "");
    };
    json::object object = triage::object_of(one);
    object["reproducer"] = path(one.reproducer.has_value(), "reproducer");
    object["test"] = path(one.reproducer && !one.reproducer->result.test.empty(), "test");
    object["revert_patch"] = path(!one.revert.empty(), "revert.patch");
    if (dossier.row.kind == store::Case::Kind::crash) {
      object["verdict"] = object["advice"] = nullptr;
      object["signature"] = known(one.reproducer ? one.reproducer->result.signature : "");
    }
    result.emplace_back(std::move(object));
  }
  return result;
}

} // namespace

Dossier::Dossier(const store::Store &store, store::Case which)
    : row(std::move(which)), tests(store.tests(row.id)), sightings(store.sightings(row.id)),
      findings(store.findings(row.id)), answers(store.answers(row.id)), range(store.range(row.id)),
      probes(store.probes(row.id)), sizes(store.sizes(row.id)), comments(store.comments(row.id)),
      reverts(store.reverts(row.id)) {}

std::string comment_preview(const store::Case &row,
                            const std::vector<triage::Diagnosis> &findings) {
  return row.kind == store::Case::Kind::crash || findings.empty() ? "" : triage::comment(findings);
}

json::object object_of(const store::Store &store, const store::Case &row) {
  return {{"id", row.id},
          {"kind", name_of(row.kind)},
          {"state", name_of(row.state)},
          {"open", row.closed == 0},
          {"title", known(row.title)},
          {"status", known(row.status)},
          {"verdict", known(row.verdict)},
          {"advice", known(row.advice)},
          {"evidence", known(row.evidence)},
          {"culprit", known(row.culprit)},
          {"subject", known(row.subject)},
          {"good", known(row.good)},
          {"bad", known(row.bad)},
          {"pull_request", known(row.pull_request)},
          {"builders", array_of(store.builders(row.id))},
          {"answers", array_of(store.answers(row.id))},
          {"report", known(row.report)},
          {"url", known(row.url)},
          {"opened", known_time(row.opened)},
          {"updated", known_time(row.updated)},
          {"closed", known_time(row.closed)},
          {"why_closed", known(row.why_closed)},
          {"green", known(row.green)},
          {"merged_into", known(row.merged_into)}};
}

json::object object_of(const store::Store &store, const Dossier &dossier) {
  json::object object = object_of(store, dossier.row);
  object["tests"] = array_of(dossier.tests);
  object["sightings"] = array_of(dossier.sightings);
  object["findings"] = findings_of(dossier);
  object["range"] = array_of(dossier.range, [](const store::RangeCommit &commit) {
    return json::object{{"commit", commit.hash}, {"subject", commit.subject}};
  });
  object["probes"] = array_of(dossier.probes);
  object["sizes"] = array_of(dossier.sizes, [](const store::Size &size) {
    return json::object{{"test", size.test},
                        {"time", known_time(size.time)},
                        {"instructions", size.instructions},
                        {"bytes", size.bytes}};
  });
  object["comment"] = known(comment_preview(dossier.row, dossier.findings));
  object["comments"] = array_of(dossier.comments);
  object["revert_requests"] = array_of(dossier.reverts);
  return object;
}

json::object object_of(const store::Store &store, const store::Report &report) {
  return {{"id", report.id},
          {"source", name_of(report.source)},
          {"state", name_of(report.state)},
          {"note", known(report.note)},
          {"builder", known(report.builder)},
          {"pull_request", known(report.pull_request)},
          {"url", known(report.url)},
          {"received", known_time(report.received)},
          {"cases", array_of(store.cases_of_report(report.id))}};
}

json::object object_of(const store::Answer &answer) {
  return {{"test", answer.test},
          {"verdict", answer.verdict},
          {"advice", answer.advice},
          {"culprit", known(answer.culprit)},
          {"subject", known(answer.subject)},
          {"author", known(answer.author)},
          {"pull_request", known(answer.pull_request)}};
}

json::object object_of(const store::FlakyTest &flaky) {
  return {{"test", flaky.test},
          {"cases", flaky.cases},
          {"last_case", flaky.last_case},
          {"last_seen", known_time(flaky.last_seen)}};
}

json::object object_of(const store::Sighting &sighting) {
  return {{"report", sighting.report},
          {"builder", known(sighting.builder)},
          {"url", known(sighting.url)},
          {"bad", known(sighting.bad)},
          {"time", known_time(sighting.time)}};
}

json::object object_of(const store::Probe &probe) {
  json::array reverts;
  for (std::string_view hash : split(probe.reverts, ' '))
    if (!hash.empty())
      reverts.emplace_back(hash);
  return {{"id", probe.id},
          {"test", known(probe.test)},
          {"label", probe.label},
          {"commit", probe.hash},
          {"reverts", reverts},
          {"clean", probe.clean},
          {"sign", name_of(probe.sign)},
          {"outcome", known(probe.outcome)},
          {"time", known_time(probe.time)}};
}

json::object object_of(const store::Comment &comment) {
  return {{"pull_request", comment.pull_request},
          {"state", name_of(comment.state)},
          {"note", known(comment.note)},
          {"url", known(comment.url)},
          {"body", comment.body}};
}

json::object object_of(const store::Revert &revert) {
  return {{"culprit", revert.culprit},
          {"state", name_of(revert.state)},
          {"note", known(revert.note)},
          {"pull_request", known(revert.pull_request)},
          {"url", known(revert.url)}};
}

json::object object_of(const store::BuilderHealth &health) {
  return {{"name", health.builder},
          {"builds", health.builds},
          {"red", health.red},
          {"flakes", health.flakes},
          {"lost", health.lost},
          {"flaky", health.is_flaky()},
          {"loses_workers", health.loses_workers()}};
}

json::object object_of(const store::Problem &problem) {
  return {{"part", problem.part}, {"text", problem.text}, {"since", known_time(problem.since)}};
}

} // namespace culprit::web
