// What the forward stage gives an extension that linearises a call.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "analysis/activity.hpp"

namespace ebb::compiler {

struct LinearCall {
  const llvm::CallBase& original;
  llvm::CallBase& clone;  ///< The copy of the call in the linear function.
  llvm::Value& arena;
  const Activity& activity;
  llvm::IRBuilderBase& builder;

  /// Returns the shadow of a pointer argument of `original`. The shadow is null at run time if the pointer has none.
  llvm::function_ref<llvm::Value*(const llvm::Value&)> shadow_of;
};

/// Makes the reverse sweep call the support function `reverse(note, arena)` at this point.
void add_pullback(llvm::StringRef reverse, llvm::Value* note, llvm::Value& arena, const Flow& flow,
                  llvm::IRBuilderBase& builder);

}  // namespace ebb::compiler
