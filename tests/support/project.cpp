#include "support/project.hpp"

namespace culprit::testing {
namespace {

// The rule for table.sh reads lib/ids.td without saying so, as TableGen's fallback rules do.
constexpr const char *cmake_lists = R"(cmake_minimum_required(VERSION 3.20)
project(llc NONE)
set(lib ${CMAKE_SOURCE_DIR}/lib)
set(parts ${lib}/start.sh table.sh ${lib}/ids.td ${lib}/a.sh ${lib}/b.sh ${lib}/c.sh ${lib}/d.sh
  ${lib}/e.sh ${lib}/end.sh)
add_custom_command(OUTPUT table.sh COMMAND sed s/ids/table/ ${lib}/ids.td > table.sh)
add_custom_command(OUTPUT bin/llc DEPENDS ${parts}
  COMMAND cat ${parts} > llc.sh COMMAND sh -n llc.sh COMMAND install -D llc.sh bin/llc)
add_custom_target(llc ALL DEPENDS ${CMAKE_BINARY_DIR}/bin/llc)
)";

} // namespace

Strings operator+(Strings first, const Strings &second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string Project::test_text(const std::string &checks) {
  return "; RUN: llc -mtriple=i386 -mattr=+sse2 < %s | FileCheck %s\n" + checks +
         std::string(clflush_ir);
}

Project::Project(const Files &more) {
  fs::create_directory(path());
  git({"init", "--quiet", "--initial-branch=main"});
  Files files = more;
  files.insert({{"CMakeLists.txt", cmake_lists},
                {"lib/start.sh", "#!/bin/sh\nextra=\n"},
                {"lib/ids.td", "ids=1\n"},
                {"lib/end.sh", fmt::format("[ $ids = $table ] || {}exec {} \"$@\" $extra\n", bug,
                                           llvm_tool("llc"))}});
  for (char part = 'a'; part <= 'e'; ++part)
    files.insert({fmt::format("lib/{}.sh", part), ""});
  good = commit(files);
}

std::string Project::git(const Strings &arguments) const {
  return output_of(Strings{"git", "-c", "user.name=Test", "-c", "user.email=test@localhost", "-c",
                           "commit.gpgsign=false"} +
                       arguments,
                   path());
}

std::string Project::commit(const Files &files, const std::string &subject) {
  for (const auto &[name, text] : files)
    if (text)
      write_file(path() / name, *text);
    else
      fs::remove(path() / name);
  git({"add", "--all"});
  git({"commit", "--quiet", "--allow-empty", "--message",
       fmt::format("{} {}", subject, ++changes_)});
  return head();
}

std::string Project::pad(int count) {
  for (int i = 0; i < count; ++i)
    commit({{i % 2 == 0 ? "lib/e.sh" : "docs/notes.txt", fmt::format("note={}\n", changes_)}});
  return head();
}

Strings Project::range(const std::string &bad) const {
  return {"--repo", path(), "--good", good, "--bad", bad, "--state-dir", scratch("state")};
}

Invocation Project::bisect(const Strings &more, const std::string &bad) const {
  return Invocation(Strings{"bisect", "--lit-test", "CodeGen/X86/flush.ll"} + range(bad) + more);
}

Invocation Project::triage(const std::string &report, const Strings &more) const {
  write_file(scratch("report.txt"), report);
  return Invocation(Strings{"triage", scratch("report.txt")} + range() + more);
}

std::string Project::lit_report() const {
  TempDir build;
  output_of({"cmake", "-G", "Ninja", "-S", path(), "-B", build.path()});
  output_of({"ninja", "-C", build.path()});
  fs::copy(path() / "test", build / "test", fs::copy_options::recursive);
  write_file(
      build / "test/lit.cfg",
      fmt::format(
          "import lit.formats\nconfig.name = 'LLVM'\nconfig.suffixes = ['.ll']\n"
          "config.test_format = lit.formats.ShTest()\nconfig.environment['PATH'] = '{}:{}'\n",
          (build / "bin").string(), CULPRIT_LLVM_BIN));
  return run({CULPRIT_LIT, "-v", "-j1", "--order=lexical", build / "test"}).out;
}

} // namespace culprit::testing
