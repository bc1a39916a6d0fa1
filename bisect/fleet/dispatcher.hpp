// Keeps a fleet of workers busy with the probes that a search expects to need. An order's key is
// written to the journal before the order is sent, so that neither a restart nor a lost reply sends
// it twice.
#pragma once

#include "culprit/bisect/fleet.hpp"
#include "journal.hpp"

namespace culprit::bisect {

/// Translates the search's questions into orders for the fleet, and the fleet's deliveries into
/// observations.
class Clerk {
public:
  virtual ~Clerk() = default;
  /// Returns the order, with its key still unset, or the answer itself if no worker is needed.
  virtual std::variant<Order, Observation> order_for(const Question &question) = 0;
  virtual Observation read(const Question &question, const Delivery &delivery) = 0;
};

class Dispatcher {
public:
  struct Tally {
    unsigned delivered = 0;
    unsigned retried = 0;
    CacheUse cache;

    Tally &operator+=(const Tally &more) {
      delivered += more.delivered;
      retried += more.retried;
      cache += more.cache;
      return *this;
    }
  };

  /// Workers that the journal lists as barred get no orders, and their answers are discarded.
  Dispatcher(Fleet &fleet, FleetLimits limits, Clerk &clerk, Journal &journal, Progress &progress);

  unsigned width();
  /// Runs the probes in `wanted` and cancels all others, until one of the first `needed` has an
  /// answer. Returns the index of that question.
  size_t wait(const std::vector<Question> &wanted, size_t needed);
  /// Returns the answer to a question that `wait` has reported as answered.
  Observation take(const Question &question);
  /// Cancels every order that is still outstanding.
  void close();
  const Tally &tally() const { return tally_; }

private:
  struct Errand {
    std::string key; ///< empty unless an order may be out
    std::optional<Fleet::Ticket> ticket;
    unsigned losses = 0;
    Stopwatch since_loss;
    Stopwatch since_sent;
  };

  void find_tickets();
  void collect();
  void cancel_all_but(const std::vector<Question> &wanted);
  void send(const Question &question);
  void lose(const Question &question, const Lost &lost);
  void forget(const Question &question);
  Strings avoided(const std::vector<Worker> &live) const;

  Fleet &fleet_;
  FleetLimits limits_;
  Clerk &clerk_;
  Journal &journal_;
  Progress &progress_;
  Strings faulty_; ///< workers that have lost an order
  std::map<Question, Errand> errands_;
  std::map<Question, std::string> hopeless_; ///< questions given up on, with the reason
  Tally tally_;
};

} // namespace culprit::bisect
