// Installed releases cost nothing to build, so they are tried one by one from the newest back.
#include "culprit/bisect/bisection.hpp"

#include "culprit/core/error.hpp"
#include "runners/replay_runner.hpp"
#include "search/observer.hpp"

namespace culprit::bisect {
namespace {

/// Takes a probe's commit for a toolchain's folder.
class ToolchainLab : public Lab {
public:
  ToolchainLab(const Strings &folders, const PinnedInput &input, const TestSettings &settings)
      : runner_(scratch_ / input.name, input, scratch_.path(), settings) {
    write_file(scratch_ / input.name, input.text);
    for (const std::string &folder : folders) {
      if (!fs::is_directory(folder))
        throw Error("the toolchain {} is not a folder; list folders such as /usr/lib/llvm-19/bin",
                    folder);
      for (const std::string &tool : runner_.targets())
        if (fs::path own = fs::absolute(folder) / tool; is_program(own) && !contains(tool, "/"))
          tools_[folder][tool] = own;
        else if (tool == "FileCheck" ||
                 tool == "count") // they only judge, and few releases ship them
          tools_[folder][tool] = installed_tool(tool, settings);
        else
          throw Error("the tool '{}' is missing from the toolchain {}; name the release's bin "
                      "folder, and the tool without a path",
                      tool, folder);
    }
  }

  Observation observe(const Probe &probe, unsigned runs) override {
    return runner_.run(tools_[probe.commit], {runs});
  }
  std::optional<Id> conflicting(const Probe & /*probe*/) override { return std::nullopt; }
  Survey survey(const std::vector<Id> & /*commits*/) override { return {}; }

private:
  TempDir scratch_;
  ReplayRunner runner_;
  std::map<std::string, Toolbox> tools_;
};

Finding walk_back(const Strings &folders, Observer &observer) {
  auto probe = [&](size_t i) { return Probe{.commit = folders[i], .clean = true}; };
  size_t first = folders.size() - 1;
  if (ProbeResult newest = observer.result(probe(first)); newest != ProbeResult::fails)
    return {.verdict =
                newest == ProbeResult::passes ? Verdict::not_reproduced : Verdict::inconclusive,
            .reason = fmt::format("The newest toolchain, {}, {}.", folders[first],
                                  observer.sample(probe(first), 1).describe())};
  size_t earlier = first;
  bool passed = false;
  while (earlier > 0 && !passed) {
    ProbeResult result = observer.result(probe(--earlier));
    passed = result == ProbeResult::passes;
    if (result == ProbeResult::fails)
      first = earlier;
  }
  if (first == 0)
    return {.verdict = Verdict::preexisting,
            .advice = Advice::none,
            .reason = fmt::format("It already fails on the oldest toolchain, {}.", folders[0])};
  if (passed && earlier + 1 == first)
    return {
        .verdict = Verdict::regression,
        .advice = Advice::fix_forward,
        .evidence = Evidence::parent,
        .culprit = folders[first],
        .reason =
            fmt::format("{} fails, and {} before it passes.", folders[first], folders[earlier]),
        .notes = {"A release cannot be reverted; bisect the commits between the two with --repo."}};
  return {.candidates = {folders.begin() + static_cast<long>(passed ? earlier + 1 : 0),
                         folders.begin() + static_cast<long>(first) + 1},
          .reason = fmt::format("{} fails, but the toolchain before it gives no answer.",
                                folders[first])};
}

} // namespace

Finding bisect_toolchains(const Strings &folders, const PinnedInput &input,
                          const TestSettings &settings, Progress &progress) {
  if (folders.size() < 2)
    throw Error("--toolchains needs at least two folders, oldest first and joined by commas");
  ToolchainLab lab(folders, input, settings);
  const Request request;
  Observer observer(lab, request, progress);
  Finding finding;
  try {
    finding = walk_back(folders, observer);
  } catch (const Unsteady &unsteady) {
    Probe oldest{.commit = folders.front(), .clean = true};
    if (observer.fails_more(unsteady.probe, oldest)) {
      observer.use_rates(unsteady.probe, oldest);
      finding = walk_back(folders, observer);
    } else {
      finding = {.verdict = Verdict::flaky,
                 .advice = Advice::none,
                 .reason = "No toolchain is shown to raise the rate."};
    }
    finding.notes.push_back(
        fmt::format("{} {}, and {} {}.", oldest.commit, observer.sample(oldest, 1).describe(),
                    unsteady.probe.commit, observer.sample(unsteady.probe, 1).describe()));
  }
  finding.failure = observer.failure();
  finding.probes = observer.records();
  finding.rounds = observer.rounds();
  return finding;
}

} // namespace culprit::bisect
