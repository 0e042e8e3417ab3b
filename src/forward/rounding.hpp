// Marks the numbers whose rounding counts in ebb::estimate_error: those that go into a variable or into memory.
//
//   %y = fmul %a, %b                  %y = fmul %a, %b
//   %d_y = ...                =>      %d_y = watch(..., %y, "y", "flow.cpp:41")
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// Marks `value`, which `original` computes or stores, if its rounding counts. Returns the tangent to use from now on.
llvm::Value* watch_rounding(const llvm::Instruction& original, llvm::Value& value, llvm::Value& tangent,
                            const Flow& flow, llvm::IRBuilderBase& builder);

}  // namespace ebb::compiler
