// Separates the linear instructions of a linear function from the primal ones. The *linear* values are the tangent
// parameters, the instructions that the forward stage marked, and everything that uses one of those.
#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Function.h>

namespace ebb::compiler {

/// The tangents, and the instructions that consume them. A constant in the place of a tangent stands for zero.
using LinearSet = llvm::DenseSet<const llvm::Value*>;

LinearSet find_linear(const llvm::Function& function, llvm::ArrayRef<llvm::Argument*> tangent_parameters);

/// Whether linear code uses a primal value, or anything that arithmetic makes of it.
bool feeds_linear(const llvm::Value& value, const LinearSet& linear);

/// Erases the tangents that reach no memory, call or result. Only uses on a path to the function's return count.
void erase_useless(llvm::Function& function, LinearSet& linear);

/// Erases all linear instructions, which leaves the primal.
void erase_linear(llvm::Function& function, const LinearSet& linear);

/// Removes each phi that has only one value, and then closes the loops (LLVM's LCSSA form).
void simplify_phis(llvm::Function& function);

}  // namespace ebb::compiler
