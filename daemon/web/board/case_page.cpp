#include "culprit/core/signature.hpp"
#include "publish/revert_request.hpp"
#include "triage/comment.hpp"
#include "triage/subjects.hpp"
#include "web/board/board.hpp"
#include "web/board/case_summary.hpp"
#include "web/board/drawings.hpp"
#include "web/board/mismatch.hpp"
#include "web/board/page.hpp"

namespace culprit::web {
namespace {

using store::Case;

/// The page shows at most this much of a reproducer or a patch, and links to the whole.
constexpr size_t most_shown_bytes = 32 << 10;

json::value excerpt(std::string_view text, const std::string &href) {
  if (text.empty())
    return nullptr;
  return json::object{{"text", text.substr(0, most_shown_bytes)},
                      {"cut", text.size() > most_shown_bytes},
                      {"href", href}};
}

/// FileCheck's complaint in the first probe that has shown the failure.
json::value mismatch_of(const Call &call, const Dossier &dossier, const triage::Diagnosis &one) {
  if (one.finding.failure && one.finding.failure->kind != Kind::mismatch)
    return nullptr;
  for (const store::Probe &probe : dossier.probes)
    if (probe.test == one.tests.front() &&
        (probe.sign == store::Probe::Result::fails || probe.sign == store::Probe::Result::unsteady))
      if (json::value found =
              mismatch_in(call.store.probe_log(dossier.row.id, probe.id).value_or(""));
          !found.is_null())
        return found;
  return nullptr;
}

std::string reported_message(const Call &call, const Dossier &dossier,
                             const triage::Diagnosis &one) {
  for (const reports::ReportedFailure &reported : call.store.failures(dossier.row.id))
    if (has(one.tests, triage::name_of(reported)) || has(one.tests, triage::identity_of(reported)))
      return reported.failure.message;
  return "";
}

json::object answer_of(const Call &call, const Dossier &dossier, size_t index) {
  const triage::Diagnosis &one = dossier.findings[index];
  const bisect::Finding &finding = one.finding;
  Links links(call);
  auto change = [&](const std::string &id) { return change_of(links, one, id); };
  return {
      {"verdict", name_of(finding.verdict)},
      {"tone", tone_of(name_of(finding.verdict))},
      {"headline", triage::headline(one)},
      {"change",
       index < dossier.answers.size() ? change_of(links, dossier.answers[index]) : nullptr},
      {"related", change(finding.related)},
      {"related_role", finding.verdict == bisect::Verdict::fixed ? "Fixed by" : "Collides with"},
      {"advice", name_of(finding.advice)},
      {"guidance", triage::guidance(one)},
      {"reason", finding.reason},
      {"is_past", dossier.row.closed != 0 && finding.verdict != bisect::Verdict::fixed},
      {"signature", finding.failure ? Signature(*finding.failure).text() : ""},
      {"reported", finding.failure ? "" : reported_message(call, dossier, one)},
      {"mismatch", mismatch_of(call, dossier, one)},
      {"notes", array_of(finding.notes)},
      {"candidates", array_of(finding.candidates, change)},
      {"suspects", array_of(one.suspects, [&](const auto &s) { return change(s.commit); })},
      {"history", array_of(one.history, [&](const triage::CitedBuild &build) {
         return json::object{{"commit", links.commit(build.commit)},
                             {"link", link_to(build.url)},
                             {"failed", build.failed}};
       })}};
}

/// The pull request that reverts the finding's culprit, or the button that asks for one.
json::value revert_request_of(const Call &call, const Dossier &dossier,
                              const triage::Diagnosis &one) {
  auto known = std::ranges::find(dossier.reverts, one.finding.culprit, &store::Revert::culprit);
  store::Revert revert = known != dossier.reverts.end() ? *known : store::Revert();
  bool is_possible = call.config.reverts.are_possible() && dossier.row.closed == 0 &&
                     publish::revert_to_offer(one) != nullptr;
  if (revert.state == store::Revert::State::offered && !is_possible)
    return nullptr;
  json::object view = object_of(revert);
  view["url"] = link_to(revert.url);
  view["finding"] = &one - dossier.findings.data() + 1;
  view["can_ask"] = revert.state == store::Revert::State::offered && !revert.asked;
  return view;
}

/// The tests that have been, or are being, worked on.
Strings investigated(const Dossier &dossier) {
  Strings tests;
  auto add = [&](const std::string &test) {
    if (!has(tests, test))
      tests.push_back(test);
  };
  for (const triage::Diagnosis &one : dossier.findings)
    if (!one.tests.empty())
      add(one.tests.front());
  for (const store::Probe &probe : dossier.probes)
    add(probe.test);
  for (const store::Size &size : dossier.sizes)
    add(size.test);
  if (tests.empty())
    add(dossier.row.title);
  return tests;
}

/// What there is to show about one test.
json::object work_on(const Call &call, const Dossier &dossier, const std::string &test,
                     size_t index) {
  auto found = std::ranges::find_if(dossier.findings, [&](const triage::Diagnosis &one) {
    return !one.tests.empty() && one.tests.front() == test;
  });
  std::string culprit = index == 0 && dossier.findings.empty() ? dossier.row.culprit : "";
  json::object view{{"test", test}, {"index", index}, {"sizes", draw_sizes(dossier, test)}};
  if (found != dossier.findings.end()) {
    culprit = found->finding.culprit;
    auto href = [&](std::string_view name) {
      return fmt::format("api/v1/cases/{}/{}?finding={}", dossier.row.id, name,
                         found - dossier.findings.begin() + 1);
    };
    view["revert_request"] = revert_request_of(call, dossier, *found);
    view["patch"] = excerpt(found->revert, href("revert.patch"));
    if (const std::optional<triage::Reproducer> &reproducer = found->reproducer) {
      std::string file = reproducer->file.filename();
      view["reproducer"] = excerpt(reproducer->text, href("reproducer"));
      view["file"] = file;
      view["command"] = reproducer->result.command_line(file);
      view["fails_on"] = reproducer->fails_on;
      view["passes_on"] = reproducer->result.checked_on_good ? reproducer->passes_on : "";
      view["difference"] = sides_of(reproducer->result.difference);
      view["lit_test"] = excerpt(reproducer->result.test, href("test"));
      view["test_file"] = reproducer->test_file().filename().string();
      if (dossier.row.kind == Case::Kind::crash) {
        view["failure"] = reproducer->result.signature;
        view["reducer_notes"] = array_of(reproducer->result.notes);
      }
    }
  }
  bool has_reduction = !view.at("sizes").is_null() || view.contains("reproducer");
  view["reduction"] = has_reduction;
  json::object range = draw_range(dossier, test, culprit);
  Links links(call);
  range["commits"] = array_of(dossier.range, [&](const store::RangeCommit &commit) {
    return json::object{{"commit", links.commit(commit.hash)},
                        {"subject", commit.subject},
                        {"author", links.author(commit.author, commit.hash)},
                        {"pull_request", nullptr},
                        {"is_culprit", commit.hash == culprit}};
  });
  if (!dossier.range.empty() || !range["marks"].as_array().empty())
    view["search"] = std::move(range);
  return view;
}

bool is_posted(const store::Comment &comment) {
  return comment.state == store::Comment::State::posted;
}

void add_comments(json::object &view, const Call &call, const Dossier &dossier) {
  std::string preview = comment_preview(dossier.row, dossier.findings);
  view["any_comment"] = !preview.empty() || !dossier.comments.empty();
  view["preview"] = preview;
  view["silent"] = dossier.comments.empty() && dossier.row.published;
  view["comments"] = array_of(dossier.comments, [&](const store::Comment &comment) {
    json::object one = object_of(comment);
    one["url"] = link_to(comment.url);
    one["number"] = comment.pull_request;
    one["pull_request"] = Links(call).pull_request(comment.pull_request);
    one["posted"] = is_posted(comment);
    one["tone"] = is_posted(comment) ? "good" : "plain";
    return one;
  });
  auto unposted = std::ranges::count_if(dossier.comments, std::not_fn(is_posted));
  view["can_post"] = call.config.forge.can_post() && unposted > 0;
  view["unposted"] = unposted == 1 ? "this comment" : fmt::format("these {} comments", unposted);
}

void add_sources(json::object &view, const Links &links, const Dossier &dossier) {
  view["commit_count"] =
      dossier.range.empty() ? "" : counted(dossier.range.size() - 1, "commit") + " after good";
  view["test_count"] = dossier.tests.size() < 2 ? "" : counted(dossier.tests.size(), "failure");
  view["tests"] = array_of(dossier.tests);
  view["any_sighting"] = !dossier.sightings.empty();
  view["sightings"] = array_of(dossier.sightings, [&](const store::Sighting &sighting) {
    return json::object{{"builder", sighting.builder},
                        {"url", link_to(sighting.url)},
                        {"commit", links.commit(sighting.bad)},
                        {"when", moment(sighting.time)}};
  });
}

} // namespace

Response show_case_page(const Call &call) {
  Dossier dossier(call.store, call.the_case());
  std::ranges::for_each(dossier.findings, triage::note_age);
  const Case &row = dossier.row;
  json::object view = summary_of(call, row);
  view["case_id"] = row.id;
  view["page_title"] = fmt::format("Case {}: {}", row.id, row.title);
  view["good_short"] = abbreviated(row.good);
  view["bad_short"] = abbreviated(row.bad);
  view["can_retry"] = row.merged_into == 0 && !row.is_active();
  view["can_cancel"] = row.merged_into == 0 && (row.closed == 0 || row.is_active());
  view["has_failed"] = row.state == Case::State::failed;
  json::array &answers = view["answers"].emplace_array();
  while (row.kind != Case::Kind::crash && answers.size() < dossier.findings.size())
    answers.emplace_back(answer_of(call, dossier, answers.size()));
  Strings tests = investigated(dossier);
  view["several"] = tests.size() > 1;
  json::array work;
  for (const std::string &test : tests)
    work.emplace_back(work_on(call, dossier, test, work.size()));
  view["work"] = std::move(work);
  add_comments(view, call, dossier);
  add_sources(view, Links(call), dossier);
  return page(call.request, "case.html", std::move(view));
}

} // namespace culprit::web
