// Writes LLVM's integer operations as C++, given the expressions of their operands.
//
// LLVM's integers have no sign, and wrap unless an operation says otherwise. These functions track the sign and width
// of each C++ expression, and add only the casts that keep LLVM's meaning.
//
//   add nsw i32 %i, 1   =>   i + 1          mul i64 %n, 8   =>   size_t(n) * 8
#pragma once

#include <llvm/IR/InstrTypes.h>

#include "emit/expression.hpp"

namespace ebb::compiler {

inline unsigned bits_of(const llvm::Value& value) { return value.getType()->getIntegerBitWidth(); }

/// Returns the narrowest C++ type that holds that many bits.
std::string integer_name(unsigned bits, Sign sign);

/// Makes an expression of `text`, whose C++ type must be `integer_name(bits, sign)`.
Expression integer_of(std::string text, unsigned bits, Sign sign);

/// These reinterpret a value as signed or as unsigned. `bits` is the width of the LLVM value.
Expression as_signed(const Expression& value, unsigned bits);
Expression as_unsigned(const Expression& value, unsigned bits);

Expression integer_literal(const llvm::APInt& value);
Expression integer_arithmetic(const llvm::BinaryOperator& operation, const Expression& left, const Expression& right);
Expression integer_conversion(const llvm::CastInst& conversion, const Expression& operand);
Expression integer_comparison(llvm::CmpInst::Predicate predicate, unsigned bits, const Expression& left,
                              const Expression& right);

/// Gives two operands the same sign, so that no implicit conversion of C++ changes either value.
std::pair<Expression, Expression> alike(const Expression& a, const Expression& b, unsigned bits);

}  // namespace ebb::compiler
