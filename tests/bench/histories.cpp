// Holds Culprit to the truth of invented histories.
//
//   histories steady|flaky COUNT [FIRST_SEED]    the search, in this process
//   histories real COUNT [FIRST_SEED]            `culprit triage`, on real git repositories
#include "model/repository.hpp"
#include "model/simulation.hpp"
#include "support/tools.hpp"

#include <boost/json.hpp>

#include <iostream>

namespace culprit::model {
namespace {

namespace json = boost::json;

template <typename Enum> Enum named(const json::value &name, Enum last) {
  for (unsigned value = 0; value <= static_cast<unsigned>(last); ++value)
    if (name.is_string() && name_of(static_cast<Enum>(value)) == name.get_string())
      return static_cast<Enum>(value);
  return Enum{};
}

/// With each commit's index in place of its hash.
bisect::Finding finding_of(const json::object &answer, const Strings &hashes) {
  auto index = [&](const json::value &hash) {
    return hash.is_null()
               ? ""
               : std::to_string(std::ranges::find(hashes, std::string(hash.as_string())) -
                                hashes.begin());
  };
  bisect::Finding finding{.verdict = named(answer.at("verdict"), bisect::Verdict::inconclusive),
                          .advice = named(answer.at("advice"), bisect::Advice::investigate),
                          .evidence = named(answer.at("evidence"), bisect::Evidence::apply),
                          .culprit = index(answer.at("culprit")),
                          .related = index(answer.at("related")),
                          .reason = std::string(answer.at("reason").as_string()),
                          .before_fix =
                              named(answer.at("before_fix"), bisect::Verdict::inconclusive),
                          .collided_with = index(answer.at("collided_with")),
                          .broken_again_by = index(answer.at("broken_again_by"))};
  finding.tip_is_clear =
      finding.verdict == bisect::Verdict::fixed && contains(finding.reason, "The tip ");
  for (const json::value &probe : answer.at("probes").as_array())
    finding.probes.push_back({.passes = probe.at("passes").to_number<unsigned>()});
  for (const json::value &revert : answer.at("reverts").as_array()) {
    finding.reverts.push_back({index(revert.at("commit")), revert.at("green").as_bool()});
    for (const json::value &hash : revert.at("together_with").as_array())
      finding.reverts.back().together_with.push_back(index(hash));
  }
  return finding;
}

std::string fault_in_patch(const json::object &answer, const fs::path &repository) {
  if (answer.at("revert_patch").is_null())
    return answer.at("advice") == "revert" ? "a revert is advised with no patch" : "";
  ProcessResult applied =
      testing::run({"git", "-c", "user.name=Test", "-c", "user.email=test@localhost", "am",
                    std::string(answer.at("revert_patch").as_string())},
                   repository);
  testing::output_of({"git", "reset", "--quiet", "--hard", "ORIG_HEAD"}, repository);
  return applied.ending.succeeded() ? "" : "git am refuses the patch: " + applied.err;
}

std::string triage_for_real(unsigned seed, Tally &tally) {
  const History history(seed);
  TempDir folder;
  Strings hashes = write_repository(history, folder / "repo");
  write_file(folder / "report",
             report_of(folder / "repo", hashes[history.bad], folder / "builder"));
  Strings command{
      CULPRIT_PROGRAM, "triage",           folder / "report", "--json", "--repo",
      folder / "repo", "--state-dir",      folder / "state",  "--good", hashes[history.good],
      "--bad",         hashes[history.bad]};
  if (history.premerge)
    command.emplace_back("--premerge");
  if (seed % 3 == 0)
    command.emplace_back("--quick");
  json::object first = json::parse(testing::output_of(command)).as_object();
  json::array answers = first.at("others").as_array();
  answers.emplace_back(first);

  std::string fault;
  for (size_t test : history.failing_tests()) {
    json::value name(test_name(history.trees[history.bad], test));
    const auto *answer = std::ranges::find_if(
        answers, [&](const json::value &one) { return has(one.at("tests").as_array(), name); });
    if (answer == answers.end())
      return fmt::format("test {} has no answer", test);
    fault += tally.count(history, test, finding_of(answer->as_object(), hashes));
    fault += fault_in_patch(answer->as_object(), folder / "repo");
  }
  if (contains(lower(first.at("comment").as_string()), "not your change"))
    for (size_t commit = history.good + 1; commit <= history.bad; ++commit)
      if (!may_be_cleared(history, commit))
        fault += fmt::format("the guilty {} is cleared", commit);
  return fault;
}

int measure(const Strings &arguments) {
  auto count = static_cast<unsigned>(std::stoul(arguments.at(1)));
  auto first = static_cast<unsigned>(arguments.size() > 2 ? std::stoul(arguments[2]) : 0);
  Tally tally{.histories = count};
  if (arguments.front() != "real")
    tally = simulate(first, count, arguments.front() == "flaky");
  for (unsigned seed = first; arguments.front() == "real" && seed < first + count; ++seed)
    if (std::string fault = triage_for_real(seed, tally); !fault.empty())
      tally.faults.push_back(fmt::format("seed {}: {}\n{}", seed, fault, History(seed).describe()));
  std::cout << tally.describe();
  return tally.faults.empty() ? 0 : 1;
}

} // namespace
} // namespace culprit::model

int main(int argc, char **argv) {
  try {
    return culprit::model::measure({argv + 1, argv + argc});
  } catch (const std::exception &error) {
    std::cerr << error.what() << "\nusage: histories steady|flaky|real COUNT [FIRST_SEED]\n";
    return 2;
  }
}
