#include "fleet/fleet_lab.hpp"

#include "builds/needs.hpp"
#include "labs.hpp"
#include "runners/lit_runner.hpp"
#include "runners/unit_runner.hpp"

namespace culprit::bisect {
namespace {

using enum Observation::State;

/// A Buildbot on MySQL keeps at most 64 KiB in a property, with its quoting.
constexpr size_t max_list_bytes = 56'000;

std::string journal_name(const Fleet &fleet, const Subject &subject, const Id &bad_tree) {
  const auto *output = std::get_if<BuildOutput>(&subject);
  return journal_prefix(fleet, bad_tree) +
         digest(test_path(subject) + "\n" + (output != nullptr ? output->target : ""));
}

bool shows(const Observation &seen, const Failure &failure) {
  return std::ranges::any_of(seen.failures, [&](const Sighting &sighting) {
    return Signature(failure).matches(Signature(sighting.failure));
  });
}

} // namespace

std::string journal_prefix(const Fleet &fleet, const Id &bad_tree) {
  return digest(fleet.address() + "\n" + bad_tree) + "-";
}

FleetLab::FleetLab(const Repository &repository, Fleet &fleet, FleetLimits limits,
                   const fs::path &folder, const TestSettings &settings, Subject subject,
                   Timeline timeline, Progress &progress)
    : repository_(repository), settings_(settings), progress_(progress),
      subject_(std::move(subject)), timeline_(std::move(timeline)),
      history_(repository, timeline_, clues_of(repository, subject_, timeline_), {}),
      bad_tree_(history_.own_tree(timeline_.commits[timeline_.bad])),
      journal_(folder / journal_name(fleet, subject_, bad_tree_)),
      dispatcher_(fleet, limits, *this, journal_, progress) {
  if (!journal_.probes().empty() || !journal_.open_orders().empty())
    progress.note(fmt::format("resuming after {}, with {} on the fleet",
                              counted(journal_.probes().size(), "probe"),
                              journal_.open_orders().size()));
}

Observation FleetLab::observe(const Probe &probe, unsigned runs) {
  Question question{probe, runs};
  std::erase(expected_, question);
  std::vector<Question> wanted{question};
  wanted.insert(wanted.end(), expected_.begin(), expected_.end());
  dispatcher_.wait(wanted, 1);
  return observed_.emplace_back(question, dispatcher_.take(question)).second;
}

Strings FleetLab::doubtful_workers(const Failure &failure) const {
  Strings doubtful;
  for (const auto &[question, seen] : observed_)
    if ((seen.passes > 0 || seen.state == not_run) && !has(doubtful, seen.worker))
      doubtful.push_back(seen.worker);
  for (const auto &[question, seen] : observed_)
    if (shows(seen, failure))
      std::erase(doubtful, seen.worker);
  return doubtful;
}

bool FleetLab::is_trusted() const {
  const std::vector<Sighting> &of_bad = observed_.front().second.failures;
  return !of_bad.empty() && doubtful_workers(of_bad.front().failure).empty();
}

FleetLab::Check FleetLab::check_workers(const Failure &failure) {
  Question failing = std::ranges::find_if(observed_, [&](const auto &one) {
                       return shows(one.second, failure);
                     })->first;
  std::vector<Question> wanted;
  for (const std::string &worker : doubtful_workers(failure))
    wanted.push_back({failing.probe, failing.runs, worker});
  Check result = wanted.empty() ? Check::needless : Check::alike;
  for (; !wanted.empty(); wanted.erase(wanted.begin())) {
    dispatcher_.wait(wanted, 1);
    const std::string &worker = wanted.front().worker;
    if (Observation seen = dispatcher_.take(wanted.front());
        seen.worker == worker && shows(seen, failure))
      continue;
    journal_.bar(worker);
    progress_.note(fmt::format(
        "the worker {} has not shown the failure, so its answers are left out", worker));
    result = Check::some_barred;
  }
  return result;
}

std::vector<Probe> FleetLab::remembered() {
  std::vector<Probe> probes = journal_.probes();
  for (const auto &[question, key] : journal_.open_orders())
    probes.push_back(question.probe);
  return probes;
}

Survey FleetLab::survey(const std::vector<Id> &commits) {
  return history_.survey(BuildGraph(history_.layout()), commits, bad_tree_);
}

Strings FleetLab::targets_in(const Order &order) const {
  if (const auto *output = std::get_if<BuildOutput>(&subject_))
    return {output->target};
  const Suite *suite = suite_of(order.test, history_.layout());
  if (std::optional<UnitTest> unit = UnitTest::of(order.test); unit && suite != nullptr)
    return UnitRunner(*suite, history_.layout(), *unit, {}).targets();
  auto parsed = lit::parse(test_text(order), settings_.allowed_tools);
  const auto *replayable = std::get_if<lit::Test>(&parsed);
  return replayable != nullptr ? replayable->tools() : Strings();
}

/// Even without the test the tools are built, to show that a revert which removes it builds.
std::string FleetLab::test_text(const Order &order) const {
  std::optional<std::string> text = repository_.read(order.tree, order.test);
  return text ? *text : repository_.read(bad_tree_, test_path(subject_)).value_or("");
}

void FleetLab::describe_suite(Order &order) const {
  for (const std::string &name : smallest_config(repository_, bad_tree_, subject_, {}).projects)
    (project_named(name)->is_runtime() ? order.runtimes : order.projects).push_back(name);
  const Layout &layout = history_.layout();
  const Suite *suite = suite_of(order.test, layout);
  if (suite == nullptr)
    return;
  if (std::optional<UnitTest> unit = UnitTest::of(order.test)) {
    order.test = unit->output(*suite, layout);
    order.filter = unit->filter();
    return;
  }
  const auto &test = std::get<LitTest>(subject_);
  order.first_targets = LitRunner(*suite, layout, {{{order.test}, test_text(order)}}, {}).targets();
  if (suite->project().is_runtime())
    order.site = {suite->build_folder(), test.suite,
                  order.test.substr(suite->tests_in(layout).size() + 1)};
}

std::variant<Order, Observation> FleetLab::order_for(const Question &question) {
  const Probe &probe = question.probe;
  auto tree = history_.tree_of(probe);
  if (const auto *stuck = std::get_if<GitHistory::Stuck>(&tree))
    return Observation{conflict, "has a conflict in " + stuck->path};
  Order order{
      .probe = probe,
      .runs = question.runs,
      .tree = std::get<Id>(tree),
  };
  if (std::holds_alternative<LitTest>(subject_))
    order.test = history_.path_in(probe, order.tree);
  order.targets = targets_in(order);
  describe_suite(order);
  // An early answer is checked by putting the commit back in the same build folder. Here that would
  // be another worker's, so the revert is built clean instead.
  order.probe.clean = probe.clean || probe.reverts.size() == 1;
  if (!probe.test_from.empty())
    order.pinned = history_.pinned_files(probe.test_from);
  if (!probe.whole_revert)
    for (const Change &change : repository_.changes(history_.own_tree(probe.commit), order.tree))
      if (std::ranges::none_of(order.pinned, [&](const std::string &pinned) {
            return change.path == pinned || is_under(change.path, pinned);
          }))
        order.undone.push_back(change.path);
  if (join(order.undone, "\n").size() > max_list_bytes)
    return Observation{unbuildable, fmt::format("cannot be sent to a worker, as it changes {}",
                                                counted(order.undone.size(), "file"))};
  return order;
}

Observation FleetLab::judge_runs(const Id &tree, const std::string &test,
                                 const Delivery &delivery) {
  if (delivery.runs.empty())
    return {unbuildable, fmt::format("cannot be run: lit gives no result, and ends with: {}",
                                     trim(last_lines(delivery.test_log, 1)))};
  std::string text = repository_.read(tree, test).value_or("");
  Observation seen;
  for (TestRun run : delivery.runs) {
    if (run.code == TestRun::Code::unsupported)
      return {.state = not_run,
              .detail = "cannot be run: it is unsupported on the worker",
              .is_disabled = true};
    if (run.code == TestRun::Code::xfail &&
        (tree == bad_tree_ || !history_.has_xfails_of_bad(tree, test)))
      return {.state = not_run,
              .detail = "cannot be run: it is marked XFAIL, and fails as expected",
              .is_disabled = true};
    if (run.code != TestRun::Code::fail) {
      ++seen.passes;
      continue;
    }
    Failure &failure = run.failure;
    if (failure.kind == Kind::infrastructure)
      return {broken_host, failure.message.empty() ? "the test was killed"
                                                   : "the test says: " + failure.message};
    locate_failure(failure, text, run.run_line);
    count_failure(seen, failure);
  }
  std::ranges::stable_sort(seen.failures, std::greater(), &Sighting::count);
  return seen;
}

Observation FleetLab::judge(const Probe &probe, const Delivery &delivery) {
  Id tree = std::get<Id>(history_.tree_of(probe));
  if (delivery.end == Delivery::End::other_tree)
    return {unbuildable, "cannot be run: the worker's git makes another tree of it"};
  BuildResult build = Tools{.targets = delivery.built};
  if (delivery.end == Delivery::End::unbuildable)
    build = failure_in(delivery.build_log);
  if (const auto *output = std::get_if<BuildOutput>(&subject_))
    return observation_of(build,
                          {output->target, history_.source_in(probe, tree), tree == bad_tree_});
  if (const auto *failed = std::get_if<BuildFailed>(&build))
    return observation_of(*failed);
  return delivery.end == Delivery::End::done
             ? judge_runs(tree, history_.path_in(probe, tree), delivery)
             : Observation{no_test, "lacks the test"};
}

Observation FleetLab::read(const Question &question, const Delivery &delivery) {
  Observation seen = judge(question.probe, delivery);
  seen.worker = delivery.worker;
  Strings heading{fmt::format("On {}.", delivery.origin)};
  delivery.cache.explain(heading);
  seen.log = fmt::format("{}\n{}{}", join(heading, "\n"), end_of_log(delivery.build_log),
                         end_of_log(delivery.test_log));
  return seen;
}

} // namespace culprit::bisect
