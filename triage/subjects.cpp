#include "triage/subjects.hpp"

#include "culprit/core/error.hpp"
#include "culprit/core/pattern.hpp"

namespace culprit::triage {
namespace {

constexpr unsigned link_mode = 0120000;
/// How far back from the tip a pull request's commit is looked for: about a month of LLVM.
constexpr int max_commits_searched = 5000;

/// Only a message can show that two reported failures are alike. That of a mismatch is too common.
bool is_telling(const Failure &failure) {
  return !failure.message.empty() && failure.kind != Kind::mismatch;
}

} // namespace

std::vector<Group> group_by_signature(const reports::Report &report) {
  std::vector<Group> groups;
  std::vector<Signature> signatures;
  for (const reports::ReportedFailure &reported : report.failures) {
    Signature signature(reported.failure);
    size_t i = is_telling(reported.failure) ? 0 : groups.size();
    while (i < groups.size() &&
           !(groups[i].front()->suite == reported.suite && signatures[i].matches(signature)))
      ++i;
    if (i == groups.size()) {
      groups.emplace_back();
      signatures.push_back(signature);
    }
    groups[i].push_back(&reported);
  }
  return groups;
}

std::string name_of(const reports::ReportedFailure &reported) {
  if (!reported.test.empty())
    return reported.test;
  return reported.output.empty() ? fmt::format("this {} failure", name_of(reported.failure.kind))
                                 : reported.output;
}

std::string identity_of(const reports::ReportedFailure &reported) {
  bool is_llvm = reported.suite.empty() || reported.suite == "LLVM";
  return is_llvm ? name_of(reported) : reported.suite + " :: " + name_of(reported);
}

std::optional<std::string> obstacle_to_replay(const reports::ReportedFailure &reported) {
  if (reported.failure.kind == Kind::build)
    return reported.output.empty()
               ? std::optional("The report does not say which output failed to build.")
               : std::nullopt;
  if (reported.test.empty())
    return "The report names no test to replay. If you have the input, use `culprit bisect "
           "--input`.";
  if (!reported.suite.empty() && reported.suite != "LLVM")
    return fmt::format("The test belongs to the suite '{}', and only lit tests of the suite 'LLVM' "
                       "can be replayed.",
                       reported.suite);
  return std::nullopt;
}

std::string test_in_tree(const bisect::Repository &repository, const bisect::Id &commit,
                         const std::string &test, bool lossy_name) {
  bisect::Id tree = repository.commit(commit).tree;
  std::string path = bisect::Layout::of(repository, tree).tests;
  for (std::string_view part : split(test, '/')) {
    if (part.empty() || part == "." || part == "..")
      throw Error("the test path '{}' leaves the suite; give it from the suite's root, as lit does",
                  test);
    std::string name(part);
    if (lossy_name && repository.entry(tree, fmt::format("{}/{}", path, name)).id.empty())
      for (const std::string &real : repository.list(tree, path))
        if (replace_all(real, ".", "_") == part)
          name = real;
    path += "/" + name;
    if (repository.entry(tree, path).mode == link_mode)
      throw Error("the test path '{}' goes through the link {}, which could leave the repository; "
                  "name the file itself",
                  test, path);
  }
  return path;
}

bool is_beyond_any_commit(const Failure &fault) {
  static const Pattern cause(R"(No space left|Disk quota|not enough space on the disk|^fatal: |)"
                             R"(RPC failed|runner|Connection to the other side|lost connection)");
  return fault.kind == Kind::infrastructure && matches(fault.message, cause);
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
