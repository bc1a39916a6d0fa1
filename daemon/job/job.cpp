#include "job/job.hpp"

#include "buildbot/fleet.hpp"
#include "culprit/core/error.hpp"
#include "job/program.hpp"

namespace culprit::job {
namespace {

std::vector<triage::Diagnosis> perform_task(const Triage &task, const Job &job,
                                            Listener &listener) {
  std::string test;
  triage::Settings settings{
      job.build,
      job.test,
      reducer_settings(job.test),
      {.timeline = task.timeline, .quick = task.quick, .explain = task.explain},
      job.results};
  settings.fleet = buildbot::access_to(task.fleet);
  settings.on_test = [&](const std::string &name) { test = name; };
  settings.search.on_probe = [&](const bisect::ProbeRecord &record, std::string_view log) {
    listener.probed(test, record, log);
  };
  settings.search.on_early_answer = [&](const bisect::Id &id) { listener.early_answer(id); };
  settings.reducer.on_best = [&](reducer::Size size) { listener.shrunk(test, size); };
  return triage::triage(task.report, bisect::Repository(task.repo), settings, listener);
}

std::vector<triage::Diagnosis> perform_task(const Reduce &task, const Job &job,
                                            Listener &listener) {
  TempDir scratch;
  reducer::Request request = reducer_settings(job.test);
  request.input = scratch / "input" / task.name;
  request.output = scratch / "reproducer.ll";
  request.chooses_extension = true;
  request.adds_test = true;
  request.command = task.command;
  if (!task.command.empty())
    request.command.front() = bisect::installed_tool(task.command.front(), job.test);
  request.on_best = [&](reducer::Size size) { listener.shrunk(task.name, size); };
  write_file(request.input, task.text);
  triage::Reproducer found{.result = reducer::reduce(request, listener),
                           .fails_on = "the installed LLVM"};
  throw_if_interrupted();
  found.file = found.result.file.filename();
  found.text = read_file(found.result.file);
  found.result.command.front() = tool_name(found.result.command.front());
  return {{.tests = {task.name}, .reproducer = found}};
}

std::vector<triage::Diagnosis> perform_task(const Warm &task, const Job &job, Listener &listener) {
  bisect::Repository repository(task.repo);
  bisect::Bisector(repository, job.build, job.test, listener).warm(task.commit, task.choice);
  return {};
}

} // namespace

bool Job::is_untrusted() const {
  const auto *triage = std::get_if<Triage>(&task);
  return triage != nullptr ? triage->timeline.premerge : std::holds_alternative<Reduce>(task);
}

reducer::Request reducer_settings(const bisect::TestSettings &test) {
  return {.limits = test.limits,
          .fork_server = fork_server_library(),
          .installed_llvm = test.installed_llvm,
          .allowed_tools = test.allowed_tools,
          .features = test.features};
}

std::vector<triage::Diagnosis> perform(const Job &job, Listener &listener) {
  return std::visit([&](const auto &task) { return perform_task(task, job, listener); }, job.task);
}

} // namespace culprit::job
