#include "store/outbox.hpp"

#include "store/tables.hpp"

#include <set>

namespace culprit::store {

std::vector<long> set_sections(Database &database, Key case_id,
                               const std::vector<Section> &sections) {
  std::set<long> concerned;
  for (const Section &section : select<Section>(database, "WHERE case_id = ?", {case_id}))
    concerned.insert(section.pull_request);
  database.write("DELETE FROM sections WHERE case_id = ?", {case_id});
  for (const Section &section : sections) {
    save(database, section);
    concerned.insert(section.pull_request);
  }
  // The notice that an earlier head's answer is outdated stays only until there is a newer section.
  for (long pull_request : concerned)
    database.write("DELETE FROM sections WHERE pull_request = ?1 AND case_id IN (SELECT id FROM "
                   "cases WHERE closed > 0 AND kind = 'premerge') AND (case_id < (SELECT "
                   "max(case_id) FROM sections WHERE pull_request = ?1))",
                   {pull_request});
  return {concerned.begin(), concerned.end()};
}

std::vector<Section> sections_on(Database &database, long pull_request) {
  return select<Section>(database, "WHERE pull_request = ? ORDER BY news DESC, case_id DESC",
                         {pull_request});
}

std::optional<Comment> comment_on(Database &database, long pull_request) {
  return select_one<Comment>(database, "WHERE pull_request = ?", {pull_request});
}

void save_comment(Database &database, const Comment &comment) { save(database, comment); }

void remove_comment(Database &database, long pull_request) {
  database.write("DELETE FROM comments WHERE pull_request = ?", {pull_request});
}

void change_comment(Database &database, long pull_request,
                    const std::function<void(Comment &)> &edit) {
  database.transaction([&] {
    if (std::optional<Comment> current = comment_on(database, pull_request)) {
      edit(*current);
      save(database, *current);
    }
  });
}

std::vector<Comment> due_comments(Database &database) {
  return select<Comment>(database, "WHERE state = 'pending' AND not_before <= ?", {now()});
}

std::vector<Comment> comments_to_search_for(Database &database) {
  return select<Comment>(
      database, "WHERE unseen_posts > 0 AND state != 'pending' AND next_search <= ?", {now()});
}

void queue_held_comments(Database &database) {
  database.write("UPDATE comments SET state = 'pending' WHERE state = 'held'");
}

std::int64_t new_comments_since(Database &database, Time time, long other_than) {
  return number(database,
                "SELECT count(*) FROM comments WHERE first_sent > ? AND pull_request != ?",
                {time, other_than});
}

void offer_revert(Database &database, Key case_id, const std::string &culprit) {
  std::optional<Revert> known = select_one<Revert>(database, "WHERE culprit = ?", {culprit});
  if (!known || (known->sent == 0 && known->case_id != case_id))
    save(database, Revert{.culprit = culprit, .case_id = case_id});
}

std::vector<Revert> reverts_of(Database &database, Key case_id) {
  return select<Revert>(database, "WHERE case_id = ? ORDER BY rowid", {case_id});
}

std::vector<Revert> due_reverts(Database &database) {
  return select<Revert>(database, "WHERE state != 'closed' AND not_before <= ? ORDER BY rowid",
                        {now()});
}

void change_revert(Database &database, const std::string &culprit,
                   const std::function<void(Revert &)> &edit) {
  database.transaction([&] {
    if (auto current = select_one<Revert>(database, "WHERE culprit = ?", {culprit})) {
      edit(*current);
      save(database, *current);
    }
  });
}

void remove_revert(Database &database, const std::string &culprit) {
  database.write("DELETE FROM reverts WHERE culprit = ?", {culprit});
}

std::int64_t reverts_sent_since(Database &database, Time time, const std::string &other_than) {
  return number(database, "SELECT count(*) FROM reverts WHERE sent > ? AND culprit != ?",
                {time, other_than});
}

} // namespace culprit::store
