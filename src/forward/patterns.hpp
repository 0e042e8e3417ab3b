// Linearises for a sparsity pattern (ebb/abi/pattern.hpp). In place of a tangent, each number carries the set of inputs
// on which it depends. `join_sets` forms a union. `cross_sets` does too, and also records that the second derivative
// may be non-zero for each pair of inputs from the two sets.
//
//   %y = fadd %a, %b      =>      %d_y = join_sets(%d_a, %d_b)
//   %y = fmul %a, %b      =>      %d_y = cross_sets(%d_a, %d_b)
//   %y = call @sin(%a)    =>      %d_y = cross_sets(%d_a, %d_a)
//
// A set is represented by an integer, its *name*. The name is cast to the tangent's type, so it moves through shadow
// memory as a tangent would.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// Returns the set of `primal`, given one set for each operand. Null stands for the empty set, also in the result.
llvm::Value* pattern_of(llvm::Instruction& primal, llvm::ArrayRef<llvm::Value*> sets, llvm::Value& arena,
                        const Library& library, llvm::IRBuilderBase& builder);

llvm::Value* join_patterns(llvm::Value* a, llvm::Value* b, llvm::Value& arena, const Library& library,
                           llvm::IRBuilderBase& builder);

/// Whether a select compares active numbers. Its pattern is then the union of both sides'.
bool is_decided_by_numbers(const llvm::Instruction& select, const Flow& flow);

}  // namespace ebb::compiler
