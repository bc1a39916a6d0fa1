// Reading, editing and printing a module. An edit runs in a fork of this process: the module needs
// no cloning, and an edit that crashes on odd IR only loses its own candidate.
#pragma once

#include "culprit/core/interrupt.hpp"

#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace culprit::reducer {

bool is_bitcode(std::string_view data);
/// Whether the bitcode has the summary that a ThinLTO link reads.
bool has_summary(const std::string &bitcode);
/// These return nothing if the linked LLVM cannot read the input.
std::optional<std::string> to_bitcode(const std::string &text, bool with_summary = false);
std::optional<std::string> to_text(const std::string &bitcode);

/// Runs `work` in a fork; nothing if it returns nothing, crashes or hangs.
std::optional<std::string> in_fork(const std::function<std::optional<std::string>()> &work,
                                   const Stop *stop);

/// Reads text or bitcode in a fork, and there runs `work` on the module.
std::optional<std::string>
with_module(const std::string &data,
            const std::function<std::optional<std::string>(llvm::Module &)> &work,
            const Stop *stop = nullptr);

class ParsedModule {
public:
  /// Reads text or bitcode.
  explicit ParsedModule(const std::string &data);
  ~ParsedModule();

  explicit operator bool() const { return module_ != nullptr; }
  /// The module may be modified only in a fork.
  llvm::Module &get() const { return *module_; }

private:
  std::unique_ptr<llvm::LLVMContext> context_;
  std::unique_ptr<llvm::Module> module_;
};

/// The module as a person would write it: no comments, no file name, no numbered values, and no
/// attributes that LLVM adds by itself. Nothing if it is not valid IR. Changes the module.
std::optional<std::string> print(llvm::Module &module);

} // namespace culprit::reducer
