// Opens one draft pull request for each culprit whose revert is green, and closes it when the
// failure has ended. Like a comment, it is noted before it is sent and searched for before every
// attempt.
#include "net/http.hpp"
#include "publish/revert_request.hpp"
#include "service/case_tracker.hpp"
#include "service/possible_fix.hpp"
#include "service/revert_branch.hpp"
#include "store/outbox.hpp"

namespace culprit::service {
namespace {

using publish::PullRequest;
using store::Case;
using store::Revert;

/// A clock that is ahead can date a commit after the pull request that reverts it.
constexpr std::int64_t clock_skew = 3600;

class Reverter : public Loop {
public:
  explicit Reverter(const Context &context)
      : context_(context), database_(context.database), settings_(context.config.reverts),
        forge_(publish::connect(context.config.forge)) {}

  bool step() override {
    for (const Revert &revert : store::due_reverts(database_)) {
      try {
        attend_to(revert);
      } catch (const store::Broken &) {
        throw;
      } catch (const Error &error) {
        const auto *absent = dynamic_cast<const net::Unavailable *>(&error);
        change(revert, [&](Revert &current) {
          current.not_before = context_.next_try(
              current.attempts++, absent != nullptr ? absent->retry_after : Seconds());
          current.note = error.what();
        });
        Context::log(
            fmt::format("the revert of {}: {}", bisect::short_id(revert.culprit), error.what()));
      }
    }
    return false;
  }

private:
  void change(const Revert &revert, const std::function<void(Revert &)> &edit) {
    store::change_revert(database_, revert.culprit, edit);
  }

  /// Says why nothing is done, and looks again after `steps` doublings of the usual wait.
  void put_off(const Revert &revert, const std::string &why, unsigned steps = 0) {
    change(revert, [&](Revert &current) {
      current.note = why;
      current.not_before = current.asked == revert.asked ? context_.next_try(steps) : 0;
    });
  }

  void settle(const Revert &revert, const PullRequest &pull) {
    change(revert, [&](Revert &current) {
      current.state = pull.open ? Revert::State::open : Revert::State::closed;
      current.pull_request = pull.number;
      current.url = pull.url;
      current.note.clear();
      current.attempts = 0;
    });
    Context::log(fmt::format("the revert of {} is pull request {}, which is {}",
                             bisect::short_id(revert.culprit), pull.number,
                             pull.open ? "open" : "closed"));
  }

  std::string branch_of(const Revert &revert) const {
    return settings_.branch_prefix + "revert-" + bisect::short_id(revert.culprit);
  }

  std::optional<PullRequest> own_among(const std::vector<PullRequest> &pulls,
                                       const Revert &revert) {
    for (const PullRequest &pull : pulls)
      if (pull.branch == branch_of(revert) && lower(pull.author) == lower(forge_->account()))
        return pull;
    return std::nullopt;
  }

  void attend_to(const Revert &revert) {
    std::optional<Case> one = store::find_case(database_, revert.case_id);
    Findings findings = store::findings_of(database_, revert.case_id);
    auto found = std::ranges::find_if(findings, [&](const triage::Diagnosis &candidate) {
      return candidate.finding.culprit == revert.culprit &&
             publish::revert_to_offer(candidate) != nullptr;
    });
    // A run that has given no answer takes nothing away from what was shown.
    bool is_cleared =
        !findings.empty() &&
        std::ranges::none_of(findings, [&](const triage::Diagnosis &candidate) {
          const bisect::Finding &finding = candidate.finding;
          return finding.verdict == bisect::Verdict::inconclusive ||
                 (finding.culprit == revert.culprit && finding.verdict != bisect::Verdict::fixed);
        });
    // A case that a person has closed may still be red, so its pull request is left to them.
    bool is_over =
        !one || is_cleared || !one->green.empty() || one->why_closed == taken_off_the_branch;
    if (revert.state == Revert::State::open)
      watch(revert, is_over);
    else if (is_over || one->closed != 0 || found == findings.end())
      give_up(revert);
    else if (!revert.asked && !settings_.automatic)
      put_off(revert, "it is opened only when a person asks", 4);
    else if (!revert.asked && !context_.config.forge.post)
      put_off(revert, "this is a dry run", 4);
    else if (one->state == Case::State::done)
      open(revert, *one, findings, *found);
  }

  void watch(const Revert &revert, bool is_over) {
    if (!is_over)
      return;
    PullRequest pull = forge_->pull_request(revert.pull_request)
                           .value_or(PullRequest{.number = revert.pull_request, .url = revert.url});
    if (std::exchange(pull.open, false))
      forge_->close_pull_request(pull.number);
    settle(revert, pull);
  }

  /// No pull request is wanted any more, but a POST whose reply was lost may have opened one.
  void give_up(const Revert &revert) {
    if (store::now() - revert.sent > store::one_day)
      store::remove_revert(database_, revert.culprit);
    else if (auto own = own_among(forge_->pull_requests_since(
                                      static_cast<std::int64_t>(revert.sent - store::one_day)),
                                  revert))
      settle(revert, *own);
    else
      put_off(revert, "it is no longer needed", 4);
  }

  void open(const Revert &revert, const Case &one, const Findings &findings,
            const triage::Diagnosis &found) {
    if (!revert.asked && revert.sent == 0 &&
        store::reverts_sent_since(database_, store::now() - store::one_day, revert.culprit) >=
            settings_.daily_cap) {
      put_off(revert, fmt::format("revert.daily_cap allows {} a day", settings_.daily_cap), 4);
      return;
    }
    const bisect::Commit &culprit = found.commits.at(revert.culprit);
    std::vector<PullRequest> pulls = forge_->pull_requests_since(culprit.time - clock_skew);
    if (std::optional<PullRequest> own = own_among(pulls, revert)) {
      settle(revert, *own);
      return;
    }
    std::string base = context_.mirror.branch_name();
    long origin = forge_->pull_request_of(culprit.id).value_or(PullRequest()).number;
    for (const PullRequest &pull : pulls)
      if (pull.open && pull.base == base && publish::addresses(pull, culprit, origin)) {
        put_off(revert, fmt::format("pull request {} reverts or fixes it already", pull.number), 5);
        return;
      }
    bisect::Id tip = context_.mirror.fetch_tip();
    bisect::Repository repository = context_.mirror.open();
    if (bisect::Id fix = possible_fix(repository, one, findings, tip); !fix.empty()) {
      put_off(revert, fmt::format("{} may have fixed it", bisect::short_id(fix)));
      return;
    }
    push(revert, tip,
         triage::revert_steps(repository, tip, *publish::revert_to_offer(found), found, one.url));
    change(revert, [](Revert &current) { current.sent = store::now(); });
    // The forge refuses a second open pull request from one branch, so a late POST doubles none.
    settle(revert, forge_->open_draft({settings_.fork, branch_of(revert), base,
                                       publish::title_of_revert(culprit),
                                       publish::body_of_revert(found, origin)}));
  }

  void push(const Revert &revert, const bisect::Id &tip,
            const std::vector<triage::RevertStep> &steps) {
    if (steps.empty())
      throw Error("the revert no longer applies at the tip; retry the case for a new one");
    publish::PushAccess access = settings_.remote.empty() ? forge_->push_access(settings_.fork)
                                                          : publish::PushAccess{settings_.remote};
    const fs::path &folder = context_.mirror.folder();
    context_.mirror.remote().push(folder, commit_revert(folder, tip, steps, settings_.email),
                                  access.url, access.token, branch_of(revert));
  }

  const Context &context_;
  store::Database &database_;
  const config::Reverts &settings_;
  std::unique_ptr<publish::Forge> forge_;
};

} // namespace

std::unique_ptr<Loop> reverter(const Context &context) {
  return std::make_unique<Reverter>(context);
}

} // namespace culprit::service
