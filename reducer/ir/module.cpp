#include "ir/module.hpp"

#include "culprit/core/error.hpp"
#include "culprit/core/text.hpp"
#include "text/names.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <llvm/Analysis/ModuleSummaryAnalysis.h>
#include <llvm/Analysis/ProfileSummaryInfo.h>
#include <llvm/AsmParser/LLParser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/CrashRecoveryContext.h>
#include <llvm/Support/SourceMgr.h>

#include <array>
#include <csignal>

namespace culprit::reducer {
namespace {

using namespace llvm;

/// Long enough for any edit of the largest input, so that only a hang reaches it.
constexpr rlim_t max_edit_seconds = 300;
/// Local names up to this length are assumed to come from the reducer, and are reassigned on each
/// print.
constexpr size_t max_own_name = 3;

std::unique_ptr<Module> read(const std::string &data, LLVMContext &context) {
  if (is_bitcode(data)) {
    Expected<std::unique_ptr<Module>> module = parseBitcodeFile(MemoryBufferRef(data, ""), context);
    if (module)
      return std::move(*module);
    consumeError(module.takeError());
    return nullptr;
  }
  SourceMgr sources;
  sources.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(data), SMLoc());
  sources.setDiagHandler([](const SMDiagnostic &, void *) {});
  SMDiagnostic problem;
  auto module = std::make_unique<Module>("", context);
  // Upgrading debug information would verify the whole module, and abort if it is broken.
  bool failed = LLParser(data, sources, problem, module.get(), nullptr, context).Run(false);
  return failed ? nullptr : std::move(module);
}

/// Old releases cannot read numbered arguments, and LLVM's tests are written with names.
void name_values(Function &function) {
  std::vector<Value *> values;
  for (Argument &argument : function.args())
    values.push_back(&argument);
  for (BasicBlock &block : function) {
    auto has_phi = [](BasicBlock *successor) { return isa<PHINode>(successor->front()); };
    if (!block.isEntryBlock() || any_of(successors(&block), has_phi))
      values.push_back(&block);
    else if (block.getName().size() <= max_own_name)
      block.setName("");
    for (Instruction &instruction : block)
      if (!instruction.getType()->isVoidTy())
        values.push_back(&instruction);
  }
  for (Value *value : values)
    if (value->getName().size() <= max_own_name)
      value->setName("");
  size_t count = 0;
  for (Value *value : values)
    if (!value->hasName())
      value->setName(short_name(count++));
}

std::string tidy(std::string_view printed) {
  std::string text;
  text.reserve(printed.size());
  for (std::string_view line : lines_of(printed)) {
    if (line.empty() || line.starts_with(';') || line.starts_with("source_filename"))
      continue;
    if (size_t comment = line.rfind("; preds = ");
        comment != std::string_view::npos && !line.starts_with(' '))
      line = trim(line.substr(0, comment));
    if (line.ends_with("; No predecessors!"))
      line = trim(line.substr(0, line.rfind(';')));
    // This is a continuation line: the second line of an invoke, or a landing pad's clause.
    if (consume(line, "          "))
      text += "    ";
    if (!text.empty() && (line.starts_with("define ") || text.ends_with("\n}\n")))
      text += '\n';
    text.append(line).append("\n");
  }
  return text;
}

/// Runs `work` in the forked child. The child must not keep other threads' pipes open or run
/// Culprit's signal handlers.
[[noreturn]] void work_and_exit(const std::function<std::optional<std::string>()> &work,
                                int pipe) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_DUMPABLE, 0);
  const rlimit seconds{max_edit_seconds, max_edit_seconds};
  setrlimit(RLIMIT_CPU, &seconds);
  for (int signal : {SIGINT, SIGTERM, SIGHUP, SIGSEGV, SIGABRT, SIGBUS, SIGILL, SIGFPE})
    static_cast<void>(std::signal(signal, SIG_DFL));
  dup2(pipe, STDOUT_FILENO);
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  closefrom(STDERR_FILENO + 1);
  install_fatal_error_handler([](void *, const char *, bool) { _exit(1); });
  std::optional<std::string> result = work();
  _exit(result && write_all(STDOUT_FILENO, *result) ? 0 : 1);
}

} // namespace

bool is_bitcode(std::string_view data) {
  return data.starts_with("BC\xC0\xDE") || data.starts_with("\xDE\xC0\x17\x0B");
}

std::optional<std::string> in_fork(const std::function<std::optional<std::string>()> &work,
                                   const Stop *stop) {
  Channel channel = Channel::pipe();
  pid_t child = fork();
  if (child < 0)
    throw Error("cannot fork: {}", last_error());
  if (child == 0)
    work_and_exit(work, channel.far.get());
  channel.far.close();
  std::string result;
  int status = 0;
  try {
    const std::array fds{channel.near.get()};
    while (wait_readable(fds, std::nullopt, stop) && read_some(fds[0], result)) {
    }
  } catch (...) {
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    throw;
  }
  waitpid(child, &status, 0);
  return status == 0 ? std::optional(std::move(result)) : std::nullopt;
}

ParsedModule::ParsedModule(const std::string &data) : context_(std::make_unique<LLVMContext>()) {
  // Release the pages left by an earlier, larger module, because each one slows down fork.
  malloc_trim(0);
  context_->setDiagnosticHandlerCallBack([](const DiagnosticInfo *, void *) {});
  ScopedFatalErrorHandler fatal_errors([](void *, const char *, bool) { std::abort(); });
  CrashRecoveryContext::Enable();
  bool survived = CrashRecoveryContext().RunSafely([&] { module_ = read(data, *context_); });
  CrashRecoveryContext::Disable();
  // After a crash in the parser the context cannot be destroyed safely, so leak it.
  if (!survived)
    std::ignore = context_.release();
}

ParsedModule::~ParsedModule() = default;

std::optional<std::string> print(Module &module) {
  if (verifyModule(module))
    return std::nullopt;
  for (Function &function : module)
    if (function.getIntrinsicID() != Intrinsic::not_intrinsic)
      function.setAttributes({});
    else if (!function.isDeclaration())
      name_values(function);
  std::string printed;
  raw_string_ostream stream(printed);
  module.print(stream, nullptr);
  return tidy(printed);
}

std::optional<std::string>
with_module(const std::string &data,
            const std::function<std::optional<std::string>(Module &)> &work, const Stop *stop) {
  return in_fork(
      [&] {
        // The fork ends without destructors, which would take as long as reading did.
        Module *module = read(data, *new LLVMContext).release();
        return module != nullptr ? work(*module) : std::nullopt;
      },
      stop);
}

bool has_summary(const std::string &bitcode) {
  std::optional<BitcodeLTOInfo> info =
      expectedToOptional(getBitcodeLTOInfo(MemoryBufferRef(bitcode, "")));
  return info && info->HasSummary;
}

std::optional<std::string> to_bitcode(const std::string &text, bool with_summary) {
  return with_module(text, [&](Module &module) {
    // LLVM's reader crashes on the summary of a module that has no source file.
    if (with_summary && module.getSourceFileName().empty())
      module.setSourceFileName("input");
    std::optional<ModuleSummaryIndex> summary;
    if (ProfileSummaryInfo profile(module); with_summary)
      summary.emplace(buildModuleSummaryIndex(module, nullptr, &profile));
    std::string bitcode;
    raw_string_ostream stream(bitcode);
    WriteBitcodeToFile(module, stream, false, summary ? &*summary : nullptr, with_summary);
    return bitcode;
  });
}

std::optional<std::string> to_text(const std::string &bitcode) {
  return with_module(bitcode, print);
}

} // namespace culprit::reducer
