// What goes to the forge: comments, and the pull requests that revert culprits.
#pragma once

#include "store/database.hpp"
#include "store/records.hpp"

#include <optional>

namespace culprit::store {

/// Replaces what the case says, and returns the pull requests on which it says or said something.
std::vector<long> set_sections(Database &database, Key case_id,
                               const std::vector<Section> &sections);
/// In the order in which they stand in the comment.
std::vector<Section> sections_on(Database &database, long pull_request);

std::optional<Comment> comment_on(Database &database, long pull_request);
void save_comment(Database &database, const Comment &comment);
void remove_comment(Database &database, long pull_request);
/// Edits the current row in one transaction. Does nothing if it is gone.
void change_comment(Database &database, long pull_request,
                    const std::function<void(Comment &)> &edit);
/// Those that are pending, and whose time has come.
std::vector<Comment> due_comments(Database &database);
/// Those for whose unseen POSTs it is time to search.
std::vector<Comment> comments_to_search_for(Database &database);
void queue_held_comments(Database &database);
std::int64_t new_comments_since(Database &database, Time time, long other_than);

/// Does nothing if the culprit has a revert already, unless that was never sent.
void offer_revert(Database &database, Key case_id, const std::string &culprit);
std::vector<Revert> reverts_of(Database &database, Key case_id);
/// Those that are not closed, and whose time has come.
std::vector<Revert> due_reverts(Database &database);
void change_revert(Database &database, const std::string &culprit,
                   const std::function<void(Revert &)> &edit);
void remove_revert(Database &database, const std::string &culprit);
std::int64_t reverts_sent_since(Database &database, Time time, const std::string &other_than);

} // namespace culprit::store
