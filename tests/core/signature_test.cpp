#include "culprit/core/run.hpp"
#include "support/catch.hpp"

#include <csignal>

using namespace culprit;

namespace {

Signature of(std::string_view output, Ending ending = {Ending::How::signalled, SIGABRT}) {
  return Signature(std::get<Failed>(interpret("llc", ending, output)).failure);
}

std::string dump(const std::string &pass, const std::string &function) {
  return "Stack dump:\n0.\tProgram arguments: llc\n1.\tRunning pass '" + pass + "' on function '@" +
         function + "'\n";
}

} // namespace

TEST_CASE("a signature forgets what changes from input to input") {
  auto [a, b] = GENERATE(table<std::string, std::string>({
      {"LLVM ERROR: Cannot select: 0x55d0c0ffee10: i64 = RISCVISD::CLMULR 0x55d0c0ffee20, t3",
       "LLVM ERROR: Cannot select: t17: i64 = RISCVISD::CLMULR t2, Constant:i64<1>"},
      {"llc: /a/lib/X.cpp:10: void f(): Assertion `N && \"no node\"' failed.",
       "Assertion failed: N && \"no node\", file C:\\b\\X.cpp, line 99"},
      {"llc: /a/lib/X.cpp:10: void f(): Assertion `N' failed.",
       "Assertion failed: (N), function f, file X.cpp, line 12."},
      {"error: a.c:1:2: in function f void (): unsupported call to @g",
       "error: <unknown>:0:0: in function other i32 (ptr): unsupported call to @h"},
      {"error: size (9) exceeds limit (8) in function 'f'",
       "error: size (9) exceeds limit (8) in function 'g'"},
      {"error: too few registers at line 12", "error: too few registers"},
      {"LLVM ERROR: unable to legalize: %3:_(s7) = G_ADD %1, %2 (in function: f)",
       "LLVM ERROR: unable to legalize: %41:_(s7) = G_ADD %9, %10 (in function: g)"},
      {"LLVM ERROR: x\n" + dump("ISel", "f"), "LLVM ERROR: x\n" + dump("ISel", "g")},
      {"LLVM ERROR: x\n" + dump("ISel", "f"), "LLVM ERROR: x"},
  }));
  CAPTURE(of(a).text(), of(b).text());
  CHECK(of(a).matches(of(b)));
}

TEST_CASE("a signature keeps what tells bugs apart") {
  auto [a, b] = GENERATE(table<std::string, std::string>({
      {"LLVM ERROR: Cannot select: intrinsic %llvm.x86.sse2.clflush",
       "LLVM ERROR: Cannot select: intrinsic %llvm.x86.sse42.crc32.32.32"},
      {"LLVM ERROR: Cannot select: t1: i64 = mul t2, t3",
       "LLVM ERROR: Cannot select: t1: i32 = mul t2, t3"},
      {"LLVM ERROR: Cannot select: t1: i64 = mul t2, t3",
       "LLVM ERROR: Cannot select: t1: i64 = add t2, t3"},
      {"LLVM ERROR: x\n" + dump("ISel", "f"), "LLVM ERROR: x\n" + dump("Greedy", "f")},
      {dump("ISel", "f"), dump("Greedy", "f")},
      {dump("ISel", "f"), ""},
      {dump("ISel", "f") + " #0 0x01 llvm::foo(int) (/llc+0x1)",
       dump("ISel", "f") + " #0 0x01 llvm::bar(int) (/llc+0x1)"},
  }));
  CAPTURE(of(a).text(), of(b).text());
  CHECK_FALSE(of(a).matches(of(b)));
}

TEST_CASE("a crash and a diagnostic with one message differ") {
  CHECK_FALSE(of("LLVM ERROR: x").matches(of("error: x", {Ending::How::exited, 1})));
}

TEST_CASE("a mismatch is its RUN line, function and directive") {
  Failure first{.kind = Kind::mismatch,
                .function = "f",
                .directive = "CHECK",
                .check_line = 3,
                .run_line = "llc"};
  auto same_after = [&](auto change) {
    Failure second = first;
    change(second);
    return Signature(first).matches(Signature(second));
  };
  CHECK(same_after([](Failure &f) { f.check_line = 90; }));
  CHECK_FALSE(same_after([](Failure &f) { f.function = "g"; }));
  CHECK_FALSE(same_after([](Failure &f) { f.directive = "CHECK-NEXT"; }));
  CHECK_FALSE(same_after([](Failure &f) { f.run_line = "llc -O0"; }));
}

TEST_CASE("what a report leaves out is not held against a run") {
  Signature run = of("LLVM ERROR: x\n" + dump("ISel", "f"));
  CHECK(Signature({.kind = Kind::crash}).admits(run));
  CHECK_FALSE(Signature({.kind = Kind::crash, .message = "y"}).admits(run));
  CHECK_FALSE(Signature({.kind = Kind::mismatch}).admits(run));
}

TEST_CASE("a tool that was killed or never started has neither passed nor failed") {
  using enum Ending::How;
  Ending ending =
      GENERATE(Ending{signalled, SIGKILL}, Ending{exited, 127}, Ending{exited, 128 + SIGKILL},
               Ending{out_of_memory}, Ending{too_much_output}, Ending{not_started, ENOENT});
  CHECK(outcome_of(interpret("llc", ending, "LLVM ERROR: x"), of("LLVM ERROR: x")) ==
        Outcome::could_not_run);
}
