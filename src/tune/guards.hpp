// Converts between `scale`, the product in which zero times anything is zero, and its plain instructions. The selects
// are the product's *guards*. They keep 0 * infinity and 0 * NaN from giving NaN.
//
//   scale(%a, %b)     <=>     (%b != 0 ? %a : 0) * (%a != 0 ? %b : 0)
//
// Masking the factors, and not the product, needs no branch and lets the product fuse with a sum.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace ebb::compiler {

using Factors = std::array<llvm::Value*, 2>;

llvm::Value* guarded_product(Factors factors, llvm::IRBuilderBase& builder);

/// Recovers the factors of a guarded product after LLVM has optimised it. Returns nothing unless it provably is one.
std::optional<Factors> unguarded_factors(const llvm::Instruction& product);

}  // namespace ebb::compiler
