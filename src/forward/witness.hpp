// Reports accesses and calls to the *witness*, the part of the runtime that detects when opaque code has changed a
// number behind the derivative's back. analysis/witnesses.hpp chooses the instructions to report.
//
//   store %a, ptr %p            store %a, ptr %p;    witness_write(%witness, @access, %p, 8, 0, 1, %has_shadow)
//   call @refresh()        =>   witness_writer(%witness, @writer);    call @refresh()
//   %b = load ptr %p            witness_read(%witness, @access, %p, 8, 0, 1, %has_shadow);    %b = load ptr %p
//
// Where possible, the accesses of an innermost loop are reported once for the whole loop, so that it still vectorises.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "analysis/activity.hpp"
#include "ir/control_flow.hpp"

namespace ebb::compiler {

/// Adds the witness's calls to one linear function.
class WitnessCalls {
 public:
  /// Returns the run-time flag that says whether a pointer of the original function has a shadow.
  using HasShadow = llvm::function_ref<llvm::Value*(const llvm::Value&)>;

  WitnessCalls(const Activity& activity, llvm::Argument& arena) : activity_(activity), arena_(arena) {}

  /// Adds the calls for `original`. Writes are reported at `after`, which follows `clone`, and all else before `clone`.
  void tell(const llvm::Instruction& original, llvm::Instruction& clone, HasShadow has_shadow,
            llvm::IRBuilderBase& after);

  /// Hoists calls out of loops and, in the thunk, opens and closes the witness. The function must be complete.
  void finish(bool is_thunk);

 private:
  void tell_access(const llvm::Instruction& original, llvm::Instruction& clone, bool writes, HasShadow has_shadow,
                   llvm::IRBuilderBase& builder);
  void tell_writer(const llvm::Instruction& original, llvm::IRBuilderBase& builder);
  llvm::CallInst* call(llvm::StringRef name, llvm::ArrayRef<llvm::Value*> arguments, llvm::IRBuilderBase& builder);
  void hoist(const llvm::Loop& loop, ControlFlow& flow);

  const Activity& activity_;
  llvm::Argument& arena_;
  llvm::CallInst* witness_ = nullptr;
};

}  // namespace ebb::compiler
