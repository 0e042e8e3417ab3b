// The sets of inputs that stand in for tangents when a sparsity pattern is wanted; see ebb/detail/pattern.hpp.
//
//   %y = fadd %a, %b      =>      %d_y = join_sets(%d_a, %d_b)
//   %y = fmul %a, %b      =>      %d_y = cross_sets(%d_a, %d_b)
//   %y = call @sin(%a)    =>      %d_y = cross_sets(%d_a, %d_a)
//
// A set's name has the type of the tangent, and so moves through shadows as that would.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// `sets` has one entry for each operand. Null is the empty set, in the result too.
llvm::Value* pattern_of(llvm::Instruction& primal, llvm::ArrayRef<llvm::Value*> sets, llvm::Value& arena,
                        const Library& library, llvm::IRBuilderBase& builder);

llvm::Value* join_patterns(llvm::Value* a, llvm::Value* b, llvm::Value& arena, const Library& library,
                           llvm::IRBuilderBase& builder);

/// Whether a select compares active numbers. Its pattern is then the union of both sides'.
bool is_decided_by_numbers(const llvm::Instruction& select, const Flow& flow);

}  // namespace ebb::compiler
