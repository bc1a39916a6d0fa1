// Properties of the passes over MIR, on what llc makes of a real program. llc is the verifier.
#include "mir/passes.hpp"
#include "support/catch.hpp"
#include "support/tools.hpp"

using namespace culprit;
using namespace culprit::reducer;
using namespace culprit::testing;

namespace {

/// A function with a loop and debug information, at one stage of llc.
std::string mir_of(const Strings &flags) {
  TempDir folder;
  output_of({llvm_tool("clang"), "-w", "-O1", "-g", "--target=aarch64", "-S", "-emit-llvm",
             source_path("tests/bench/corpus/miscompiles/two_summaries.c"), "-o",
             folder / "in.ll"});
  Strings command{llvm_tool("llc"), folder / "in.ll", "-o", "-"};
  command.insert(command.end(), flags.begin(), flags.end());
  return output_of(command);
}

std::string complaint_about(const std::string &mir) {
  TempDir folder;
  write_file(folder / "in.mir", mir);
  return run({"env", "LLVM_DISABLE_SYMBOLIZATION=1", llvm_tool("llc"), "-run-pass=none",
              "-verify-machineinstrs", folder / "in.mir", "-o", "/dev/null"})
      .err;
}

} // namespace

TEST_CASE("cuts of MIR pass the machine verifier, before and after selection and allocation") {
  const std::string stage = GENERATE("legalizer", "finalize-isel", "prologepilog");
  const mir::Document original(mir_of(stage == "legalizer"
                                          ? Strings{"-global-isel", "-stop-before=legalizer"}
                                          : Strings{"-stop-after=" + stage}));
  // The other cuts are guesses, which the reducer gives to the verifier first. So are the last two
  // once the registers are physical.
  std::vector cuts{mir::references_to_ir, mir::defaults};
  if (stage != "prologepilog")
    cuts.insert(cuts.end(), {mir::flatten, mir::instructions_keeping_values});
  for (auto *cut : cuts) {
    mir::Document counted = original;
    Selection none({});
    cut(counted, none);
    size_t count = none.count();
    for (Range range : {everything, Range{0, count / 2}, Range{count / 3, count / 3 + 1}}) {
      mir::Document document = original;
      Selection selection(range);
      cut(document, selection);
      std::string complaint = complaint_about(document.print());
      CAPTURE(stage, count, range.begin, range.end, complaint);
      CHECK(complaint.empty());
    }
  }
}
