// Tells the linear instructions of a linearised function from the primal ones.
#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Function.h>

namespace ebb::compiler {

/// Tangents, and the instructions that consume them. A constant among their operands is zero.
using LinearSet = llvm::DenseSet<const llvm::Value*>;

LinearSet find_linear(const llvm::Function& function, llvm::ArrayRef<llvm::Argument*> tangent_parameters);

/// Erases the tangents that reach no memory, call or result, and all where the function cannot return.
void erase_useless(llvm::Function& function, LinearSet& linear);

/// Erases all of them, which leaves the primal.
void erase_linear(llvm::Function& function, const LinearSet& linear);

/// Removes each phi that has only one value, and then closes the loops (LLVM's LCSSA form).
void simplify_phis(llvm::Function& function);

}  // namespace ebb::compiler
