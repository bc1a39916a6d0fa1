#include "fleet/dispatcher.hpp"

#include <random>

namespace culprit::bisect {
namespace {

constexpr unsigned max_tries = 4;
/// Each time an order is lost, the pause before resending it grows by this fraction of
/// `FleetLimits::patience`.
constexpr double pause_per_loss = 1.0 / 60;

std::string new_key() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}", random(), random(), random());
}

/// The polling interval is a twentieth of the time waited so far, so that polling adds about the
/// same share of delay to a build of seconds and to one of an hour.
Seconds pause_after(Seconds waited) { return std::clamp(waited / 20, Seconds(0.3), Seconds(15)); }

} // namespace

Dispatcher::Dispatcher(Fleet &fleet, FleetLimits limits, Clerk &clerk, Journal &journal,
                       Progress &progress)
    : fleet_(fleet), limits_(limits), clerk_(clerk), journal_(journal), progress_(progress) {
  for (const auto &[question, key] : journal.open_orders())
    errands_[question].key = key;
}

unsigned Dispatcher::width() {
  auto workers = static_cast<unsigned>(errands_.size());
  try {
    find_tickets();
    std::vector<Worker> live = fleet_.workers();
    Strings avoid = avoided(live);
    workers = static_cast<unsigned>(std::ranges::count_if(
        live, [&](const Worker &worker) { return worker.available && !has(avoid, worker.name); }));
  } catch (const FleetDown &down) {
    // Only report the outage here; `wait` decides how long it may last.
    progress_.status(down.what());
  }
  return std::max(1U, std::min(workers, limits_.max_probes));
}

/// Returns the workers that an order must avoid. A worker that fails immediately is always idle and
/// would use up every retry, so one that has lost an order is used only when no other is connected.
Strings Dispatcher::avoided(const std::vector<Worker> &live) const {
  Strings all = journal_.barred();
  all.insert(all.end(), faulty_.begin(), faulty_.end());
  for (const Strings &avoid : {all, journal_.barred()})
    if (std::ranges::any_of(live, [&](const Worker &worker) { return !has(avoid, worker.name); }))
      return avoid;
  throw FleetDown("no worker of the builder {}{} is connected", fleet_.name(),
                  journal_.barred().empty() ? "" : " that shows the failure");
}

void Dispatcher::find_tickets() {
  for (auto &[question, errand] : errands_)
    if (!errand.key.empty() && !errand.ticket) {
      errand.ticket = fleet_.find(errand.key);
      // If the reply to an order was lost, the order may still be in transit. Keep its key for a
      // while before concluding that it never arrived.
      if (!errand.ticket && errand.since_sent.elapsed() > limits_.patience * pause_per_loss)
        errand.key.clear();
    }
}

void Dispatcher::forget(const Question &question) {
  journal_.record_order(question, "");
  errands_.erase(question);
}

void Dispatcher::lose(const Question &question, const Lost &lost) {
  unsigned losses = errands_.at(question).losses + 1;
  forget(question);
  if (!lost.worker.empty() && !has(faulty_, lost.worker))
    faulty_.push_back(lost.worker);
  progress_.note(fmt::format("{}: no answer, as {}", question.probe.describe(), lost.why));
  if (losses < max_tries)
    errands_[question].losses = losses;
  else
    hopeless_[question] = fmt::format("{} got no answer in {} tries, the last because {}",
                                      question.probe.describe(), losses, lost.why);
}

void Dispatcher::collect() {
  std::vector<std::pair<Question, Fleet::Ticket>> out;
  for (const auto &[question, errand] : errands_)
    if (errand.ticket)
      out.emplace_back(question, *errand.ticket);
  for (const auto &[question, ticket] : out) {
    OrderState state = fleet_.poll(ticket);
    if (const auto *lost = std::get_if<Lost>(&state))
      lose(question, *lost);
    const auto *delivery = std::get_if<Delivery>(&state);
    if (delivery == nullptr)
      continue;
    tally_.cache += delivery->cache;
    tally_.retried += delivery->restarts;
    if (has(journal_.barred(), delivery->worker)) {
      forget(question);
      continue;
    }
    Observation seen = clerk_.read(question, *delivery);
    if (seen.state == Observation::State::broken_host) {
      lose(question, {fmt::format("{} ({})", seen.detail, delivery->origin), delivery->worker});
      continue;
    }
    ++tally_.delivered;
    journal_.keep(question, seen);
    errands_.erase(question);
  }
}

void Dispatcher::cancel_all_but(const std::vector<Question> &wanted) {
  for (auto next = errands_.begin(); next != errands_.end();) {
    const auto &[question, errand] = *next;
    if (has(wanted, question)) {
      ++next;
      continue;
    }
    if (errand.ticket) {
      try {
        fleet_.cancel(*errand.ticket);
        progress_.note(question.probe.describe() + ": cancelled, as it is no longer needed");
      } catch (const FleetRefuses &refusal) {
        progress_.note(fmt::format("a needless probe runs on, as {}", refusal.what()));
      }
    }
    journal_.record_order(question, "");
    next = errands_.erase(next);
  }
}

void Dispatcher::send(const Question &question) {
  if (journal_.holds(question) || hopeless_.contains(question))
    return;
  Errand &errand = errands_[question];
  if (!errand.key.empty() && !errand.ticket)
    throw FleetDown("the order for {} is not confirmed", question.probe.describe());
  if (errand.ticket ||
      errand.since_loss.elapsed() < limits_.patience * pause_per_loss * errand.losses)
    return;
  auto written = clerk_.order_for(question);
  if (const auto *answer = std::get_if<Observation>(&written)) {
    journal_.keep(question, *answer);
    errands_.erase(question);
    return;
  }
  auto &order = std::get<Order>(written);
  order.worker = question.worker;
  if (order.worker.empty() && (!journal_.barred().empty() || !faulty_.empty()))
    order.avoid = avoided(fleet_.workers());
  order.key = errand.key = new_key();
  errand.since_sent = {};
  journal_.record_order(question, order.key);
  errand.ticket = fleet_.start(order);
  if (errand.losses > 0)
    ++tally_.retried;
}

size_t Dispatcher::wait(const std::vector<Question> &wanted, size_t needed) {
  auto answered = [&] {
    size_t i = 0;
    while (i < needed && !journal_.holds(wanted[i]) && !hopeless_.contains(wanted[i]))
      ++i;
    return i;
  };
  Stopwatch waited;
  std::optional<Stopwatch> outage;
  // If the journal already has an answer, the loop sends and cancels nothing. A resumed search
  // therefore leaves the fleet alone until it has replayed up to where it stopped.
  for (bool is_first = true; answered() == needed; is_first = false) {
    if (!is_first)
      wait_readable({}, pause_after(waited.elapsed()));
    try {
      find_tickets();
      collect();
      cancel_all_but(wanted);
      if (answered() < needed)
        break;
      for (const Question &question : wanted)
        send(question);
      outage.reset();
      progress_.status(
          fmt::format("waiting for {} on {}", counted(errands_.size(), "probe"), fleet_.name()));
    } catch (const FleetDown &down) {
      if (!outage) {
        progress_.note(fmt::format("waiting for the fleet: {}", down.what()));
        outage.emplace();
      } else if (outage->elapsed() > limits_.patience) {
        hopeless_[wanted.front()] =
            fmt::format("for {:.0f} s, {}", outage->elapsed().count(), down.what());
      }
    }
  }
  return answered();
}

Observation Dispatcher::take(const Question &question) {
  if (std::optional<Observation> known = journal_.take(question))
    return *known;
  return {Observation::State::broken_host, hopeless_.at(question)};
}

void Dispatcher::close() {
  try {
    find_tickets();
    cancel_all_but({});
  } catch (const Error &down) {
    // A failure to cancel must not replace the outcome of the search.
    progress_.note(fmt::format("{} may be left on the fleet: {}", counted(errands_.size(), "probe"),
                               down.what()));
  }
}

} // namespace culprit::bisect
