// Builds C++ expressions as text. Each expression carries its precedence and its type, so that combining two adds
// parentheses and casts only where they are needed.
#pragma once

#include "ir/spelling.hpp"

namespace ebb::compiler {

enum class Precedence : std::uint8_t {
  conditional,
  logical_or,
  logical_and,
  bit_or,
  bit_xor,
  bit_and,
  equality,
  order,
  shift,
  sum,
  product,
  prefix,
  postfix,
};

/// Says how the C++ value of an integer expression interprets the bits of its LLVM value. The C++ type may be wider or
/// narrower than the LLVM type.
enum class Sign : std::uint8_t {
  as_signed,
  as_unsigned,
  either,  ///< The top bit is clear, so both readings agree. The C++ type is signed.
};

struct Expression {
  std::string text;
  Precedence precedence = Precedence::postfix;
  Sign sign = Sign::as_signed;
  unsigned width = 0;  ///< The bits in an integer's C++ type.
  Qualified pointee;   ///< What a pointer points to. The shape is null for `nullptr` and for other types.
  std::string object;  ///< Set when the expression is `&object`.
  std::string target;  ///< For `x + 1` this is "x" and `update` is "+= 1", so `x = x + 1` can be shortened.
  std::string update;

  /// Returns the text, in parentheses if it binds less tightly than `outer`.
  [[nodiscard]] std::string within(Precedence outer) const { return precedence < outer ? "(" + text + ")" : text; }
};

/// The result has the type of `left`.
Expression binary(const Expression& left, llvm::StringRef symbol, const Expression& right);
/// Adds two floating-point numbers. `a + -b` is written as `a - b`.
Expression sum(const Expression& left, const Expression& right);
Expression prefix(llvm::StringRef symbol, const Expression& operand);
Expression conditional(const Expression& condition, const Expression& yes, const Expression& no);
Expression call(const std::string& function, llvm::ArrayRef<Expression> arguments);
Expression cast_to(const std::string& type, const Expression& operand);

/// Returns "target = value", shortened to a form such as `x += y` or `++i` where possible.
std::string assignment(const std::string& target, const Expression& value);

Expression address_of(const std::string& object, Qualified type);
std::string pointer_name(Qualified pointee);
/// Casts the pointer to that pointee, unless C++ converts it implicitly.
Expression pointer_to(Qualified pointee, const Expression& pointer);

/// Records that the pointer has the type `void*`. The text does not change.
Expression untyped(Expression pointer);

}  // namespace ebb::compiler
