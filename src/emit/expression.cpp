#include "emit/expression.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <cassert>

using namespace llvm;

namespace ebb::compiler {
namespace {

Precedence precedence_of(StringRef symbol) {
  constexpr std::pair<StringLiteral, Precedence> table[] = {
      {"||", Precedence::logical_or},   {"&&", Precedence::logical_and}, {"|", Precedence::bit_or},
      {"^", Precedence::bit_xor},       {"&", Precedence::bit_and},      {"== !=", Precedence::equality},
      {"< <= > >=", Precedence::order}, {"<< >>", Precedence::shift},    {"+ -", Precedence::sum},
      {"* / %", Precedence::product}};
  const auto* found = find_if(table, [&](const auto& row) { return is_contained(split(row.first, ' '), symbol); });
  assert(found != std::end(table) && "every binary operator of the text has a precedence");
  return found->second;
}

Precedence tighter(Precedence precedence) { return static_cast<Precedence>(static_cast<int>(precedence) + 1); }

}  // namespace

Expression binary(const Expression& left, StringRef symbol, const Expression& right) {
  const Precedence own = precedence_of(symbol);
  // Shifts, bitwise operators and `&&` within `||` get extra parentheses, because compilers warn without them.
  Precedence least =
      own == Precedence::shift || (own >= Precedence::bit_or && own <= Precedence::bit_and) ? Precedence::product : own;
  if (own == Precedence::equality || own == Precedence::order) least = Precedence::shift;
  if (own == Precedence::logical_or && left.precedence != own) least = Precedence::bit_or;
  const Precedence on_right = own == Precedence::logical_or ? Precedence::bit_or : std::max(least, tighter(own));
  Expression result{left.within(least) + " " + symbol.str() + " " + right.within(on_right), own, left.sign, left.width,
                    own == Precedence::sum ? left.pointee : Qualified()};
  if (own >= Precedence::sum) {
    result.target = left.text;
    result.update = symbol.str() + "= " + right.text;
  }
  return result;
}

Expression sum(const Expression& left, const Expression& right) {
  // The sign can move out of a product, because (-a) * b equals -(a * b) exactly.
  const auto is_negative = [](const Expression& term) {
    return term.precedence >= Precedence::product && StringRef(term.text).starts_with("-");
  };
  const auto negated = [](const Expression& term) { return Expression{term.text.substr(1), term.precedence}; };
  if (is_negative(right)) return binary(left, "-", negated(right));
  return is_negative(left) ? binary(right, "-", negated(left)) : binary(left, "+", right);
}

Expression prefix(StringRef symbol, const Expression& operand) {
  const bool would_merge = symbol == "-" && StringRef(operand.text).starts_with("-");
  return {symbol.str() + operand.within(would_merge ? Precedence::postfix : Precedence::prefix), Precedence::prefix,
          operand.sign, operand.width};
}

Expression conditional(const Expression& condition, const Expression& yes, const Expression& no) {
  return {condition.within(Precedence::logical_or) + " ? " + yes.within(Precedence::logical_or) + " : " + no.text,
          Precedence::conditional, yes.sign == Sign::either ? no.sign : yes.sign, std::max(yes.width, no.width),
          yes.pointee.shape ? yes.pointee : no.pointee};
}

Expression call(const std::string& function, ArrayRef<Expression> arguments) {
  return {function + "(" + join(map_to_vector(arguments, [](const Expression& each) { return each.text; }), ", ") +
          ")"};
}

Expression cast_to(const std::string& type, const Expression& operand) {
  if (type.find_first_of(" *") == std::string::npos) return call(type, operand);
  return {"(" + type + ")" + operand.within(Precedence::prefix), Precedence::prefix};
}

std::string assignment(const std::string& target, const Expression& value) {
  if (value.target != target) return target + " = " + value.text;
  if (value.width > 0 || value.pointee.shape) {
    if (value.update == "+= 1") return "++" + target;
    if (value.update == "-= 1") return "--" + target;
  }
  return target + " " + value.update;
}

Expression address_of(const std::string& object, Qualified type) {
  return {.text = "&" + object, .precedence = Precedence::prefix, .pointee = type, .object = object};
}

std::string pointer_name(Qualified pointee) { return (pointee.is_const ? "const " : "") + pointee.shape->name + "*"; }

Expression pointer_to(Qualified pointee, const Expression& pointer) {
  const bool is_same = pointer.pointee.shape && pointer.pointee.shape->name == pointee.shape->name;
  if (!pointer.pointee.shape || (is_same && (pointee.is_const || !pointer.pointee.is_const))) return pointer;
  Expression converted = cast_to(pointer_name(pointee), pointer);
  converted.pointee = pointee;
  return converted;
}

Expression untyped(Expression pointer) {
  static const Shape nothing{.name = "void"};
  pointer.pointee = {&nothing};
  return pointer;
}

}  // namespace ebb::compiler
