// Posts comments so that none is lost or duplicated. A POST is not idempotent, so each is recorded
// before it is sent, and is preceded by a search of the pull request for an existing comment.
#include "net/http.hpp"
#include "service/composer.hpp"

namespace culprit::service {
namespace {

using store::Comment;

class Publisher : public Loop {
public:
  explicit Publisher(const Context &context) : context_(context), database_(context.database) {
    if (!context.config.forge.repository.empty())
      forge_ = publish::connect(context.config.forge);
  }

  bool step() override {
    if (!reviewed_held_) {
      // Review held comments once at startup, because posting may have been enabled since.
      if (context_.config.forge.post)
        database_.write("UPDATE comments SET state = 'pending' WHERE state = 'held'");
      reviewed_held_ = true;
    }
    // A case whose comment cannot be composed must not keep the other comments from being sent.
    std::exception_ptr trouble;
    for (const store::Case &one :
         store::select<store::Case>(database_, "WHERE published = 0 ORDER BY id")) {
      try {
        compose_comments(context_, forge_.get(), one);
      } catch (const Error &) {
        trouble = std::current_exception();
      }
    }
    for (const Comment &comment : store::select<Comment>(
             database_, "WHERE state = 'pending' AND not_before <= ?", {store::now()}))
      attempt(comment);
    if (trouble)
      std::rethrow_exception(trouble);
    return false;
  }

private:
  /// Edits the comment's current row, reading it again because someone may have approved it in the
  /// meantime.
  void change(const Comment &comment, const std::function<void(Comment &)> &edit) {
    database_.transaction([&] {
      if (auto current = store::select_one<Comment>(database_, "WHERE pull_request = ?",
                                                    {comment.pull_request})) {
        edit(*current);
        store::save(database_, *current);
      }
    });
  }

  void hold(const Comment &comment, const std::string &why) {
    change(comment, [&](Comment &current) {
      if (current.approved == comment.approved)
        current.state = Comment::State::held;
      current.note = why;
    });
  }

  void put_off(const Comment &comment, store::Time until, const std::string &why) {
    change(comment, [&](Comment &current) {
      current.not_before = current.approved == comment.approved ? until : 0;
      current.note = why;
    });
  }

  void attempt(const Comment &comment) {
    const config::Forge &settings = context_.config.forge;
    if (!forge_ || (!settings.token && settings.app_id.empty())) {
      hold(comment, "no forge with credentials is configured");
      return;
    }
    if (!settings.post && !comment.approved) {
      hold(comment, "this is a dry run");
      return;
    }
    try {
      send(comment);
      context_.complain("forge", "");
    } catch (const store::Broken &) {
      throw;
    } catch (const Error &error) {
      const auto *absent = dynamic_cast<const net::Unavailable *>(&error);
      context_.complain("forge", error.what());
      change(comment, [&](Comment &current) {
        current.not_before = context_.next_try(current.attempts++,
                                               absent != nullptr ? absent->retry_after : Seconds());
        current.note = error.what();
      });
    }
  }

  void settle(const Comment &comment, const publish::PostedComment &posted) {
    change(comment, [&](Comment &current) {
      current.state = Comment::State::posted;
      current.forge_id = posted.id;
      current.url = posted.url;
      current.note.clear();
      current.attempts = 0;
    });
    Context::log(fmt::format("the comment on pull request {} is up to date", comment.pull_request));
  }

  void edit(const Comment &comment, std::int64_t id) {
    if (std::optional<publish::PostedComment> posted = forge_->edit_comment(id, comment.body))
      settle(comment, *posted);
    else
      hold(comment, "someone has deleted it, so it is not posted again");
  }

  /// Returns Culprit's oldest comment on the pull request. Any others are duplicates from a
  /// repeated request, and are deleted.
  std::optional<publish::PostedComment> find(long pull_request) {
    std::vector<publish::PostedComment> found = forge_->own_comments(pull_request, comment_marker);
    for (size_t i = 1; i < found.size(); ++i)
      forge_->delete_comment(found[i].id);
    return found.empty() ? std::nullopt : std::optional(found.front());
  }

  bool is_capped(const Comment &comment) const {
    return !comment.approved &&
           store::number(database_,
                         "SELECT count(*) FROM comments WHERE first_sent > ? AND pull_request != ?",
                         {store::now() - store::one_day, comment.pull_request}) >=
               context_.config.forge.daily_cap;
  }

  void send(const Comment &comment) {
    if (comment.forge_id != 0) {
      edit(comment, comment.forge_id);
      return;
    }
    bool is_news =
        comment.approved ||
        store::number(database_, "SELECT 1 FROM sections WHERE pull_request = ? AND news",
                      {comment.pull_request}) != 0;
    const std::string no_news = "the failure is over, so it is not worth a new comment";
    if (comment.last_sent == 0 && !is_news) {
      hold(comment, no_news);
      return;
    }
    if (comment.last_sent == 0 && is_capped(comment)) {
      put_off(comment, context_.next_try(4),
              fmt::format("forge.daily_cap allows {} a day",
                          counted(context_.config.forge.daily_cap, "new comment")));
      return;
    }

    if (std::optional<publish::PostedComment> found = find(comment.pull_request)) {
      if (trim(found->body) == trim(comment.body))
        settle(comment, *found);
      else
        edit(comment, found->id);
      return;
    }
    // A POST whose reply was lost may still be in progress at the forge, so wait before sending
    // another.
    if (store::Time sure =
            comment.last_sent + std::max(context_.config.daemon.poll, Seconds(2)).count();
        store::now() < sure) {
      put_off(comment, sure, "an earlier request may yet take effect");
      return;
    }
    if (!is_news) {
      hold(comment, no_news);
      return;
    }
    change(comment, [](Comment &current) {
      current.last_sent = store::now();
      if (current.first_sent == 0)
        current.first_sent = current.last_sent;
    });
    publish::PostedComment posted = forge_->add_comment(comment.pull_request, comment.body);
    if (comment.last_sent != 0)
      if (auto oldest = find(comment.pull_request); oldest && oldest->id != posted.id) {
        edit(comment, oldest->id);
        return;
      }
    settle(comment, posted);
  }

  const Context &context_;
  store::Database &database_;
  std::unique_ptr<publish::Forge> forge_;
  bool reviewed_held_ = false;
};

} // namespace

std::unique_ptr<Loop> publisher(const Context &context) {
  return std::make_unique<Publisher>(context);
}

} // namespace culprit::service
