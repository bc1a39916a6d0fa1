#include "Driver.h"

#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;

static cl::opt<std::string> Input(cl::Positional, cl::init("-"), cl::desc("<input>"));
static cl::opt<std::string> Output("o", cl::init("-"), cl::desc("Output file"));
static cl::opt<std::string> TripleName("mtriple", cl::desc("Target triple"));
static cl::opt<std::string> Processor("mcpu", cl::desc("Target processor"));
static cl::opt<std::string> Features("mattr", cl::desc("Target features"));
static cl::opt<bool> ShowEncoding("show-mc-encoding", cl::desc("Show instruction encodings"));

static int fail(const Twine &Message) {
  errs() << "llc: error: " << Message << "\n";
  return 1;
}

int main(int Argc, char **Argv) {
  InitLLVM Init(Argc, Argv);
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  InitializeAllAsmPrinters();
  InitializeAllAsmParsers();
  cl::AddExtraVersionPrinter(TargetRegistry::printRegisteredTargetsForVersion);
  cl::ParseCommandLineOptions(Argc, Argv, "a small llc\n");

  LLVMContext Context;
  SMDiagnostic Problem;
  std::unique_ptr<Module> M = parseIRFile(Input, Problem, Context);
  if (!M) {
    Problem.print("llc", errs());
    return 1;
  }
  if (verifyModule(*M, &errs()))
    return fail("input module cannot be verified");
  if (!TripleName.empty() || M->getTargetTriple().empty())
    M->setTargetTriple(
        Triple(Triple::normalize(TripleName.empty() ? sys::getDefaultTargetTriple() : TripleName)));

  const Triple &TT = M->getTargetTriple();
  std::string Error;
  const Target *TheTarget = TargetRegistry::lookupTarget(TT, Error);
  if (!TheTarget)
    return fail(Error);
  const char *Alias = TT.isX86()     ? x86Alias(Processor)
                      : TT.isRISCV() ? riscvAlias(Processor)
                                     : aarch64Alias(Processor);
  TargetOptions Options;
  Options.MCOptions.AsmVerbose = true;
  Options.MCOptions.ShowMCEncoding = ShowEncoding;
  std::unique_ptr<TargetMachine> Machine(TheTarget->createTargetMachine(
      TT, Alias ? Alias : Processor.c_str(), canonicalFeatures(Features), Options, std::nullopt));
  M->setDataLayout(Machine->createDataLayout());

  std::error_code Code;
  raw_fd_ostream Stream(Output, Code);
  if (Code)
    return fail(Code.message());
  legacy::PassManager Passes;
  if (Machine->addPassesToEmitFile(Passes, Stream, nullptr, CodeGenFileType::AssemblyFile))
    return fail("the target cannot emit assembly");
  Passes.run(*M);
  return 0;
}
