#include "service/composer.hpp"

#include "publish/audience.hpp"
#include "triage/comment.hpp"
#include "triage/markdown.hpp"
#include "triage/subjects.hpp"

#include <set>

namespace culprit::service {
namespace {

using publish::Message;
using store::Case;
using store::Comment;
using store::Section;

std::map<long, Message> branch_messages(const Context &context, publish::Forge *forge,
                                        const Case &one) {
  bisect::Repository repository = context.mirror.open();
  std::map<bisect::Id, long> known;
  auto pull_request_of = [&](const bisect::Id &id) {
    auto [entry, is_new] = known.try_emplace(id);
    if (is_new && forge != nullptr)
      entry->second = forge->pull_request_of(id).value_or(publish::PullRequest()).number;
    else if (is_new)
      entry->second = triage::pull_request_in_title(repository.commit(id).subject);
    return entry->second;
  };
  std::vector<publish::Blamed> blamed;
  for (const store::Cells &row : context.database.read(
           "SELECT DISTINCT blamed_pull_request, blamed_commit FROM sightings WHERE case_id = ? "
           "AND (blamed_pull_request != 0 OR blamed_commit != '') ORDER BY 2",
           {one.id})) {
    auto number = static_cast<long>(std::get<std::int64_t>(row[0]));
    const auto &commit = std::get<std::string>(row[1]);
    blamed.push_back({number != 0 ? number : pull_request_of(commit), commit});
    for (const store::Cells &other : context.database.read(
             "SELECT DISTINCT case_id FROM sightings WHERE case_id != ?1 AND ((blamed_pull_request "
             "= ?2 AND ?2 != 0) OR (blamed_commit = ?3 AND ?3 != ''))",
             {one.id, blamed.back().pull_request, commit})) {
      std::vector<triage::Diagnosis> theirs =
          store::findings_of(context.database, std::get<store::Key>(other[0]));
      theirs.resize(std::max<size_t>(theirs.size(), 1));
      std::ranges::move(theirs, std::back_inserter(blamed.back().elsewhere));
    }
  }
  return publish::messages(store::findings_of(context.database, one.id), blamed, pull_request_of);
}

std::map<long, Message> messages_of(const Context &context, publish::Forge *forge,
                                    const Case &one) {
  if (one.verdict.empty() || one.merged_into != 0)
    return {};
  if (one.kind == Case::Kind::post_commit)
    return branch_messages(context, forge, one);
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

void assemble(store::Database &database, long pull_request, bool approved) {
  std::vector<Section> sections = store::select<Section>(
      database, "WHERE pull_request = ? ORDER BY news DESC, case_id DESC", {pull_request});
  Comment comment = store::select_one<Comment>(database, "WHERE pull_request = ?", {pull_request})
                        .value_or(Comment{.pull_request = pull_request});
  if (sections.empty() && comment.forge_id == 0 && comment.last_sent == 0) {
    database.write("DELETE FROM comments WHERE pull_request = ?", {pull_request});
    return;
  }
  Strings texts;
  for (const Section &section : sections)
    texts.push_back(section.text);
  if (texts.empty())
    texts.emplace_back("**Withdrawn.** Another look has not confirmed what stood here.\n");
  std::string body = fmt::format("{}\n{}", comment_marker, triage::joined(texts));
  // A held comment is queued again even if its text is unchanged, because it may now be worth
  // posting.
  if (body == comment.body && comment.state != Comment::State::held)
    return;
  comment.body = body;
  comment.state = Comment::State::pending;
  comment.approved = comment.approved || approved;
  store::save(database, comment);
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
    std::set<long> concerned;
    for (const Section &section : store::select<Section>(database, "WHERE case_id = ?", {one.id}))
      concerned.insert(section.pull_request);
    database.write("DELETE FROM sections WHERE case_id = ?", {one.id});
    for (const auto &[number, message] : messages) {
      store::save(database, Section{one.id, number, message.text + footer(context, one),
                                    message.news && one.closed == 0});
      concerned.insert(number);
    }
    for (long number : concerned) {
      // Keep the "outdated" notice for an earlier head of the pull request only until there is a
      // newer section.
      database.write(
          "DELETE FROM sections WHERE pull_request = ?1 AND case_id IN (SELECT id FROM "
          "cases WHERE closed > 0 AND kind = 'premerge') AND (case_id < (SELECT max(case_id) "
          "FROM sections WHERE pull_request = ?1))",
          {number});
      assemble(database, number, one.approved);
    }
    current->published = true;
    store::save(database, *current);
  });
}

} // namespace culprit::service
