#include "extensions/libc/complex.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/InstIterator.h>

#include "ir/functions.hpp"
#include "ir/program.hpp"
#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

struct Complex {
  Value* real;
  Value* imaginary;
};

/// Emits arithmetic on complex numbers that have no derivative. On x86-64 a float pair is passed as a vector, a double
/// pair as two numbers, and a long double pair in memory. Compiler helpers such as __muldc3 take four numbers.
class Algebra {
 public:
  Algebra(CallBase& call, Type* part) : builder_(&call), part_(part), pair_(StructType::get(part, part)) {}

  Complex number(double real) { return {ConstantFP::get(part_, real), ConstantFP::get(part_, 0)}; }
  Complex minus(Complex a) { return {builder_.CreateFNeg(a.real), builder_.CreateFNeg(a.imaginary)}; }
  Complex sum(Complex a, Complex b) {
    return {builder_.CreateFAdd(a.real, b.real), builder_.CreateFAdd(a.imaginary, b.imaginary)};
  }
  Complex product(Complex a, Complex b) { return call("mul", {a, b}); }
  Complex quotient(Complex a, Complex b) { return call("div", {a, b}); }
  /// Turns zero into one, so that its logarithm is zero. A power of zero does not change with the exponent.
  Complex nonzero(Complex a) {
    const auto is_zero = [&](Value* part) { return builder_.CreateFCmpOEQ(part, ConstantFP::get(part_, 0)); };
    Value* both = builder_.CreateAnd(is_zero(a.real), is_zero(a.imaginary));
    return {builder_.CreateFAdd(a.real, builder_.CreateUIToFP(both, part_)), a.imaginary};
  }
  Complex inverse(Complex a) { return quotient(number(1), a); }

  Complex call(StringRef stem, ArrayRef<Complex> operands) {
    const bool is_helper = stem == "mul" || stem == "div";
    SmallVector<Value*> arguments;
    for (const Complex& operand : operands)
      if (is_helper || part_->isDoubleTy()) {
        arguments.append({operand.real, operand.imaginary});
      } else {
        arguments.push_back(part_->isFloatTy() ? packed(operand) : spilled(operand));
      }
    const StringRef letter =
        StringSwitch<StringRef>(precision_suffix(part_)).Case("f", "s").Case("l", "x").Default("d");
    const std::string name =
        is_helper ? ("__" + stem + letter + "c3").str() : ("c" + stem + precision_suffix(part_)).str();
    CallInst* made = call_c(builder_, name, result_type(), arguments);
    made->addFnAttr(Attribute::get(made->getContext(), unruled_attribute));
    made->addFnAttr(Attribute::get(made->getContext(), slope_attribute));
    made->addFnAttr(Attribute::WillReturn);
    made->setMemoryEffects(MemoryEffects::none());
    for (const Use& argument : made->args())
      if (argument->getType()->isPointerTy()) {
        made->addParamAttr(argument.getOperandNo(), Attribute::getWithByValType(made->getContext(), pair_));
        made->setMemoryEffects(MemoryEffects::argMemOnly(ModRefInfo::Ref));
      }
    made->getCalledFunction()->addFnAttr(system_attribute);
    return unpacked(made);
  }

  SmallVector<Complex, 2> operands_of(CallBase& call) {
    SmallVector<Complex, 2> operands;
    for (const Use* next = call.arg_begin(); next != call.arg_end(); ++next) {
      Value* first = *next;
      if (first->getType()->isPointerTy()) {
        operands.push_back({builder_.CreateLoad(part_, first),
                            builder_.CreateLoad(part_, builder_.CreateConstGEP1_32(part_, first, 1))});
      } else {
        operands.push_back(first->getType()->isVectorTy() ? unpacked(first) : Complex{first, *++next});
      }
    }
    return operands;
  }

  Value* packed(Complex a) {
    Value* none = PoisonValue::get(result_type());
    if (part_->isFloatTy())
      return builder_.CreateInsertElement(builder_.CreateInsertElement(none, a.real, std::uint64_t{0}), a.imaginary, 1);
    return builder_.CreateInsertValue(builder_.CreateInsertValue(none, a.real, 0), a.imaginary, 1);
  }

  IRBuilderBase& builder() { return builder_; }

 private:
  Type* result_type() { return part_->isFloatTy() ? static_cast<Type*>(FixedVectorType::get(part_, 2)) : pair_; }

  Complex unpacked(Value* both) {
    if (both->getType()->isVectorTy()) return {lane_of(both, 0, builder_), lane_of(both, 1, builder_)};
    return {builder_.CreateExtractValue(both, 0), builder_.CreateExtractValue(both, 1)};
  }

  Value* spilled(Complex a) {
    Value* room = create_variable(*builder_.GetInsertBlock()->getParent(), pair_, "complex");
    builder_.CreateStore(a.real, room);
    builder_.CreateStore(a.imaginary, builder_.CreateConstGEP1_32(part_, room, 1));
    return room;
  }

  IRBuilder<> builder_;
  Type* part_;
  StructType* pair_;
};

/// Emits the derivative of w = f(a) or w = f(a, b) with respect to one argument.
using Slope = Complex (*)(Algebra& c, Complex a, Complex b, Complex w);

struct Rule {
  StringLiteral stem;
  Slope first;
  Slope second = nullptr;
};

// The derivatives of asin, acos, asinh and acosh are written in terms of w, which picks the right side of a branch cut.
// clang-format off
constexpr Rule rules[] = {
    {"mul",   [](Algebra&,   Complex,   Complex b, Complex)   { return b; },
              [](Algebra&,   Complex a, Complex,   Complex)   { return a; }},
    {"div",   [](Algebra& c, Complex,   Complex b, Complex)   { return c.inverse(b); },
              [](Algebra& c, Complex,   Complex b, Complex w) { return c.minus(c.quotient(w, b)); }},
    {"pow",   [](Algebra& c, Complex a, Complex b, Complex)   { return c.product(b, c.call("pow", {a, c.sum(b, c.number(-1))})); },
              [](Algebra& c, Complex a, Complex,   Complex w) { return c.product(w, c.call("log", c.nonzero(a))); }},
    {"proj",  [](Algebra& c, Complex,   Complex,   Complex)   { return c.number(1); }},
    {"exp",   [](Algebra&,   Complex,   Complex,   Complex w) { return w; }},
    {"log",   [](Algebra& c, Complex a, Complex,   Complex)   { return c.inverse(a); }},
    {"sqrt",  [](Algebra& c, Complex,   Complex,   Complex w) { return c.inverse(c.sum(w, w)); }},
    {"sin",   [](Algebra& c, Complex a, Complex,   Complex)   { return c.call("cos", a); }},
    {"cos",   [](Algebra& c, Complex a, Complex,   Complex)   { return c.minus(c.call("sin", a)); }},
    {"tan",   [](Algebra& c, Complex,   Complex,   Complex w) { return c.sum(c.number(1), c.product(w, w)); }},
    {"sinh",  [](Algebra& c, Complex a, Complex,   Complex)   { return c.call("cosh", a); }},
    {"cosh",  [](Algebra& c, Complex a, Complex,   Complex)   { return c.call("sinh", a); }},
    {"tanh",  [](Algebra& c, Complex,   Complex,   Complex w) { return c.sum(c.number(1), c.minus(c.product(w, w))); }},
    {"asin",  [](Algebra& c, Complex,   Complex,   Complex w) { return c.inverse(c.call("cos", w)); }},
    {"acos",  [](Algebra& c, Complex,   Complex,   Complex w) { return c.minus(c.inverse(c.call("sin", w))); }},
    {"atan",  [](Algebra& c, Complex a, Complex,   Complex)   { return c.inverse(c.sum(c.number(1), c.product(a, a))); }},
    {"asinh", [](Algebra& c, Complex,   Complex,   Complex w) { return c.inverse(c.call("cosh", w)); }},
    {"acosh", [](Algebra& c, Complex,   Complex,   Complex w) { return c.inverse(c.call("sinh", w)); }},
    {"atanh", [](Algebra& c, Complex a, Complex,   Complex)   { return c.inverse(c.sum(c.number(1), c.minus(c.product(a, a)))); }},
};
// clang-format on

Value* with_derivative(const Rule& rule, ArrayRef<Complex> operands, Algebra& algebra) {
  IRBuilderBase& builder = algebra.builder();
  const auto values = map_to_vector(
      operands, [&](Complex z) { return Complex{frozen(z.real, builder), frozen(z.imaginary, builder)}; });
  const Complex value = algebra.call(rule.stem, values);
  // A higher derivative thaws the frozen operands, so that `value` has a derivative too. Only the slopes may pass that
  // derivative on, or it would count twice.
  Complex w{passive(value.real, builder), passive(value.imaginary, builder)};
  for (const auto [z, partial] : zip(operands, std::array{rule.first, rule.second})) {
    const Complex slope = partial(algebra, values.front(), values.back(), value);
    Value* real = carry("carry", w.real, z.real, slope.real, builder);
    Value* imaginary = carry("carry", w.imaginary, z.real, slope.imaginary, builder);
    w.real = carry("carry", real, z.imaginary, builder.CreateFNeg(slope.imaginary), builder);
    w.imaginary = carry("carry", imaginary, z.imaginary, slope.real, builder);
  }
  return algebra.packed(w);
}

}  // namespace

bool expand_complex(CallBase& original) {
  Type* result = original.getType();
  Type* part = result->isStructTy() && result->getStructNumElements() == 2 ? result->getStructElementType(0)
                                                                           : result->getScalarType();
  const auto kind = kind_of(part);
  if (!original.getCalledFunction() || !kind || !is_number(*kind) || original.hasFnAttr(unruled_attribute))
    return false;
  StringRef stem = original.getCalledFunction()->getName();
  if (stem.consume_front("__") && stem.consume_back("c3")) {
    stem = stem.drop_back();
  } else if (!stem.consume_front("c") || !stem.consume_back(precision_suffix(part))) {
    return false;
  }
  const Rule* rule = find_if(rules, [&](const Rule& candidate) { return candidate.stem == stem; });
  const bool is_real = result == part;
  if (is_real ? stem != "abs" && stem != "arg" : rule == std::end(rules)) return false;

  CallBase& call = as_plain_call(original);
  Algebra algebra(call, part);
  const auto operands = algebra.operands_of(call);
  const Complex z = operands.front();
  if (!is_real) {
    replace(call, with_derivative(*rule, operands, algebra));
  } else if (stem == "abs") {
    replace(call, call_maths(algebra.builder(), "hypot", {z.real, z.imaginary}));
  } else {
    replace(call, call_maths(algebra.builder(), "atan2", {z.imaginary, z.real}));
  }
  return true;
}

}  // namespace ebb::compiler
