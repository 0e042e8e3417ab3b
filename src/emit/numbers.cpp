#include "emit/numbers.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <charconv>

#include "emit/integers.hpp"

using namespace llvm;

namespace ebb::compiler {

const char* floating_name(const Type& type) {
  if (type.isFloatTy()) return "float";
  if (type.isDoubleTy()) return "double";
  return type.isX86_FP80Ty() ? "long double" : nullptr;
}

std::string plain_type_name(const Type& type) {
  constexpr unsigned widest = 128;
  if (type.isIntegerTy() && type.getIntegerBitWidth() <= widest)
    return integer_name(type.getIntegerBitWidth(), Sign::as_signed);
  if (const auto* lanes = dyn_cast<FixedVectorType>(&type)) {
    const unsigned bits = type.getScalarSizeInBits();
    const bool fits = isPowerOf2_32(lanes->getNumElements()) && is_contained({8U, 16U, 32U, 64U}, bits) &&
                      !plain_type_name(*lanes->getElementType()).empty();
    return fits ? "Packed<" + plain_type_name(*lanes->getElementType()) + ", " + utostr(lanes->getNumElements()) + ">"
                : "";
  }
  if (type.isPointerTy()) return "void*";
  if (type.isVoidTy() || type.isEmptyTy()) return "void";
  return floating_name(type) ? floating_name(type) : "";
}

std::string value_type_name(const Type& type) {
  if (!type.isStructTy() || type.isEmptyTy()) return plain_type_name(type);
  const auto parts = map_to_vector(type.subtypes(), [](const Type* part) { return value_type_name(*part); });
  if (is_contained(parts, "") || is_contained(parts, "void")) return "";
  return parts.size() == 1 ? parts.front()
                           : (parts.size() == 2 ? "std::pair<" : "std::tuple<") + join(parts, ", ") + ">";
}

Expression floating_literal(const ConstantFP& constant) {
  const APFloat number = abs(constant.getValue());
  const Type& type = *constant.getType();
  std::string text;
  if (!number.isFinite()) {
    text = cast_to(floating_name(type), {number.isNaN() ? "NAN" : "INFINITY"}).text;
  } else if (type.isX86_FP80Ty()) {
    SmallString<0> digits;
    number.toString(digits);
    text = digits.str();
  } else {
    char digits[32];
    text.assign(digits, type.isFloatTy() ? std::to_chars(digits, std::end(digits), number.convertToFloat()).ptr
                                         : std::to_chars(digits, std::end(digits), number.convertToDouble()).ptr);
  }
  if (number.isFinite()) {
    if (text.find_first_of(".eE") == std::string::npos) text += ".0";
    if (!type.isDoubleTy()) text += type.isFloatTy() ? 'f' : 'L';
  }
  const Expression magnitude{text, text.front() == '(' ? Precedence::prefix : Precedence::postfix};
  return constant.isNegative() ? prefix("-", magnitude) : magnitude;
}

Expression scalar_of(std::string text, const Shape& shape) {
  if (!shape.scalar->isIntegerTy()) return {.text = std::move(text), .pointee = shape.element};
  const unsigned bits = shape.scalar->getIntegerBitWidth();
  if (shape.form == Shape::Form::enumeration)
    text = cast_to(integer_name(bits, Sign::as_signed), {text}).within(Precedence::postfix);
  return integer_of(std::move(text), bits,
                    shape.form == Shape::Form::unsigned_integer ? Sign::as_unsigned : Sign::as_signed);
}

}  // namespace ebb::compiler
