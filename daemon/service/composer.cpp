#include "service/composer.hpp"

#include "publish/audience.hpp"
#include "publish/bot_comment.hpp"
#include "service/case_tracker.hpp"
#include "store/outbox.hpp"
#include "store/sightings.hpp"
#include "triage/comment.hpp"
#include "triage/markdown.hpp"
#include "triage/subjects.hpp"

namespace culprit::service {
namespace {

using publish::Message;
using store::Case;
using store::Comment;
using store::Section;

/// Works out what a post-commit case has to say, and to whom.
class BranchMessages {
public:
  BranchMessages(const Context &context, publish::Forge *forge)
      : database_(context.database), forge_(forge), repository_(context.mirror.open()),
        history_(database_, repository_) {}

  std::map<long, Message> of(const Case &one) {
    std::vector<publish::Blamed> blamed;
    for (const store::Sighting &sighting : store::blaming_sightings(database_, one.id))
      blamed.push_back(blamed_by(sighting));
    return publish::messages(store::findings_of(database_, one.id), blamed,
                             [&](const bisect::Id &id) { return pull_request_of(id); });
  }

private:
  long pull_request_of(const bisect::Id &id) {
    auto [entry, is_new] = pull_requests_.try_emplace(id);
    if (is_new && forge_ != nullptr) {
      entry->second = forge_->pull_request_of(id).value_or(publish::PullRequest()).number;
      store::set_pull_request_of(database_, id, entry->second);
    } else if (is_new) {
      entry->second = triage::pull_request_in_title(repository_.commit(id).subject);
    }
    return entry->second;
  }

  /// The last commit of a merged pull request; empty if it is not known.
  bisect::Id commit_of(long pull_request, const bisect::Id &up_to) const {
    if (forge_ == nullptr)
      return triage::commit_of_pull_request(repository_, up_to, pull_request);
    bisect::Id id =
        forge_->pull_request(pull_request).value_or(publish::PullRequest()).merge_commit;
    return bisect::is_digest(id) && repository_.has_object(id) ? id : "";
  }

  publish::Blamed blamed_by(const store::Sighting &sighting) {
    publish::Blamed change{sighting.blamed_pull_request != 0
                               ? sighting.blamed_pull_request
                               : pull_request_of(sighting.blamed_commit),
                           sighting.blamed_commit};
    bool all_failed_before = true;
    store::Key last_case = 0;
    for (const store::Sighting &other :
         store::sightings_against(database_, change.pull_request, change.commit)) {
      Findings older = all_failed_before ? failed_before(other, change) : Findings();
      all_failed_before = !older.empty();
      if (std::exchange(last_case, other.case_id) == other.case_id)
        continue;
      if (other.case_id == sighting.case_id) {
        change.failed_before = older;
      } else {
        Findings theirs = store::findings_of(database_, other.case_id);
        theirs.resize(std::max<size_t>(theirs.size(), 1));
        std::ranges::move(theirs, std::back_inserter(change.elsewhere));
      }
    }
    if (!all_failed_before)
      change.failed_before.clear();
    return change;
  }

  /// The case's failures as the sighting's builder had them before the change, or none.
  Findings failed_before(const store::Sighting &sighting, const publish::Blamed &change) {
    Failures failures = store::failures_of(database_, sighting.case_id);
    Findings older;
    bisect::Id commit = change.commit;
    for (const reports::ReportedFailure &failure : failures) {
      std::optional<triage::TrackRecord> record = history_.record_at(sighting, failure);
      if (!record || failures.size() > LabHistory::most_failures)
        return {};
      if (commit.empty())
        commit = commit_of(change.pull_request, sighting.bad);
      // A rebased pull request has earlier commits too.
      std::optional<triage::Diagnosis> one = triage::failed_before(*record, [&](const auto &id) {
        return !commit.empty() && id != sighting.bad && !repository_.reaches(id, commit) &&
               pull_request_of(id) != change.pull_request;
      });
      if (!one)
        return {};
      older.push_back(*one);
    }
    return older;
  }

  store::Database &database_;
  publish::Forge *forge_;
  bisect::Repository repository_;
  LabHistory history_;
  std::map<bisect::Id, long> pull_requests_;
};

std::map<long, Message> messages_of(const Context &context, publish::Forge *forge,
                                    const Case &one) {
  if (one.merged_into != 0)
    return {};
  if (one.why_closed == taken_off_the_branch) {
    std::map<long, Message> messages;
    for (const Comment &comment : context.store.comments(one.id))
      messages[comment.pull_request].text =
          fmt::format("**Outdated.** This was about {}, and {}.\n", triage::code_span(one.title),
                      taken_off_the_branch);
    return messages;
  }
  if (one.kind == Case::Kind::post_commit)
    return BranchMessages(context, forge).of(one);
  if (one.verdict.empty())
    return {};
  std::optional<Message> message =
      publish::premerge_message(store::findings_of(context.database, one.id));
  if (!message)
    return {};
  if (one.closed != 0)
    message->text = fmt::format("**Outdated.** This was about the checks of {}, and {}.\n",
                                bisect::short_id(one.bad), triage::escaped(one.why_closed));
  return {{one.pull_request, *message}};
}

std::string footer(const Context &context, const Case &one) {
  std::string text = "\n<sub>Culprit";
  if (const std::string &board = context.config.daemon.public_url; !board.empty())
    text += fmt::format(", [case {0}]({1}/cases/{0})", one.id, board);
  if (!one.builder.empty())
    text += ", from " + triage::code_span(one.builder);
  if (std::string link = triage::hyperlink("the build", one.url); !link.empty())
    text += ": " + link;
  return text + "</sub>\n";
}

void assemble(store::Database &database, long pull_request) {
  std::vector<Section> sections = store::sections_on(database, pull_request);
  Comment comment =
      store::comment_on(database, pull_request).value_or(Comment{.pull_request = pull_request});
  if (sections.empty() && comment.forge_id == 0 && comment.last_sent == 0) {
    store::remove_comment(database, pull_request);
    return;
  }
  Strings texts;
  for (const Section &section : sections)
    texts.push_back(section.text);
  if (texts.empty())
    texts.emplace_back("**Withdrawn.** Another look has not confirmed what stood here.\n");
  std::string body = fmt::format("{}\n{}", publish::comment_marker, triage::joined(texts));
  // A held comment is queued again even if its text is unchanged, because it may now be worth
  // posting.
  if (body == comment.body && comment.state != Comment::State::held)
    return;
  // A person approves the text that they have read, and no later one.
  comment.approved = comment.approved && body == comment.body;
  comment.body = body;
  comment.state = Comment::State::pending;
  store::save_comment(database, comment);
}

} // namespace

void compose_comments(const Context &context, publish::Forge *forge, const Case &one) {
  store::Database &database = context.database;
  std::map<long, Message> messages = messages_of(context, forge, one);
  database.transaction([&] {
    std::optional<Case> current = context.store.find_case(one.id);
    if (!current || current->updated != one.updated)
      // The case changed while the forge was being asked; it will be composed again.
      return;
    std::vector<Section> sections;
    sections.reserve(messages.size());
    for (const auto &[number, message] : messages)
      sections.push_back(
          {one.id, number, message.text + footer(context, one), message.news && one.closed == 0});
    for (long number : store::set_sections(database, one.id, sections))
      assemble(database, number);
    context.record(one.id, store::event::CommentsComposed{});
  });
}

} // namespace culprit::service
