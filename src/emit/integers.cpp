#include "emit/integers.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Instructions.h>

#include <cassert>

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr unsigned int_bits = 32;

/// Returns the width in which C++ computes, which is never less than that of an int.
unsigned working_width(unsigned bits) { return std::max<unsigned>(int_bits, PowerOf2Ceil(bits)); }

bool has_own_type(unsigned bits) { return bits >= 8 && isPowerOf2_32(bits); }

Expression converted(const Expression& value, unsigned bits, Sign sign) {
  Expression result = cast_to(integer_name(bits, sign), value);
  result.sign = sign;
  result.width = std::max<unsigned>(8, PowerOf2Ceil(bits));
  return result;
}

/// Converts to the unsigned type of the working width, in which arithmetic wraps. Bits above `bits` may hold anything.
Expression wrapping(const Expression& value, unsigned bits) {
  const unsigned width = working_width(bits);
  return value.sign == Sign::as_unsigned && value.width == width ? value : converted(value, width, Sign::as_unsigned);
}

/// Keeps the low `bits` of a value that has the unsigned type of the working width.
Expression masked(const Expression& value, unsigned bits) {
  const unsigned spare = working_width(bits) - bits;
  if (spare == 0) return value;
  if (has_own_type(bits)) return converted(value, bits, Sign::as_unsigned);
  const Expression amount{std::to_string(spare)};
  return binary(binary(value, "<<", amount), ">>", amount);
}

Expression widened(const Expression& value, unsigned bits) {
  if (value.width >= bits || bits <= int_bits) return value;
  return converted(value, working_width(bits), value.sign == Sign::as_unsigned ? value.sign : Sign::as_signed);
}

/// Writes an operation that cannot overflow, and so needs no masking.
Expression exact(Expression left, StringRef symbol, const Expression& right, unsigned bits) {
  if (right.width < bits) left = widened(left, bits);
  Expression result = binary(left, symbol, right);
  result.width = std::max({left.width, right.width, int_bits});
  result.sign = left.sign == Sign::as_unsigned || right.sign == Sign::as_unsigned ? Sign::as_unsigned : Sign::as_signed;
  return result;
}

/// Writes an operation modulo 2^bits. It uses unsigned arithmetic, because signed overflow is undefined in C++.
Expression modular(const Expression& left, StringRef symbol, const Expression& right, unsigned bits) {
  const bool is_settled =
      right.sign == Sign::as_unsigned && right.width == working_width(bits) && left.width <= right.width;
  Expression result = binary(is_settled ? left : wrapping(left, bits), symbol,
                             right.width > working_width(bits) ? wrapping(right, bits) : right);
  result.sign = Sign::as_unsigned;
  result.width = working_width(bits);
  return masked(result, bits);
}

StringRef symbol_of(Instruction::BinaryOps opcode, bool is_logical) {
  switch (opcode) {
    case Instruction::Add:
      return is_logical ? "!=" : "+";
    case Instruction::Sub:
      return is_logical ? "!=" : "-";
    case Instruction::Mul:
      return is_logical ? "&&" : "*";
    case Instruction::And:
      return is_logical ? "&&" : "&";
    case Instruction::Or:
      return is_logical ? "||" : "|";
    case Instruction::Xor:
      return is_logical ? "!=" : "^";
    case Instruction::SDiv:
    case Instruction::UDiv:
      return "/";
    case Instruction::SRem:
    case Instruction::URem:
      return "%";
    default:
      return opcode == Instruction::Shl ? "<<" : ">>";
  }
}

}  // namespace

std::string integer_name(unsigned bits, Sign sign) {
  constexpr const char* names[][2] = {{"signed char", "unsigned char"},
                                      {"short", "unsigned short"},
                                      {"int", "unsigned"},
                                      {"long", "size_t"},
                                      {"__int128_t", "__uint128_t"}};
  return bits == 1 ? "bool" : names[Log2_32_Ceil(std::max(bits, 8U)) - 3][sign == Sign::as_unsigned ? 1 : 0];
}

Expression integer_of(std::string text, unsigned bits, Sign sign) {
  return {std::move(text), Precedence::postfix, sign, std::max<unsigned>(8, PowerOf2Ceil(bits))};
}

Expression as_signed(const Expression& value, unsigned bits) {
  if (value.sign != Sign::as_unsigned || bits == 1) return value;
  if (has_own_type(bits)) return converted(value, bits, Sign::as_signed);
  const Expression spare{std::to_string(working_width(bits) - bits)};
  return binary(converted(binary(wrapping(value, bits), "<<", spare), working_width(bits), Sign::as_signed), ">>",
                spare);
}

Expression as_unsigned(const Expression& value, unsigned bits) {
  if (value.sign != Sign::as_signed || bits == 1) return value;
  return has_own_type(bits) ? converted(value, bits, Sign::as_unsigned) : masked(wrapping(value, bits), bits);
}

Expression integer_literal(const APInt& value) {
  if (value.getBitWidth() == 1) return {value.isZero() ? "false" : "true"};
  constexpr unsigned long_bits = 64;
  if (!value.isSignedIntN(long_bits)) {
    const APInt wide = value.zext(2 * long_bits);
    const auto half = [&](unsigned shift) {
      return Expression{utostr(wide.extractBitsAsZExtValue(long_bits, shift)) + "U"};
    };
    return binary(binary(converted(half(long_bits), 2 * long_bits, Sign::as_unsigned), "<<", {utostr(long_bits)}), "|",
                  half(0));
  }
  const std::int64_t number = value.getSExtValue();
  if (number == INT64_MIN) return {"INT64_MIN", Precedence::postfix, Sign::as_signed, long_bits};
  return {std::to_string(number), number < 0 ? Precedence::prefix : Precedence::postfix,
          number < 0 ? Sign::as_signed : Sign::either, isInt<int_bits>(std::abs(number)) ? int_bits : long_bits};
}

std::pair<Expression, Expression> alike(const Expression& a, const Expression& b, unsigned bits) {
  if (a.sign == Sign::as_signed || b.sign == Sign::as_signed) return {as_signed(a, bits), as_signed(b, bits)};
  const auto fit = [&](const Expression& one, const Expression& other) {
    return one.sign == Sign::as_unsigned && one.width < std::max(other.width, int_bits)
               ? wrapping(one, std::max(bits, other.width))
               : one;
  };
  return {fit(a, b), fit(b, a)};
}

Expression integer_arithmetic(const BinaryOperator& operation, const Expression& left, const Expression& right) {
  const unsigned bits = operation.getType()->getIntegerBitWidth();
  const Instruction::BinaryOps opcode = operation.getOpcode();
  StringRef symbol = symbol_of(opcode, bits == 1);
  if (bits == 1) return binary(left, symbol, right);
  if (operation.isBitwiseLogicOp()) {
    const auto [a, b] = alike(left, right, bits);
    return exact(a, symbol, b, 0);
  }
  if (operation.isShift()) {
    Expression shifted = opcode == Instruction::AShr
                             ? widened(as_signed(left, bits), bits)
                             : wrapping(opcode == Instruction::LShr ? as_unsigned(left, bits) : left, bits);
    shifted = binary(shifted, symbol, right);
    return opcode == Instruction::Shl ? masked(shifted, bits) : shifted;
  }
  if (opcode == Instruction::UDiv || opcode == Instruction::URem)
    return exact(wrapping(as_unsigned(left, bits), bits), symbol, as_unsigned(right, bits), bits);
  Expression second = right;
  if (const auto* constant = dyn_cast<ConstantInt>(operation.getOperand(1));
      opcode == Instruction::Add && constant && constant->isNegative() && !constant->isMinValue(true)) {
    symbol = "-";
    second = integer_literal(-constant->getValue());
  }
  if (!operation.isIntDivRem() &&
      (!operation.hasNoSignedWrap() || (left.sign == Sign::as_unsigned && second.sign != Sign::as_signed)))
    return modular(left, symbol, second, bits);
  if (opcode == Instruction::Sub && left.text == "0") return prefix("-", widened(as_signed(right, bits), bits));
  return exact(as_signed(left, bits), symbol, as_signed(second, bits), bits);
}

Expression integer_conversion(const CastInst& conversion, const Expression& operand) {
  assert((isa<ZExtInst, SExtInst, TruncInst>(conversion)) && "only extensions and truncations are written here");
  const unsigned from = conversion.getSrcTy()->getIntegerBitWidth();
  const unsigned to = conversion.getDestTy()->getIntegerBitWidth();
  if (from == 1) {
    Expression number = converted(operand, int_bits, Sign::as_signed);
    if (isa<SExtInst>(conversion)) return prefix("-", number);
    number.sign = Sign::either;
    return number;
  }
  if (const auto* narrow = dyn_cast<TruncInst>(&conversion)) {
    if (to == 1) return binary(narrow->hasNoUnsignedWrap() ? operand : binary(operand, "&", {"1"}), "!=", {"0"});
    if (narrow->hasNoSignedWrap() && operand.sign != Sign::as_unsigned) return operand;
    return has_own_type(to) ? converted(operand, to, Sign::as_signed) : masked(wrapping(operand, to), to);
  }
  if (isa<SExtInst>(conversion)) return as_signed(operand, from);
  if (!conversion.hasNonNeg() || operand.sign == Sign::as_unsigned) return as_unsigned(operand, from);
  Expression natural = operand;
  natural.sign = Sign::either;
  return natural;
}

Expression integer_comparison(CmpInst::Predicate predicate, unsigned bits, const Expression& left,
                              const Expression& right) {
  assert(CmpInst::isIntPredicate(predicate) && "the predicate indexes the table of symbols");
  constexpr StringLiteral symbols[] = {"==", "!=", ">", ">=", "<", "<=", ">", ">=", "<", "<="};
  const StringRef symbol = symbols[predicate - CmpInst::ICMP_EQ];
  // As a signed i1, true is -1, so the order is the reverse of C++'s.
  if (bits == 1 && CmpInst::isSigned(predicate)) return binary(right, symbol, left);
  if (CmpInst::isSigned(predicate)) return binary(as_signed(left, bits), symbol, as_signed(right, bits));
  const bool mixes = left.sign == Sign::as_unsigned || right.sign == Sign::as_unsigned;
  if (!CmpInst::isUnsigned(predicate) && !mixes) return binary(left, symbol, right);
  // A redundant cast keeps compilers from warning about a comparison of signed and unsigned.
  const auto side = [&](const Expression& value) {
    const bool is_quiet = value.sign != Sign::either || !mixes || isDigit(value.text.front());
    return is_quiet ? as_unsigned(value, bits) : wrapping(value, bits);
  };
  return binary(side(left), symbol, side(right));
}

}  // namespace ebb::compiler
