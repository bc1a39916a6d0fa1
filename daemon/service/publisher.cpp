// Posts comments so that none is lost or duplicated. A POST is not idempotent, so each is recorded
// before it is sent, and is preceded by a search of the pull request for an existing comment.
#include "net/http.hpp"
#include "publish/bot_comment.hpp"
#include "service/composer.hpp"
#include "store/outbox.hpp"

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
        store::queue_held_comments(database_);
      reviewed_held_ = true;
    }
    // A case whose comment cannot be composed must not keep the other comments from being sent.
    std::exception_ptr trouble;
    for (const store::Case &one : store::unpublished_cases(database_)) {
      try {
        compose_comments(context_, forge_.get(), one);
      } catch (const Error &) {
        trouble = std::current_exception();
      }
    }
    for (const Comment &comment : store::due_comments(database_))
      attempt(comment);
    if (context_.config.forge.can_post())
      for (const Comment &comment : store::comments_to_search_for(database_))
        search_for_twins(comment);
    if (trouble)
      std::rethrow_exception(trouble);
    return false;
  }

private:
  /// Edits the comment's current row, reading it again because someone may have approved it in the
  /// meantime.
  void change(const Comment &comment, const std::function<void(Comment &)> &edit) {
    store::change_comment(database_, comment.pull_request, edit);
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
    if (!settings.can_post()) {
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
    } catch (const publish::Locked &) {
      change(comment, [&](Comment &current) {
        current.unseen_posts = comment.unseen_posts;
        current.first_sent = comment.first_sent;
      });
      hold(comment, "the pull request is locked");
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
      current.approved = false;
      if (current.forge_id != posted.id && current.unseen_posts > 0)
        --current.unseen_posts;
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

  /// Returns Culprit's comment on the pull request: the known one, or else the oldest. Any other is
  /// a twin from a repeated request, and is deleted.
  std::optional<publish::PostedComment> find(const Comment &comment) {
    std::vector<publish::PostedComment> found =
        forge_->own_comments(comment.pull_request, publish::comment_marker);
    std::ranges::stable_partition(found,
                                  [&](const auto &one) { return one.id == comment.forge_id; });
    for (size_t i = 1; i < found.size(); ++i) {
      forge_->delete_comment(found[i].id);
      change(comment,
             [](Comment &current) { current.unseen_posts -= std::min(current.unseen_posts, 1U); });
    }
    return found.empty() ? std::nullopt : std::optional(found.front());
  }

  /// A POST that has got no reply may take effect long after another has. So the pull request is
  /// searched for a day, at growing intervals.
  void search_for_twins(const Comment &comment) {
    double age = store::now() - comment.last_sent;
    change(comment, [&](Comment &current) {
      current.next_search = store::now() + std::max(context_.config.daemon.poll.count(), age / 2);
      if (age > store::one_day)
        current.unseen_posts = 0;
    });
    // What has landed after all may say something that no longer holds.
    if (std::optional<publish::PostedComment> found = find(comment);
        found && found->id != comment.forge_id)
      change(comment, [&](Comment &current) {
        current.forge_id = found->id;
        current.unseen_posts -= std::min(current.unseen_posts, 1U);
        current.state = Comment::State::pending;
      });
  }

  bool is_capped(const Comment &comment) const {
    return !comment.approved &&
           store::new_comments_since(database_, store::now() - store::one_day,
                                     comment.pull_request) >= context_.config.forge.daily_cap;
  }

  void send(const Comment &comment) {
    if (comment.forge_id != 0) {
      edit(comment, comment.forge_id);
      return;
    }
    bool is_news =
        comment.approved || std::ranges::any_of(store::sections_on(database_, comment.pull_request),
                                                &store::Section::news);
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

    if (std::optional<publish::PostedComment> found = find(comment)) {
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
      current.next_search = 0;
      ++current.unseen_posts;
      if (current.first_sent == 0)
        current.first_sent = current.last_sent;
    });
    publish::PostedComment posted = forge_->add_comment(comment.pull_request, comment.body);
    if (comment.last_sent != 0)
      if (auto oldest = find(comment); oldest && oldest->id != posted.id) {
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
