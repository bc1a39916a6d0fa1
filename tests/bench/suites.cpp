// Runs tests drawn at random from llvm/test, clang/test and lld/test as Culprit does, building what
// each turns out to need, and then with the build's lit alone.
//
//   suites REPO COMMIT STATE_DIR COUNT [TOOL...]
//
// Each TOOL is one that is not to be built. A test that names it counts as not run.
#include "builds/needs.hpp"
#include "local_lab.hpp"
#include "test_files.hpp"

#include "culprit/core/pattern.hpp"

#include <fmt/core.h>

#include <iostream>
#include <random>

namespace culprit::bisect {
namespace {

struct Notes : Progress {
  void note(std::string_view text) override { std::cerr << text << '\n'; }
};

Strings draw_tests(const Repository &repository, const Id &tree, size_t count) {
  Strings paths;
  for (const std::string suite : {"llvm/test", "clang/test", "lld/test"})
    for (const Change &file : repository.changes({}, repository.entry(tree, suite).id))
      paths.push_back(suite + "/" + file.path);
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the sample is the same in each run
  std::ranges::shuffle(paths, std::mt19937(1));
  Strings tests;
  for (size_t i = 0; tests.size() < count && i < paths.size(); ++i)
    if (is_test_file(paths[i], repository.read(tree, paths[i]).value_or(""),
                     Layout::of(repository, tree)))
      tests.push_back(paths[i]);
  return tests;
}

std::string code_of(const Observation &seen) {
  if (seen.is_disabled)
    return contains(seen.detail, "XFAIL") ? "XFAIL" : "UNSUPPORTED";
  if (seen.state != Observation::State::ran)
    return "not run";
  if (seen.passes > 0)
    return "PASS";
  return seen.failures.front().failure.kind == Kind::xpass ? "XPASS" : "FAIL";
}

int compare(const Strings &arguments) {
  Repository repository(arguments.at(0));
  Id commit = repository.resolve(arguments.at(1));
  Id tree = repository.commit(commit).tree;
  Notes notes;
  BuildStore store(repository, {.state_dir = arguments.at(2)}, notes);
  Strings tests = draw_tests(repository, tree, std::stoul(arguments.at(3)));
  BuildConfig config{
      .projects = {"clang", "lld"}, .back_ends = {"X86"}, .tests = true, .static_analyzer = false};

  const Strings unbuilt(arguments.begin() + 4, arguments.end());
  auto programs_of = [&](const std::string &test) {
    return programs_named_in(repository.read(tree, test).value_or(""));
  };
  // One build of the tools that the tests name costs less than a build for each.
  // lit alone refuses to start without the first of these.
  Strings targets{"bin/count", "bin/not", "bin/FileCheck", "bin/llvm-config"};
  for (const std::string &test : tests)
    for (const std::string &name : programs_of(test))
      if (!has(unbuilt, name))
        add_new(targets, {"bin/" + target_of(name)});
  std::cerr << join(targets, " ") << '\n';
  store.use(config);
  store.build_clean(tree, targets, short_id(commit));

  Strings ours;
  for (const std::string &test : tests) {
    if (std::ranges::any_of(programs_of(test),
                            [&](const std::string &name) { return has(unbuilt, name); })) {
      ours.emplace_back("not run");
      continue;
    }
    LocalLab lab(repository, store, config, {.installed_llvm = CULPRIT_LLVM_BIN}, LitTest{test},
                 {{commit}}, notes);
    Observation seen = lab.observe({.commit = commit, .clean = true}, 1);
    fs::remove(lab.journal());
    ours.push_back(code_of(seen));
    std::cerr << fmt::format("{} {} {}\n", ours.back(), test, seen.detail);
  }

  static const Pattern result(R"((?m)^([A-Z]+): .* :: )");
  fs::path build = store.folder_of(tree).value();
  std::map<std::string, unsigned> pairs;
  bool all_equal = true;
  for (size_t i = 0; i < tests.size(); ++i) {
    std::string theirs = "nothing";
    matches(run_process({{build / "bin/llvm-lit", store.source() / tests[i]}}, {}).out, result,
            &theirs);
    ++pairs[fmt::format("lit {}, Culprit {}", theirs, ours[i])];
    if (theirs != ours[i]) {
      std::cout << fmt::format("{}: lit {}, Culprit {}\n", tests[i], theirs, ours[i]);
      all_equal = all_equal && ours[i] == "not run";
    }
  }
  for (const auto &[pair, times] : pairs)
    std::cout << fmt::format("{:5} {}\n", times, pair);
  return all_equal ? 0 : 1;
}

} // namespace
} // namespace culprit::bisect

int main(int argc, char **argv) {
  try {
    return culprit::bisect::compare({argv + 1, argv + argc});
  } catch (const std::exception &error) {
    std::cerr << error.what() << "\nusage: suites REPO COMMIT STATE_DIR COUNT [TOOL...]\n";
    return 2;
  }
}
