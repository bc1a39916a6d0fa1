#include "inputs/quoted.hpp"
#include "support/catch.hpp"

using namespace culprit;
using namespace culprit::reducer;

namespace {

const std::string ir = "define void @f() {\n  ret void\n}\n";
const std::string fenced = "\n\n```llvm\n" + ir + "```\n";

Quoted first_reading(const std::string &text) { return read_quoted(text, "issue.md", true).at(0); }

} // namespace

TEST_CASE("a command is found however people write it") {
  auto [text, run_line] = GENERATE(table<std::string, std::string>({
      {"Run `llc -O2 money.ll` on:", "llc -O2 %s"},
      {"I ran llc -mtriple=x86_64 -O1 on the file below, and it crashed.",
       "llc -mtriple=x86_64 -O1 %s"},
      {"(with llc -mcpu=z13).", "llc -mcpu=z13 %s"},
      {"kim@box:~/bugs$ timeout 10 ./build/bin/llc-19 -mtriple riscv64 < a.ll > a.s 2>&1",
       "llc -mtriple riscv64 %s"},
      {"0.\tProgram arguments: /opt/bin/llc -o /app/output.s -O1 <source>", "llc -O1 %s"},
      {"0.\tProgram arguments: C:\\llvm\\llc.exe C:\\bugs\\a.ll -O3", "llc -O3 %s"},
      {"$ opt -S -passes=function(loop(licm<allowspeculation>)) FILE",
       "opt -S '-passes=function(loop(licm<allowspeculation>))' %s"},
      {"$ opt -passes='default<O2>' \\\n    -verify-each $file",
       "opt '-passes=default<O2>' -verify-each %s"},
      {"$ llc repro -O0", "llc -O0 %s"},
      {"$ opt -O2 a.ll | llc -O0", "opt -O2 %s | llc -O0"},
      {"This crashes `llc`:", "llc %s"},
      {"Run `llc` with `-O1 -mcpu=z13`:", "llc -O1 -mcpu=z13 %s"},
      {"[521] % llc -O0 a.ll\n0.\tProgram arguments: llc -O0 -mcpu=z13 a.ll",
       "llc -O0 -mcpu=z13 %s"},
  }));
  CHECK(first_reading(text + fenced).text == "; RUN: " + run_line + " -o /dev/null\n" + ir);
}

TEST_CASE("the input is found in a terminal, a list, a quotation and a file with other line ends") {
  std::string text =
      GENERATE("```console\n[kim@box bugs]$ cat a.ll\n" + ir +
                   "[kim@box bugs]$ llc a.ll\nSegmentation fault\n```",
               "% cat > a.ll <<EOF\n" + ir + "EOF\n% llc a.ll\n",
               "`llc a.ll`\n```\nThe file:\n" + ir + "LLVM ERROR: Cannot select\n```\n",
               "1. `llc a.ll`\n" + replace_all("\n```\n" + ir + "```", "\n", "\n   "),
               replace_all("\n`llc a.ll`" + fenced, "\n", "\n> "),
               replace_all("`llc a.ll`" + fenced, "\n", "\r\n"),
               "`llc a.ll`\n```\ndefine void @f() {\n  ret void\n}```\nThanks");
  CHECK(first_reading(text).text == "; RUN: llc %s -o /dev/null\n" + ir);
}

TEST_CASE("each input goes with the commands that can read it") {
  std::vector<Quoted> readings =
      read_quoted("```\nint f(int a) { return a; }\n```\n`clang++ -O2 a.cc`, "
                  "or\n```yaml\n---\nname: f\nbody: |\n  bb.0:\n...\n```\n"
                  "`llc -run-pass=legalizer a.mir`",
                  "issue.md", true);
  REQUIRE(readings.size() == 2);
  CHECK(readings[0].name == "quoted.mir");
  CHECK(readings[0].text.starts_with("# RUN: llc -run-pass=legalizer %s"));
  CHECK(readings[1].name == "quoted.cc");
  CHECK(readings[1].clang == Strings{"clang++", "-O2", "-c", "@@"});
}

TEST_CASE("a report's clang command keeps no flag that loads code or names a file") {
  CHECK(first_reading(
            "`clang -O2 -fplugin=evil.so -Xclang -load -Xclang evil.so -B/tmp --config=x.cfg -MF "
            "a.d -include /etc/passwd "
            "-mllvm -info-output-file=x -ftime-trace=x -Wl,-x -target riscv64 -c a.ll -o a.o`" +
            fenced)
            .clang == Strings{"clang", "-O2", "-target", "riscv64", "-c", "@@"});
}

TEST_CASE("a file of IR is no report, unless it needs the command in its comment") {
  std::string file = "; bin/llc -O1 a.ll\n" + ir;
  CHECK(read_quoted(file, "a.ll", false).empty());
  CHECK(read_quoted(file, "a.ll", true).at(0).text == "; RUN: llc -O1 %s -o /dev/null\n" + file);
}

TEST_CASE("a numbered prompt, an alias of clang and the driver's own flags are understood") {
  Quoted reading =
      first_reading("```\n[521] % clangtk -O1 small.c\n0.\tProgram arguments: clang-20 "
                    "-cc1 -emit-obj -dumpdir a- -ferror-limit 19 -O1 -x c small.c\n"
                    "[522] % cat small.c\nint main() { return 0; }\n```\n");
  CHECK(reading.text == "int main() { return 0; }\n");
  CHECK(reading.clang ==
        Strings{"clang", "-cc1", "-emit-obj", "-ferror-limit", "19", "-O1", "-x", "c", "@@"});
}

TEST_CASE("prose that names a command and holds no code has no reading") {
  CHECK(read_quoted("I ran `llc -O2 a.ll`, and it crashed. The file is attached.\n", "issue.txt",
                    true)
            .empty());
}
