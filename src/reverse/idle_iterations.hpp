// Finds the iterations of a loop that leave every derivative unchanged, such as the pairs that fail a cut-off.
//
//   for j in neighbours:                       Only the pairs within the cut-off keep their record on the tape,
//     r2 = |x[i] - x[j]|^2                     and the reverse sweep visits only those.
//     if (r2 < cut_off) force += ...
//
// An iteration is *idle* if its path has no linear store or call, and hands on each carried tangent as it came. Its
// transpose would then add only zeros.
#pragma once

#include "ir/control_flow.hpp"
#include "reverse/linear_code.hpp"

namespace ebb::compiler {

/// Returns a flag that tells at the latch whether the iteration was idle. Returns null unless idle iterations are
/// likely to be most of the work, since a loop that skips them cannot vectorise.
llvm::Value* flag_idle_iterations(llvm::Loop& loop, ControlFlow& flow, const LinearSet& linear);

/// What `record_only_busy` must know of a loop that has idle iterations.
struct IdleLoop {
  llvm::CallInst* record;  ///< The call of next_record, in the header.
  llvm::Value* is_idle;
  llvm::BasicBlock* latch;
  llvm::SmallVector<llvm::Loop::Edge, 2> exits;
};

/// Keeps an iteration's values in registers, and writes its record only once it is known to be busy or the last. An
/// idle iteration then costs what it does in the plain function. This changes the control flow, and must be done for
/// a loop before it is done for those within it.
void record_only_busy(const IdleLoop& loop);

}  // namespace ebb::compiler
