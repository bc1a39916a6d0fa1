#include "triage/json.hpp"

#include "culprit/core/signature.hpp"

#include <boost/json.hpp>

namespace culprit::triage {
namespace {

namespace json = boost::json;

json::value text_or_null(std::string_view text) {
  return text.empty() ? json::value() : json::value(text);
}

template <typename Items, typename Convert>
json::array list(const Items &items, const Convert &convert) {
  json::array result;
  for (const auto &item : items)
    result.push_back(convert(item));
  return result;
}

json::object keys_of(const bisect::Finding &finding) {
  auto probe = [](const bisect::ProbeRecord &record) {
    return json::object{{"commit", record.probe.commit},
                        {"reverts", json::value_from(record.probe.reverts)},
                        {"applies", json::value_from(record.probe.applies)},
                        {"test_from", text_or_null(record.probe.test_from)},
                        {"clean", record.probe.clean},
                        {"failures", record.failures},
                        {"passes", record.passes},
                        {"other", text_or_null(record.other)}};
  };
  auto revert = [](const bisect::RevertTrial &trial) {
    return json::object{{"commit", trial.commit},
                        {"green", trial.green},
                        {"obstacle", text_or_null(trial.obstacle)},
                        {"dependents", json::value_from(trial.dependents)},
                        {"together_with", json::value_from(trial.together_with)},
                        {"other_tests", trial.other_tests},
                        {"tests_left_out", trial.tests_left_out},
                        {"newly_failing", json::value_from(trial.newly_failing)}};
  };
  return {
      {"verdict", name_of(finding.verdict)},
      {"advice", name_of(finding.advice)},
      {"culprit", text_or_null(finding.culprit)},
      {"related", text_or_null(finding.related)},
      {"before_fix",
       text_or_null(finding.verdict == bisect::Verdict::fixed ? name_of(finding.before_fix) : "")},
      {"collided_with", text_or_null(finding.collided_with)},
      {"broken_again_by", text_or_null(finding.broken_again_by)},
      {"also_breaking", json::value_from(finding.also_breaking)},
      {"evidence", text_or_null(name_of(finding.evidence))},
      {"candidates", json::value_from(finding.candidates)},
      {"builds", finding.builds},
      {"rounds", finding.rounds},
      {"probe_builder", text_or_null(finding.probe_builder)},
      {"signature", text_or_null(finding.failure ? Signature(*finding.failure).text() : "")},
      {"reason", finding.reason},
      {"notes", json::value_from(finding.notes)},
      {"reverts", list(finding.reverts, revert)},
      {"probes", list(finding.probes, probe)}};
}

json::object keys_of_suspect(const bisect::Suspicion &suspicion) {
  return {{"commit", suspicion.commit},
          {"score", suspicion.score},
          {"reasons", json::value_from(suspicion.reasons)}};
}

} // namespace

std::string text_of(const json::object &object) {
  return valid_utf8(json::serialize(object)) + "\n";
}

json::object object_of(const Diagnosis &one) {
  json::object object = keys_of(one.finding);
  object["tests"] = json::value_from(one.tests);
  object["reproducer"] = text_or_null(one.reproducer ? one.reproducer->file.string() : "");
  object["command"] = one.reproducer ? json::value_from(one.reproducer->result.command) : nullptr;
  object["test"] = text_or_null(one.reproducer ? one.reproducer->test_file().string() : "");
  object["suspects"] = list(one.suspects, keys_of_suspect);
  object["history"] = list(one.history, [](const CitedBuild &build) {
    return json::object{
        {"url", text_or_null(build.url)}, {"commit", build.commit}, {"failed", build.failed}};
  });
  object["shown_by"] = text_or_null(one.command);
  object["revert_patch"] = text_or_null(one.revert_patch.string());
  return object;
}

std::string to_json(const reports::Report &report) {
  auto failure = [](const reports::ReportedFailure &reported) {
    const Failure &facts = reported.failure;
    return json::object{{"test", text_or_null(reported.test)},
                        {"kind", name_of(facts.kind)},
                        {"tool", text_or_null(facts.tool)},
                        {"message", text_or_null(facts.message)},
                        {"pass", text_or_null(facts.pass)},
                        {"function", text_or_null(facts.function)},
                        {"suite", text_or_null(reported.suite)},
                        {"output", text_or_null(reported.output)},
                        {"unit_case", text_or_null(reported.unit_case)}};
  };
  return text_of(
      {{"builder", text_or_null(report.builder)},
       {"pull_request", report.pull_request ? json::value(*report.pull_request) : nullptr},
       {"build_url", text_or_null(report.build_url)},
       {"premerge", report.premerge},
       {"cmake_options", json::value_from(report.configuration.options)},
       {"failures", list(report.failures, failure)},
       {"more_failures", report.more_failures}});
}

std::string to_json(const reducer::Result &result) {
  return text_of({{"signature", result.signature},
                  {"command", json::value_from(result.command)},
                  {"tool_runs", result.tool_runs},
                  {"finished", result.finished},
                  {"instructions", result.after.instructions},
                  {"bytes", result.after.bytes},
                  {"flaky", result.flaky},
                  {"language", result.language},
                  {"pass", text_or_null(result.pass)},
                  {"difference", text_or_null(result.difference)},
                  {"notes", json::value_from(result.notes)}});
}

std::string to_json(const bisect::Finding &finding) { return text_of(keys_of(finding)); }

std::string to_json(const std::vector<bisect::Suspicion> &ranking) {
  json::object object;
  object["suspects"] = list(ranking, keys_of_suspect);
  return text_of(object);
}

std::string to_json(const bisect::Stored &stored, size_t commits) {
  auto failure = [](const std::pair<bisect::Id, std::string> &failed) {
    return json::object{{"commit", failed.first}, {"error", failed.second}};
  };
  return text_of({{"commits", commits},
                  {"stored", commits - stored.unbuildable.size() - stored.thinned_out.size()},
                  {"builds", stored.builds},
                  {"unbuildable", list(stored.unbuildable, failure)},
                  {"thinned_out", json::value_from(stored.thinned_out)},
                  {"store_bytes", stored.bytes}});
}

std::string to_json(const bisect::Id &commit, const fs::path &bin) {
  return text_of({{"commit", commit}, {"bin", bin.string()}});
}

std::string to_json(const std::vector<Diagnosis> &diagnoses, std::string_view comment) {
  json::object object = object_of(diagnoses.front());
  unsigned builds = 0;
  for (const Diagnosis &one : diagnoses)
    builds += one.finding.builds;
  object["builds"] = builds;
  object["comment"] = comment;
  object["others"] =
      list(std::span(diagnoses).subspan(1), [](const Diagnosis &one) { return object_of(one); });
  return text_of(object);
}

} // namespace culprit::triage
