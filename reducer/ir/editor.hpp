// The IR edits that the passes share. A removed value is replaced by a new argument of its function
// because, unlike `poison` or zero, an argument does not let the compiler fold the failure away.
// Only in a program that has to run does it become zero.
#pragma once

#include "ir/llvm.hpp"
#include "search/clues.hpp"

namespace culprit::reducer {

class Editor {
public:
  Editor(llvm::Module &module, const Clues &clues);

  llvm::Module &module() const { return module_; }
  const Clues &clues() const { return clues_; }
  /// These list the items of all functions, in module order.
  std::vector<llvm::Instruction *> instructions() const;
  std::vector<llvm::BasicBlock *> blocks() const;
  std::vector<llvm::Function *> definitions() const;

  /// Returns an opaque placeholder value for use in `function`. `finish` turns it into a new
  /// argument.
  llvm::Value *unknown(llvm::Type *type, llvm::Function &function);
  /// Turns the function into a declaration, which `finish` removes if it is unused.
  void remove_body(llvm::Function &function);
  /// Erases an instruction, and gives its users an unknown value.
  void erase(llvm::Instruction &instruction);
  /// Keeps a value alive with a volatile store.
  void anchor(llvm::Instruction &value);
  /// Replaces the block's terminator by a branch, or by a return if `target` is null.
  void end_block(llvm::BasicBlock &block, llvm::BasicBlock *target);
  /// Repairs the function after its CFG has changed: removes unreachable blocks, updates phis, and
  /// replaces uses that their definition no longer dominates.
  void repair(llvm::Function &function);
  /// Puts the code of all blocks into one, with no control flow and no exception handling.
  void flatten(llvm::Function &function);
  /// Makes the function return `type`: `value` where it is defined, and unknown values elsewhere.
  void set_result(llvm::Function &function, llvm::Type *type, llvm::Instruction *value);
  /// Removes arguments, whose uses become zero.
  void drop_arguments(llvm::Function &function, const std::vector<llvm::Argument *> &dropped);

  /// Adds the new arguments, and removes the declarations and variables that lost their last use.
  void finish();

private:
  /// Replaces `old` by a function of another type, and mends its calls.
  void retype(llvm::Function &old, llvm::Type *result,
              const std::vector<llvm::Argument *> &arguments);
  void retype_call(llvm::CallBase &call, llvm::Function &callee,
                   const std::vector<llvm::Argument *> &arguments);
  void remove_newly_unused();

  llvm::Module &module_;
  const Clues &clues_;
  llvm::MapVector<llvm::Function *, std::vector<llvm::Argument *>> unknowns_;
  llvm::DenseMap<llvm::Function *, llvm::Value *> sinks_;
  std::vector<llvm::WeakVH> used_before_;
  size_t reuses_ = 0;
};

/// Whether a value of this type can be passed, returned and stored.
bool is_plain(llvm::Type *type);

} // namespace culprit::reducer
