#include "triage/subjects.hpp"

#include "culprit/bisect/suite.hpp"
#include "culprit/core/error.hpp"
#include "culprit/core/machine_fault.hpp"
#include "culprit/core/pattern.hpp"

namespace culprit::triage {
namespace {

constexpr unsigned link_mode = 0120000;
/// How far back from the tip a pull request's commit is looked for: about a month of LLVM.
constexpr int max_commits_searched = 5000;

void check_part(std::string_view part, const std::string &test) {
  if (part.empty() || part == "." || part == "..")
    throw Error("the test path '{}' leaves the suite; give it from the suite's root, as lit does",
                test);
}

/// The name of an entry of `folder`, where a lossy name has `_` for each dot.
std::string true_name(const bisect::Repository &repository, const bisect::Id &tree,
                      const std::string &folder, std::string_view part) {
  if (repository.entry(tree, fmt::format("{}/{}", folder, part)).id.empty())
    for (const std::string &real : repository.list(tree, folder))
      if (replace_all(real, ".", "_") == part)
        return real;
  return std::string(part);
}

std::string file_in(const bisect::Repository &repository, const bisect::Id &tree, std::string path,
                    const std::string &test, bool lossy_name) {
  for (std::string_view part : split(test, '/')) {
    check_part(part, test);
    path += "/" + (lossy_name ? true_name(repository, tree, path, part) : std::string(part));
    if (repository.entry(tree, path).mode == link_mode)
      throw Error("the test path '{}' goes through the link {}, which could leave the repository; "
                  "name the file itself",
                  test, path);
  }
  return path;
}

/// The program is what follows `./`, or else the first part that is no folder of the tree.
bisect::UnitTest unit_test_in(const bisect::Repository &repository, const bisect::Id &tree,
                              const std::string &folder, const std::string &test) {
  static const Pattern word(R"(^[\w.+-]+$)");
  static const Pattern extension(R"((?i)[._]exe$)");
  static const Pattern shard(R"(^\d+/\d+$)");
  bisect::UnitTest unit{folder};
  Strings names;
  bool is_program = false;
  for (std::string_view part : split(test, '/')) {
    if (unit.program.empty() && (part == "." || part == "_")) {
      is_program = true;
      continue;
    }
    check_part(part, test);
    if (!matches(part, word))
      throw Error("'{}' is not the name of a unit test; give it as lit's summary does", test);
    std::string below = fmt::format("{}/{}", unit.folder, part);
    if (!unit.program.empty())
      names.push_back(replace_all(part, ".", "/"));
    else if (!is_program && !repository.list(tree, below).empty())
      unit.folder = below;
    else
      unit.program = rewritten(std::string(part), extension, "");
  }
  if (unit.program.empty())
    throw Error("the unit test '{}' names no program; give it as lit's summary does", test);
  // A shard's number means nothing on another machine, so the whole program is run.
  if (!matches(join(names, "/"), shard))
    unit.name = join(names, "/");
  return unit;
}

} // namespace

std::string name_of(const reports::ReportedFailure &reported) {
  if (!reported.test.empty())
    return reports::stable_name(reported);
  return reported.output.empty() ? fmt::format("this {} failure", name_of(reported.failure.kind))
                                 : reported.output;
}

std::string identity_of(const reports::ReportedFailure &reported) {
  bool is_llvm = reported.suite.empty() || reported.suite == "LLVM";
  return is_llvm ? name_of(reported) : reported.suite + " :: " + name_of(reported);
}

std::optional<std::string> obstacle_to_replay(const reports::ReportedFailure &reported) {
  if (reported.failure.kind == Kind::build) {
    // Building such a target would install files or run whole suites, on a report's word.
    static const Pattern action(R"(^[^/.]*$|(?:^|/)(?:CMakeFiles/[^/]+|all|clean|test|package\w*|)"
                                R"(install(?:/\w+|-[\w-]+)?|check-[\w-]+)$|-stamps/)");
    if (reported.output.empty())
      return "The report does not say which output failed to build.";
    if (matches(reported.output, action))
      return "What failed to build is a step such as `install` or `check-all`, and not a file.";
    return std::nullopt;
  }
  if (reported.test.empty())
    return "The report names no test to replay. If you have the input, use `culprit bisect "
           "--input`.";
  if (bisect::suite_named(reported.suite) == nullptr)
    return fmt::format("The test belongs to the suite '{}', which Culprit cannot build.",
                       reported.suite);
  return std::nullopt;
}

bisect::LitTest test_in_tree(const bisect::Repository &repository, const bisect::Id &commit,
                             const reports::ReportedFailure &reported) {
  const bisect::Suite *suite = bisect::suite_named(reported.suite);
  if (suite == nullptr)
    throw Error("the suite '{}' is not known; give the test's path from the repository's root",
                reported.suite);
  bisect::Id tree = repository.commit(commit).tree;
  std::string folder = suite->tests_in(bisect::Layout::of(repository, tree));
  std::string test = reports::stable_name(reported);
  if (suite->format == bisect::Suite::Format::gtest)
    return {unit_test_in(repository, tree, folder, test).path()};
  return {file_in(repository, tree, folder, test, reported.lossy_name),
          suite->project().name == "compiler-rt" ? reported.suite : ""};
}

bisect::LitTest test_named(const bisect::Repository &repository, const bisect::Id &commit,
                           const std::string &name) {
  if (size_t middle = name.find(" :: "); middle != std::string::npos)
    return test_in_tree(repository, commit, {name.substr(0, middle), name.substr(middle + 4)});
  bisect::Id tree = repository.commit(commit).tree;
  bisect::Layout layout = bisect::Layout::of(repository, tree);
  const bisect::Suite *suite = bisect::suite_of(name, layout);
  if (suite == nullptr || !repository.entry(tree, layout.tests + "/" + name).id.empty())
    return test_in_tree(repository, commit, {.test = name});
  std::string folder = suite->tests_in(layout);
  std::string test = name.substr(std::min(folder.size() + 1, name.size()));
  if (suite->format == bisect::Suite::Format::gtest)
    return {unit_test_in(repository, tree, folder, test).path()};
  return {file_in(repository, tree, folder, test, false)};
}

bool is_beyond_any_commit(const Failure &fault) {
  using enum MachineFault;
  return fault.kind == Kind::infrastructure &&
         find_machine_fault(fault.message, {disk, network, lost_worker});
}

long pull_request_in_title(std::string_view subject) {
  static const Pattern ending(R"(\(#(\d{1,9})\)$)");
  long number = 0;
  return matches(subject, ending, &number) ? number : 0;
}

bisect::Id commit_of_pull_request(const bisect::Repository &repository, const bisect::Id &tip,
                                  long number) {
  bisect::Id id = tip;
  for (int i = 0; i < max_commits_searched && !id.empty(); ++i) {
    bisect::Commit commit = repository.commit(id);
    if (pull_request_in_title(commit.subject) == number)
      return id;
    id = commit.parent;
  }
  return {};
}

Strings crash_command(const std::string &line, const Strings &allowed_tools) {
  if (line.empty())
    return {};
  auto parsed =
      lit::parse("; RUN: " + replace_all(replace_all(line, "%", "%%"), input_marker, "%s") + "\n",
                 allowed_tools);
  if (const auto *refusal = std::get_if<CouldNotRun>(&parsed))
    throw NoResult("the command is refused: {}", refusal->reason);
  const std::vector<lit::RunLine> &lines = std::get<lit::Test>(parsed).run_lines;
  const lit::Step &step = lines.at(0).pipelines.at(0).steps.at(0);
  if (contains(line, "\n") || lines[0].pipelines.size() > 1 ||
      lines[0].pipelines[0].steps.size() > 1 || !step.redirections.empty() ||
      !step.environment.empty() || step.negations > 0 || !contains(line, input_marker))
    throw NoResult("the command has to be one tool with its arguments, and @@ for the file");
  return std::get<shell::CommandLine>(shell::parse(line)).at(0).commands.at(0).words;
}

} // namespace culprit::triage
