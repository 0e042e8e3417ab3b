// The square of an absolute value or of a root is smooth at zero, although its factors are not.
//
//   (c * fabs(x)) * fabs(x)      =>      the same value, with the derivatives of c * x * x
//   sqrt(s) * sqrt(s)            =>      the same value, with the derivatives of s
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace ebb::compiler {

/// Whether the value is a *size*, which is a call of `fabs`, `sqrt` or `hypot`.
bool is_size(const llvm::Value& value);

bool is_root(const llvm::Value& value);

/// Computes the square of a size from its arguments, without the root or the absolute value.
llvm::Value* square_of(llvm::CallBase& size, llvm::IRBuilderBase& builder);

/// Whether `smooth_squares` rewrites this product.
bool is_square_of_size(const llvm::Instruction& product);

void smooth_squares(llvm::Function& function);

}  // namespace ebb::compiler
