// LLVM's integers have no sign, and wrap unless an operation says otherwise. These add the fewest casts that keep that
// meaning in C++.
//
//   add nsw i32 %i, 1   =>   i + 1          mul i64 %n, 8   =>   size_t(n) * 8
#pragma once

#include <llvm/IR/InstrTypes.h>

#include "emit/expression.hpp"

namespace ebb::compiler {

/// A type that holds that many bits.
std::string integer_name(unsigned bits, Sign sign);

/// A variable or a function's result of that type.
Expression integer_of(std::string text, unsigned bits, Sign sign);

/// Each takes the width of the LLVM value.
Expression as_signed(const Expression& value, unsigned bits);
Expression as_unsigned(const Expression& value, unsigned bits);

Expression integer_literal(const llvm::APInt& value);
Expression integer_arithmetic(const llvm::BinaryOperator& operation, const Expression& left, const Expression& right);
Expression integer_conversion(const llvm::CastInst& conversion, const Expression& operand);
Expression integer_comparison(llvm::CmpInst::Predicate predicate, unsigned bits, const Expression& left,
                              const Expression& right);

/// Gives both the same sign, so that C++ converts neither behind the reader's back.
std::pair<Expression, Expression> alike(const Expression& a, const Expression& b, unsigned bits);

}  // namespace ebb::compiler
