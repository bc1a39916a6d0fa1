// The queue of reports: which is read next, and what becomes of one that cannot be.
#include "net/http.hpp"
#include "service/reading.hpp"
#include "store/inbox.hpp"

namespace culprit::service {
namespace {

using store::Report;

/// A report is dropped after this many failed attempts. Those that fail because a service is
/// unavailable do not count.
constexpr unsigned max_attempts = 10;
/// A report that has waited this long for a service is dropped: later builds are more informative,
/// and need its place in the queue.
constexpr store::Time max_wait = 3 * store::one_day;

class ReportReader : public Loop {
public:
  ReportReader(const Context &context, Report::Needs needs) : context_(context), needs_(needs) {
    if (needs == Report::Needs::forge && !context.config.forge.repository.empty())
      forge_ = publish::connect(context.config.forge);
  }

  bool step() override {
    std::vector<Report> batch = store::waiting_reports(context_.database, needs_);
    if (batch.empty())
      return false;
    bisect::Repository repository = context_.mirror.open();
    for (const Report &report : batch) {
      throw_if_interrupted();
      read(repository, report);
    }
    return true;
  }

private:
  void read(const bisect::Repository &repository, Report report) {
    try {
      read_report(context_, repository, forge_.get(), report);
      return;
    } catch (const NeedsService &needed) {
      report.needs = needed.service;
      store::save_report(context_.database, report);
      return;
    } catch (const store::Broken &) {
      throw;
    } catch (const Interrupted &) {
      throw;
    } catch (const NoResult &reason) {
      report.state = Report::State::dropped;
      report.note = reason.what();
    } catch (const net::Unavailable &absent) {
      double waited = store::now() - report.received;
      report.not_before = std::min(store::now() + waited / 2, context_.next_try(5));
      report.not_before = std::max(report.not_before, context_.next_try(0, absent.retry_after));
      report.state = waited < max_wait ? Report::State::waiting : Report::State::dropped;
      report.note = absent.what();
    } catch (const std::exception &error) {
      report.not_before = context_.next_try(report.attempts++);
      report.state =
          report.attempts < max_attempts ? Report::State::waiting : Report::State::dropped;
      report.note = error.what();
    }
    store::save_report(context_.database, report);
    Context::log(fmt::format("report {} is {}: {}", report.id, name_of(report.state), report.note));
  }

  const Context &context_;
  Report::Needs needs_;
  std::unique_ptr<publish::Forge> forge_;
};

} // namespace

std::unique_ptr<Loop> report_reader(const Context &context, Report::Needs needs) {
  return std::make_unique<ReportReader>(context, needs);
}

} // namespace culprit::service
