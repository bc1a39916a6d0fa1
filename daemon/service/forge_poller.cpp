// GitHub never repeats a delivery that has failed, so what the webhook brings is also polled for.
#include "publish/bot_comment.hpp"
#include "service/case_tracker.hpp"
#include "store/inbox.hpp"

namespace culprit::service {
namespace {

/// Each poll reaches back this many seconds, as a comment may be listed a while after its time.
constexpr std::int64_t overlap = 60;
/// An older report is about a head that nobody waits on any more.
constexpr std::int64_t longest_catch_up = 3 * 86400L;

class ForgePoller : public Loop {
public:
  explicit ForgePoller(const Context &context)
      : context_(context), forge_(publish::connect(context.config.forge)),
        mark_("comments of " + context.config.forge.repository) {}

  bool step() override {
    read_comments();
    look_for_closing();
    return false;
  }

private:
  void read_comments() {
    auto now = static_cast<std::int64_t>(store::now());
    if (store::mark(context_.database, mark_).empty())
      store::set_mark(context_.database, mark_, std::to_string(now));
    std::int64_t latest = std::stoll(store::mark(context_.database, mark_));
    std::vector<publish::Remark> remarks =
        forge_->remarks_since(std::max(latest - overlap, now - longest_catch_up));
    std::ranges::stable_sort(remarks, {}, &publish::Remark::written);
    for (const publish::Remark &remark : remarks) {
      if (publish::is_bot(context_.config.forge, remark.author) &&
          !remark.body.starts_with(publish::comment_marker))
        context_.store.add_report(publish::report_of(remark), remark.body);
      latest = std::max(latest, remark.written);
    }
    // A comment on an earlier page may have been edited while the later ones were read.
    store::set_mark(context_.database, mark_, std::to_string(std::min(latest, now)));
  }

  /// Asks about the pull requests of open cases in turn, one per step.
  void look_for_closing() {
    asked_ = store::open_pull_request_after(context_.database, asked_);
    if (asked_ == 0)
      return;
    if (std::optional<publish::PullRequest> pull = forge_->pull_request(asked_);
        pull && !pull->open) {
      bisect::Repository repository = context_.mirror.open();
      CaseTracker(context_, repository)
          .close_premerge(asked_, "the pull request is closed",
                          [](const store::Case &) { return true; });
    }
  }

  const Context &context_;
  std::unique_ptr<publish::Forge> forge_;
  std::string mark_;
  long asked_ = 0;
};

} // namespace

std::unique_ptr<Loop> forge_poller(const Context &context) {
  return std::make_unique<ForgePoller>(context);
}

} // namespace culprit::service
