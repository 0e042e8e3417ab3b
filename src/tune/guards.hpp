// The product in which zero times anything is zero, as plain instructions.
//
//   scale(%a, %b)     <=>     (%b != 0 ? %a : 0) * (%a != 0 ? %b : 0)
//
// Masking the factors, and not the product, needs no branch and lets the product fuse with a sum.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace ebb::compiler {

using Factors = std::array<llvm::Value*, 2>;

llvm::Value* guarded_product(Factors factors, llvm::IRBuilderBase& builder);

/// The factors of a guarded product that LLVM has optimised, or nothing if it is not provably one.
std::optional<Factors> unguarded_factors(const llvm::Instruction& product);

}  // namespace ebb::compiler
