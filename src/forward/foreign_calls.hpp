// Hands a foreign call to the runtime, which finds its derivative.
//
//   call @adaptor(%f, %p, %q)   =>   %kept = call_foreign(%arena, @facts, %f, [%p, %q], [%p.shadow, %q.shadow])
//                                    pullback(@propagate_foreign, %kept, %arena)         in reverse mode
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "analysis/activity.hpp"

namespace ebb::compiler {

/// Replaces `clone`, the copy of `call`. There is a shadow for each argument after the target.
void linearize_foreign_call(const llvm::CallBase& call, llvm::CallBase& clone, llvm::ArrayRef<llvm::Value*> shadows,
                            llvm::Value& arena, const Activity& activity, llvm::IRBuilderBase& builder);

/// "flow.cpp:41": the innermost line of a call that is not in a library's header.
llvm::Constant* place_text(const llvm::CallBase& call, const Flow& flow, llvm::IRBuilderBase& builder);

}  // namespace ebb::compiler
