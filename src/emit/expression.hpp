// A piece of C++ with what is needed to combine it: its precedence, and its type.
#pragma once

#include "core/spelling.hpp"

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

/// How the C++ value of an integer expression reads the bits of its LLVM value. Its type may be wider or narrower.
enum class Sign : std::uint8_t {
  as_signed,
  as_unsigned,
  either,  ///< The top bit is clear, and the type is signed.
};

struct Expression {
  std::string text;
  Precedence precedence = Precedence::postfix;
  Sign sign = Sign::as_signed;
  unsigned width = 0;  ///< Of an integer's C++ type.
  Qualified pointee;   ///< Null for nullptr.
  std::string object;  ///< Of a pointer that is `&object`.
  std::string target;  ///< Where it can be written as `target update`, as in `x += 1`.
  std::string update;

  /// The text, in parentheses if it binds less tightly.
  [[nodiscard]] std::string within(Precedence outer) const { return precedence < outer ? "(" + text + ")" : text; }
};

/// The result has the type of `left`.
Expression binary(const Expression& left, llvm::StringRef symbol, const Expression& right);
/// Of floating-point numbers. A negative term is subtracted.
Expression sum(const Expression& left, const Expression& right);
Expression prefix(llvm::StringRef symbol, const Expression& operand);
Expression conditional(const Expression& condition, const Expression& yes, const Expression& no);
Expression call(const std::string& function, llvm::ArrayRef<Expression> arguments);
Expression cast_to(const std::string& type, const Expression& operand);

/// "target = value", or its shortest form.
std::string assignment(const std::string& target, const Expression& value);

Expression address_of(const std::string& object, Qualified type);
std::string pointer_name(Qualified pointee);
Expression pointer_to(Qualified pointee, const Expression& pointer);

}  // namespace ebb::compiler
