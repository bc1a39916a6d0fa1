#include "model/repository.hpp"

#include "support/tools.hpp"

#include <map>

namespace culprit::model {
namespace {

using testing::output_of;
using Files = std::map<std::string, std::string>;

// Running the script with no test stands for compiling and linking it.
constexpr std::string_view cmake_lists = R"(cmake_minimum_required(VERSION 3.20)
project(llc NONE)
file(GLOB units lib/*.sh)
set(parts ${CMAKE_SOURCE_DIR}/start.sh ${units} ${CMAKE_SOURCE_DIR}/end.sh)
add_custom_command(OUTPUT bin/llc DEPENDS ${parts}
  COMMAND cat ${parts} > llc.sh COMMAND sh llc.sh --link COMMAND install -D llc.sh bin/llc)
add_custom_target(llc ALL DEPENDS ${CMAKE_BINARY_DIR}/bin/llc)
)";

constexpr std::string_view start = R"(#!/bin/sh
crashes= early=0 guards= features=0 defined=0 used=0 exhausts=
)";

constexpr std::string_view end = R"(if [ "$1" = --link ]; then
  [ -z "$exhausts" ] || { echo "cc: fatal error: Killed signal terminated program cc1"; exit 1; }
  [ -z "$broken" ] || { echo "unit.c:1:1: error: expected ';'"; exit 1; }
  [ $((used & ~defined)) = 0 ] || { echo "ld: error: undefined symbol: helper"; exit 1; }
  exit 0
fi
[ "$1" != --version ] || exit 0
[ $(($1 & early)) = 0 ] || { echo "LLVM ERROR: early" >&2; kill -ABRT $$; }
for crash in $crashes; do
  case "$guards " in *" ${crash%:*} "*) continue; esac
  [ $(($1 & ${crash#*:})) = 0 ] || { echo "LLVM ERROR: late" >&2; kill -ABRT $$; }
done
[ $((($2 & ~features) | ($3 & features))) = 0 ] && echo expected || echo otherwise
)";

std::string line_of(const Code &code, size_t slot) {
  constexpr std::array forms{":",
                             R"(crashes="$crashes {1}:{0}")",
                             "early=$((early | {0}))",
                             R"(guards="$guards {0}")",
                             "features=$((features | {0}))",
                             "broken=yes",
                             "defined=$((defined | {0}))",
                             "used=$((used | {0}))",
                             "exhausts=yes"};
  return fmt::format(fmt::runtime(forms.at(static_cast<size_t>(code.does))), code.what, slot) +
         fmt::format(" # slot {}, revision {}\n", slot, code.revision);
}

/// All that can change is on neighbouring lines, so that two changes to a test conflict.
std::string text_of(const Test &test, size_t number) {
  std::string text = fmt::format(
      "; RUN: llc {} {} {} | FileCheck %s --allow-empty -DREVISION={} -DMARKS={}{}\n{}\n",
      test.constructs, test.needs, test.forbids, test.revision, test.xfail ? "X" : "-",
      test.unsupported ? "U" : "-",
      std::string(test.xfail ? "; XFAIL: *\n" : "") +
          (test.unsupported ? "; REQUIRES: nothing\n" : ""));
  for (int line = 0; line < 12; ++line)
    text += fmt::format("; Line {0} of the test {1}, which is not like any other: {1}{0}{1}\n",
                        line, std::string(20, static_cast<char>('a' + number)));
  return text + "; CHECK: expected\n";
}

Files files_of(const Tree &tree) {
  Files files{{"CMakeLists.txt", std::string(cmake_lists)},
              {"start.sh", std::string(start)},
              {"end.sh", std::string(end)}};
  for (size_t slot = 0; slot < code_slots; ++slot)
    files[fmt::format("lib/unit{}.sh", slot / 2)] +=
        line_of(tree.code.at(slot), slot) + "#\n#\n#\n";
  for (size_t test = 0; test < test_count; ++test)
    if (tree.tests.at(test).exists)
      files["test/" + test_name(tree, test)] = text_of(tree.tests.at(test), test);
  return files;
}

} // namespace

std::string test_name(const Tree &tree, size_t test) {
  return fmt::format("CodeGen/test{}-name{}.ll", test, tree.names.at(test));
}

Strings write_repository(const History &history, const fs::path &folder) {
  std::string stream;
  auto data = [&](const std::string &text) {
    stream += fmt::format("data {}\n{}\n", text.size(), text);
  };
  for (size_t commit = 0; commit <= history.tip(); ++commit) {
    stream += fmt::format("commit refs/heads/main\ncommitter Test <test@localhost> {} +0000\n",
                          1'700'000'000 + commit);
    data(fmt::format("Change {}", commit));
    stream += "deleteall\n";
    for (const auto &[path, text] : files_of(history.trees[commit])) {
      stream += fmt::format("M 100644 inline {}\n", path);
      data(text);
    }
  }
  output_of({"git", "init", "--quiet", "--initial-branch=main", folder});
  write_file(folder / ".git/stream", stream);
  output_of({"sh", "-c", "git fast-import --quiet < .git/stream && git reset --quiet --hard"},
            folder);
  return testing::lines_of_output({"git", "rev-list", "--reverse", "main"}, folder);
}

std::string report_of(const fs::path &repository, const std::string &bad, const fs::path &scratch) {
  output_of({"git", "worktree", "add", "--quiet", "--detach", scratch, bad}, repository);
  output_of({"sh", "-c", "cmake -G Ninja -B build && ninja -C build"}, scratch);
  write_file(scratch / "test/lit.cfg",
             fmt::format("import lit.formats\nconfig.name = 'LLVM'\nconfig.suffixes = ['.ll']\n"
                         "config.test_format = lit.formats.ShTest()\n"
                         "config.environment['PATH'] = '{}:{}'\n",
                         (scratch / "build/bin").string(), CULPRIT_LLVM_BIN));
  return testing::run({CULPRIT_LIT, "-v", "-j1", "--order=lexical", scratch / "test"}).out;
}

} // namespace culprit::model
