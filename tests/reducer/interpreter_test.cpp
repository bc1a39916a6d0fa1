#include "interpreter/interpreter.hpp"
#include "support/catch.hpp"
#include "support/tools.hpp"

using namespace culprit;
using namespace culprit::reducer;
using namespace culprit::testing;

namespace {

using End = Interpretation::End;

/// `body` has `|` between its lines, and defines the exit status `%r`.
Interpretation run_main(const std::string &body) {
  return interpret_program(
      "@g = global [2 x i32] [i32 5, i32 6]\n@k = constant i32 1\n@s = constant [4 x i8] "
      "c\"%ld\\00\"\n"
      "declare ptr @malloc(i64)\ndeclare void @free(ptr)\ndeclare i32 @printf(ptr, ...)\ndeclare "
      "i32 @getpid()\n"
      "define void @pure(ptr %p) memory(none) {\nstore i32 1, ptr %p\nret void\n}\n"
      "define i32 @read(ptr %p) {\n%v = load i32, ptr %p\nret i32 %v\n}\n"
      "@u = unnamed_addr constant i32 9\n@w = unnamed_addr constant i32 9\n"
      "define ptr @escape() {\n%a = alloca i32\nret ptr %a\n}\n"
      "define i32 @main() {\n" +
          replace_all(body, "|", "\n") + "\nret i32 %r\n}\n",
      1000, nullptr);
}

} // namespace

TEST_CASE("the interpreter finds each kind of undefined behaviour") {
  auto [body, reason] = GENERATE(table<std::string, std::string>({
      {"%r = add nsw i32 2147483647, 1", "exits with poison"},
      {"%r = sub nuw i32 0, 1", "exits with poison"},
      {"%r = shl i32 1, 32", "exits with poison"},
      {"%r = lshr exact i32 3, 1", "exits with poison"},
      {"%r = or disjoint i32 3, 1", "exits with poison"},
      {"%r = zext nneg i8 -1 to i32", "exits with poison"},
      {"%r = fptosi double 1.0e20 to i32", "exits with poison"},
      {"%v = add nsw <2 x i8> <i8 1, i8 127>, <i8 1, i8 1>|%e = extractelement <2 x i8> %v, i32 "
       "1|%r = zext i8 %e to i32",
       "exits with poison"},
      {"%r = udiv i32 1, 0", "divides by zero"},
      {"%r = sdiv i32 -2147483648, -1", "overflows in a division"},
      {"%r = add i32 0, 0|br i1 undef, label %a, label %a|a:", "branches on poison"},
      {"%p = getelementptr i32, ptr @g, i64 2|%r = load i32, ptr %p", "out of bounds"},
      {"%p = getelementptr inbounds i32, ptr @g, i64 3|%q = getelementptr i32, ptr %p, i64 -3|%r = "
       "load i32, ptr %q",
       "through poison"},
      {"%p = getelementptr i8, ptr @g, i64 1|%r = load i32, ptr %p", "not aligned"},
      {"%r = load i32, ptr null", "at null"},
      {"store i32 2, ptr @k|%r = add i32 0, 0", "writes to a constant"},
      {"%p = call ptr @escape()|%r = load i32, ptr %p", "after its lifetime"},
      {"%p = call ptr @malloc(i64 4)|call void @free(ptr %p)|%r = load i32, ptr %p",
       "after its lifetime"},
      {"%p = alloca i32|%r = load i32, ptr %p", "not initialized"},
      {"call void @pure(ptr @g)|%r = add i32 0, 0", "attributes say"},
      {"%r = call i32 @read(ptr @g) memory(none)", "attributes say"},
      {"%p = alloca i32|store i32 1, ptr %p|%r = tail call i32 @read(ptr %p)", "`tail` call"},
      {"%c = icmp eq ptr @u, @w|%r = zext i1 %c to i32", "may choose"},
      {"%r = call i32 @escape()", "not a function of that type"},
      {"%r = call i32 (ptr, ...) @printf(ptr @s, i32 1)", "wrong arguments"},
      {"%r = freeze i32 poison", "may choose"},
      {"%a = ptrtoint ptr @g to i64|%b = lshr i64 %a, 8|%r = trunc i64 %b to i32", "may choose"},
  }));
  CAPTURE(body);
  Interpretation seen = run_main(body);
  CHECK(seen.end == End::undefined);
  CHECK_THAT(seen.reason, has_text(reason));
}

TEST_CASE("poison that is not used is allowed, and what is not interpreted is called unknown") {
  Interpretation unused = run_main("%p = shl i32 1, 40|%r = select i1 true, i32 7, i32 %p");
  CHECK(unused.end == End::defined);
  CHECK(unused.behaviour.ending.code == 7);
  CHECK(unused.computes_poison);
  for (const char *body :
       {"%r = call i32 @getpid()", "%f = fadd reassoc float 1.0, 2.0|%r = fptosi float %f to i32",
        "br label %a|a:|%r = add i32 0, 0|br label %a|b:"})
    CHECK(run_main(body).end == End::unknown);
}

TEST_CASE("the interpreter agrees with a native run of a real program, optimized or not") {
  TempDir folder;
  write_file(folder / "program.c",
             read_file(source_path("tests/bench/corpus/programs/routes.c")) +
                 read_file(source_path("tests/bench/corpus/miscompiles/two_summaries.c")));
  output_of({"gcc", "-w", "program.c", "-o", "program"}, folder.path());
  std::string ir = output_of({llvm_tool("clang"), "-w", GENERATE("-O0", "-O3"), "-S", "-emit-llvm",
                              folder / "program.c", "-o", "-"});
  Interpretation seen = interpret_program(ir, max_interpreted_steps, nullptr);
  CHECK(seen.reason.empty());
  CHECK(seen.behaviour.out == run({folder / "program"}).out);
}
