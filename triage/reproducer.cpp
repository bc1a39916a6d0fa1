#include "triage/reproducer.hpp"

#include "culprit/core/error.hpp"
#include "culprit/core/pattern.hpp"

namespace culprit::triage {
namespace {

bool is_clang_crash(const Failure &failure) {
  static const Pattern clang(R"(^clang(?:\+\+|-cl|-\d+)?$)");
  return failure.kind == Kind::crash && matches(failure.tool, clang);
}

/// The arguments of the clang that crashed, from the output of Culprit's own run of the test.
/// Without a stack dump they are those of the last clang that lit has started.
Strings clang_arguments_in(std::string_view output) {
  static const Pattern dumped(R"(Program arguments: \S*clang\S* (.*))");
  static const Pattern started(R"(^(?:\+|# executed command:) \S*/clang(?:\+\+)? (.*))");
  std::string arguments;
  if (!matches(output, dumped, &arguments))
    for (std::string_view line : lines_of(output))
      matches(line, started, &arguments);
  auto parsed = shell::parse("clang " + arguments);
  const auto *line = std::get_if<shell::CommandLine>(&parsed);
  if (line == nullptr || arguments.empty())
    throw NoResult("clang's arguments are not in the test's output");
  const Strings &words = line->front().commands.front().words;
  return {words.begin() + 1, words.end()};
}

/// The test itself, unless it has had clang compile another file.
fs::path source_among(const Strings &arguments, const fs::path &test) {
  static const Pattern source(R"(^/.*\.(?:c|cc|cpp|cxx|i|ii|m|mm|cl|cu|hip|hlsl|ll)$)");
  auto found = std::ranges::find_if(arguments.rbegin(), arguments.rend(),
                                    [](const std::string &word) { return matches(word, source); });
  return has(arguments, test) || found == arguments.rend() ? test : fs::path(*found);
}

} // namespace

void add_reproducer(Diagnosis &one, const Investigated &investigated,
                    const bisect::Repository &repository, Prober &prober, reducer::Request request,
                    const fs::path &folder, Progress &progress) {
  bisect::Finding &finding = one.finding;
  if (!finding.fails_on || !finding.failure || finding.failure->kind == Kind::xpass)
    return;
  const bisect::LitTest &test = investigated.test;
  Strings also;
  bisect::Probe failing = *finding.fails_on;
  std::optional<bisect::Probe> passing = finding.passes_on;
  bisect::Id tree =
      repository.commit(failing.test_from.empty() ? failing.commit : failing.test_from).tree;
  if (is_clang_crash(*finding.failure))
    also = {"clang", "llc", "opt"};
  else if (bisect::UnitTest::of(test.path) ||
           std::holds_alternative<CouldNotRun>(
               lit::parse(repository.read(tree, test.path).value_or(""), request.allowed_tools)))
    return;
  if (!finding.probe_builder.empty()) {
    std::optional<bisect::Finding> here;
    std::string obstacle = "the reducer runs on Culprit's own machine, where this does not fail";
    try {
      here = prober.repeat_here(test, investigated.request, finding);
    } catch (const Error &error) {
      obstacle = error.what();
    }
    if (!here) {
      finding.notes.push_back(fmt::format("There is no reproducer: {}.", obstacle));
      return;
    }
    failing = *here->fails_on;
    passing = here->passes_on;
  }

  Reproducer reproducer{.file = folder / "reproducer.ll", .fails_on = failing.describe()};
  // The failing tree comes last, so that the checkout holds its test.
  if (std::optional<bisect::Bench> good =
          passing ? prober.local().bench(*passing, also) : std::nullopt) {
    request.good_tools = good->tools;
    reproducer.passes_on = passing->describe();
  }
  std::optional<bisect::Bench> bad = prober.local().bench(failing, also);
  if (!bad)
    return;
  request.input = bad->file;
  request.output = reproducer.file;
  request.chooses_extension = true;
  request.adds_test = true;
  request.tools = bad->tools;
  request.source_root = bad->source_root;
  request.limits = bad->limits;
  try {
    if (!also.empty()) {
      request.clang_arguments = clang_arguments_in(prober.local().test_output(failing));
      request.input = source_among(request.clang_arguments, bad->file);
    }
    reproducer.result = reducer::reduce(request, progress);
  } catch (const Error &error) {
    finding.notes.push_back(fmt::format("There is no reproducer: {}.", error.what()));
    return;
  }
  throw_if_interrupted();
  reproducer.file = reproducer.result.file;
  reproducer.text = read_file(reproducer.file);
  if (!reproducer.result.test.empty())
    replace_file(reproducer.test_file(), reproducer.result.test);
  reproducer.result.command.front() = tool_name(reproducer.result.command.front());
  one.reproducer = reproducer;
}

std::string command_that_shows(const bisect::Subject &subject, const Failure &failure,
                               const bisect::Layout &layout) {
  if (const auto *output = std::get_if<bisect::BuildOutput>(&subject))
    return shell_line({"ninja", "-C", "build", output->target});
  const std::string &path = std::get<bisect::LitTest>(subject).path;
  const bisect::Suite &suite = *bisect::suite_of(path, layout);
  if (std::optional<bisect::UnitTest> unit = bisect::UnitTest::of(path))
    return shell_line({"build/" + unit->output(suite, layout), "--gtest_filter=" + unit->filter()});
  // A runtime's tests are known only to the build inside the build.
  std::string command =
      suite.project().is_runtime()
          ? shell_line({"env", "LIT_FILTER=" + path.substr(suite.tests.size() + 1), "ninja", "-C",
                        "build", "check-runtimes"})
          : shell_line({"build/bin/llvm-lit", "-v", path});
  return failure.run_line.empty() ? command
                                  : fmt::format("{}\n# RUN: {}", command, trim(failure.run_line));
}

} // namespace culprit::triage
