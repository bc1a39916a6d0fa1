// The score is a product of odds: where the commit changes code, how much, whether its own tests
// show a change in behaviour, and whether it names what the failure names. The factors are round
// numbers from how LLVM is laid out and how its commits are written; none is fitted to data.
#include "culprit/bisect/ranking.hpp"

#include "culprit/core/interrupt.hpp"
#include "culprit/core/pattern.hpp"
#include "search/reach.hpp"

#include <fmt/core.h>

#include <cmath>

namespace culprit::bisect {
namespace {

/// Diffing is the slow part, and a sweeping commit says as much in its first files.
constexpr size_t max_files_read = 12;

/// Names from the failure that a diff might hold: intrinsics, opcodes and frames' functions.
Strings names_in(const Failure &failure) {
  static const Pattern name(R"((llvm\.[\w.]+|\w*ISD::\w+|\b[A-Z]\w*_\w+))");
  static const Pattern node(R"( = ([a-z_]{4,})\b)");
  static const Pattern method(R"((\w{6,})(?:<.*)?$)");
  Strings names;
  re2::StringPiece rest(failure.message);
  for (std::string found; RE2::FindAndConsume(&rest, name, &found);) {
    std::string_view intrinsic = found;
    if (consume(intrinsic, "llvm."))
      names.push_back(replace_all(intrinsic, ".", "_"));
    names.push_back(found);
  }
  if (std::string opcode; matches(failure.message, node, &opcode)) {
    std::ranges::transform(opcode, opcode.begin(), [](unsigned char c) { return std::toupper(c); });
    names.push_back("ISD::" + opcode);
  }
  for (size_t i = 0; i < std::min<size_t>(failure.frames.size(), 6); ++i)
    if (std::string function; matches(failure.frames[i], method, &function))
      names.push_back(function + "(");
  return names;
}

/// Whether a file is named after the pass, as X86FixupLEAs.cpp is after 'X86 LEA Fixup'.
bool is_file_of_pass(const std::string &path, const std::string &pass) {
  static const Pattern word(R"(([A-Za-z0-9]{3,}))");
  std::string stem = lower(fs::path(path).stem().string());
  if (contains(pass, "Instruction Selection"))
    return contains(stem, "isel") || contains(path, "SelectionDAG/");
  size_t words = 0;
  size_t found = 0;
  re2::StringPiece rest(pass);
  for (std::string text; RE2::FindAndConsume(&rest, word, &text); ++words)
    found += contains(stem, lower(text).substr(0, 5)) ? 1 : 0;
  return 3 * found >= 2 * words && found > 0;
}

class Assessment {
public:
  Assessment(const Repository &repository, const Id &id, const Clues &clues)
      : repository_(repository), clues_(clues), commit_(repository.commit(id)),
        layout_(Layout::of(repository, commit_.tree)), changes_(repository.changes(commit_)),
        result_{id, 1} {}

  Suspicion run() {
    weigh_code();
    weigh_tests();
    weigh_message();
    return result_;
  }

private:
  void weigh(double odds, std::string reason) {
    result_.score *= odds;
    result_.reasons.push_back(std::move(reason));
  }

  void weigh_code() {
    std::vector<std::pair<Reach, const Change *>> files;
    files.reserve(changes_.size());
    for (const Change &change : changes_)
      files.emplace_back(reach_of(change.path, clues_, layout_), &change);
    std::ranges::stable_sort(files, std::greater(),
                             [](const auto &file) { return file.first.odds; });
    if (files.empty()) {
      weigh(0.001, "changes nothing");
      return;
    }
    double reach = files.front().first.odds;
    weigh(reach, files.front().first.reason);
    if (reach < 0.01)
      return;
    std::erase_if(files, [&](const auto &file) { return file.first.odds < reach / 4; });

    std::string file_of_assertion =
        fs::path(replace_all(clues_.failure.file, "\\", "/")).filename();
    auto any_file = [&](const auto &test) {
      return std::ranges::any_of(files, [&](const auto &file) { return test(file.second->path); });
    };
    if (any_file([&](const fs::path &path) { return path.filename() == file_of_assertion; }))
      weigh(4, "changes " + file_of_assertion + ", where the assertion is");
    if (any_file(
            [&](const std::string &path) { return is_file_of_pass(path, clues_.failure.pass); }))
      weigh(3, fmt::format("changes the pass '{}'", clues_.failure.pass));

    files.resize(std::min(files.size(), max_files_read));
    std::string diff;
    for (const auto &file : files)
      diff += repository_.changed_lines(*file.second);
    weigh_diff(diff);
  }

  void weigh_diff(const std::string &diff) {
    static const Pattern code(R"(^[-+]\s*([^\s/]|/[^/]))");
    auto lines = static_cast<size_t>(std::ranges::count_if(
        lines_of(diff), [](std::string_view line) { return matches(line, code); }));
    // Risk grows with size, but slowly: the largest commits are mostly mechanical.
    weigh(lines == 0 ? 0.02 : std::sqrt(static_cast<double>(std::min<size_t>(lines, 200)) / 30),
          counted(lines, "line") + " of code changed");
    Strings names = names_in(clues_.failure);
    auto name =
        std::ranges::find_if(names, [&](const std::string &text) { return contains(diff, text); });
    if (name != names.end())
      weigh(8, fmt::format("its diff names {}", name->ends_with('(') ? *name + ")" : *name));
  }

  /// LLVM's commits update the tests whose output they change.
  void weigh_tests() {
    bool changes_the_test = false;
    bool changes_output = false;
    bool tests_others = false;
    bool changes_neighbour = false;
    bool is_other_suite = !clues_.test.empty() && !is_under(clues_.test, layout_.tests);
    for (const Change &change : changes_) {
      changes_the_test = changes_the_test || change.path == clues_.test;
      changes_neighbour =
          changes_neighbour ||
          (!clues_.test.empty() && !is_under(clues_.test, layout_.tests + "/CodeGen") &&
           fs::path(change.path).parent_path() == fs::path(clues_.test).parent_path());
      if (is_other_suite || !is_under(change.path, layout_.tests + "/CodeGen"))
        continue;
      bool ours = std::ranges::any_of(clues_.back_ends, [&](const std::string &name) {
        return contains(change.path, "/" + name + "/");
      });
      (ours ? changes_output : tests_others) = true;
    }
    if (changes_the_test) {
      result_.score = std::max(result_.score, 0.2);
      weigh(10, "changes the failing test");
    } else if (changes_output && result_.score >= 0.005) {
      weigh(4, fmt::format("changes {} code generation tests", join(clues_.back_ends, " or ")));
    } else if (changes_neighbour && result_.score >= 0.005) {
      weigh(3, "changes tests in the same folder");
    } else if (tests_others && !changes_output && !clues_.back_ends.empty()) {
      weigh(0.4, "is tested only on other back ends");
    }
  }

  void weigh_message() {
    static const Pattern harmless(R"(\bNFCI?\b|(?i:no functional(ity)? change))");
    static const Pattern revert(R"(^(?i:revert))");
    if (matches(commit_.message, harmless))
      weigh(0.2, "claims no functional change");
    else if (matches(commit_.subject, revert) && !contains(commit_.subject, "\"Revert"))
      weigh(0.2, "is a revert");
  }

  const Repository &repository_;
  const Clues &clues_;
  Commit commit_;
  Layout layout_;
  std::vector<Change> changes_;
  Suspicion result_;
};

} // namespace

Suspicion suspect(const Repository &repository, const Id &commit, const Clues &clues) {
  throw_if_interrupted();
  return Assessment(repository, commit, clues).run();
}

std::vector<Suspicion> rank(const Repository &repository, const std::vector<Id> &commits,
                            const Clues &clues) {
  std::vector<Suspicion> ranking;
  double total = 0;
  for (const Id &commit : commits)
    total += ranking.emplace_back(suspect(repository, commit, clues)).score;
  for (Suspicion &suspicion : ranking)
    suspicion.score /= total;
  std::ranges::stable_sort(ranking, std::greater(), &Suspicion::score);
  return ranking;
}

} // namespace culprit::bisect
