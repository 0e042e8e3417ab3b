// Linearises a *separately differentiated call*: one whose derivative is not generated along with its caller's, because
// it follows a rule, is marked, or has a target that is known only at run time. The call is handed to the runtime,
// which finds the derivative. A constant detail::ForeignCall tells the runtime what the analysis knows.
//
//   call @adaptor(%f, %p, %q)   =>   %kept = call_foreign(%arena, @facts, %f, [%p, %q], [%p.shadow, %q.shadow])
//                                    pullback(@propagate_foreign, %kept, %arena)         in reverse mode
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "analysis/activity.hpp"

namespace ebb::compiler {

/// Replaces `clone`, the copy of `call`. `shadows` has one entry for each argument after the target.
void linearize_separate_call(const llvm::CallBase& call, llvm::CallBase& clone, llvm::ArrayRef<llvm::Value*> shadows,
                             llvm::Value& arena, const Activity& activity, llvm::IRBuilderBase& builder);

/// Returns a string such as "flow.cpp:41": the innermost line of the call that is not in a library's header.
llvm::Constant* place_text(const llvm::CallBase& call, const Flow& flow, llvm::IRBuilderBase& builder);

}  // namespace ebb::compiler
