// Keeps a fleet working on the questions that a search expects. An order's key goes into the
// journal before the order goes out, so that neither a restart nor a lost reply sends it twice.
#pragma once

#include "culprit/bisect/fleet.hpp"
#include "journal.hpp"

namespace culprit::bisect {

/// Turns questions into orders, and deliveries into observations.
class Clerk {
public:
  virtual ~Clerk() = default;
  /// An order without its key, or the answer if that needs no worker.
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

  /// The workers that the journal bars get no order, and an answer of theirs is thrown away.
  Dispatcher(Fleet &fleet, FleetLimits limits, Clerk &clerk, Journal &journal, Progress &progress);

  unsigned width();
  /// Works on `wanted`, and on nothing else, until one of its first `needed` has an answer. Returns
  /// the index of that one.
  size_t wait(const std::vector<Question> &wanted, size_t needed);
  /// The answer that `wait` has told of.
  Observation take(const Question &question);
  /// Cancels all that is still out.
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
  std::map<Question, std::string> hopeless_; ///< with the reason
  Tally tally_;
};

} // namespace culprit::bisect
