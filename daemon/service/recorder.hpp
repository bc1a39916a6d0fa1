// Stores a running case's intermediate results for the board, and stops the run when it is no
// longer wanted.
#pragma once

#include "job/job.hpp"
#include "service/context.hpp"

namespace culprit::service {

class Recorder : public job::Listener {
public:
  Recorder(const Context &context, store::Case one) : context_(context), case_(std::move(one)) {}

  void status(std::string_view text) override;
  void note(std::string_view text) override;
  void probed(const std::string &test, const bisect::ProbeRecord &record,
              std::string_view log) override;
  void early_answer(const bisect::Id &commit) override;
  void shrunk(const std::string &test, reducer::Size size) override;
  bool goes_on() override;

  /// Stores the status and the sizes, which are buffered to limit the number of writes.
  void flush();

private:
  const Context &context_;
  store::Case case_;
  Stopwatch clock_;
  Stopwatch since_flush_;
  std::string status_;
  std::vector<store::Size> sizes_;
  Strings reduced_;
  Strings fail_alone_; ///< the commits with each of which an earlier tree has failed
};

} // namespace culprit::service
