// Checks at run time what ownership.hpp assumes: that index arithmetic gives the result it would on unbounded integers.
//
//   %i = mul i32 %row, %width      =>      stop the kernel if the product does not fit a signed integer
//   %c = icmp ult i32 %x, %w       =>      stop the kernel if it holds only because %w is negative
//
// Signed overflow is undefined, so only unsigned arithmetic and narrowing casts need a check. `assume_exact` marks
// those instructions in the kernel, and `check_assumed` adds the checks to the kernel's linearised copy.
#pragma once

#include "extensions/cuda/ownership.hpp"

namespace ebb::compiler {

/// Marks the instructions that may wrap, among the sums, products and casts that compute a value. Where a limit on the
/// launch's size rules out wrapping, it adds that limit to `extents` instead.
void assume_exact(const llvm::Value& value, llvm::ScalarEvolution& evolution, Extents& extents);

/// Marks both operands in the same way. An unsigned comparison is also marked, to check that the signed comparison
/// agrees whenever the result is `outcome`.
void assume_exact(const llvm::ICmpInst& comparison, bool outcome, llvm::ScalarEvolution& evolution, Extents& extents);

/// Adds a check after each marked instruction, and returns whether there was any.
bool check_assumed(llvm::Function& linear, const Library& library);

}  // namespace ebb::compiler
