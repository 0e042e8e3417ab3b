#include "emit/values.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/PatternMatch.h>

#include "emit/integers.hpp"
#include "emit/numbers.hpp"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ebb::compiler {

Expression ValueWriter::value(const Value& value) {
  if (const auto* known = dyn_cast<Constant>(&value)) return constant(*known);
  if (is_arena(value)) return locals_.unsupported("a use of Ebb's runtime");
  if (locals_.variables().is_folded(value)) return compute(cast<Instruction>(value));
  return locals_.variable_of(value);
}

Expression ValueWriter::fitted(const Value& value, const void* key) {
  Expression own = this->value(value);
  if (value.getType()->isIntegerTy()) return isPowerOf2_32(bits_of(value)) ? own : as_signed(own, bits_of(value));
  if (!value.getType()->isPointerTy()) return own;
  if (key) return pointer_to(locals_.pointees().of(key), own);
  const bool converts = !own.pointee.shape || (!own.pointee.is_const && !own.pointee.shape->name.empty());
  return converts ? own : cast_to("void*", own);
}

Expression ValueWriter::constant(const Constant& constant) {
  Type* type = constant.getType();
  if (plain_type_name(*type).empty()) {
    if (!type->isStructTy()) return locals_.unsupported("a value of an unusual type");
    const auto parts =
        map_to_vector(seq(type->getStructNumElements()), [&](unsigned index) { return element(constant, index); });
    return parts.size() == 1 ? parts.front() : call(locals_.type_name(*type, nullptr), parts);
  }
  if (const auto* lanes = dyn_cast<FixedVectorType>(type)) {
    const auto parts =
        map_to_vector(seq(lanes->getNumElements()), [&](unsigned index) { return element(constant, index).text; });
    return {"(" + plain_type_name(*type) + "{" + join(parts, ", ") + "})"};
  }
  if (isa<UndefValue>(constant)) return this->constant(*Constant::getNullValue(type));
  if (const auto* integer = dyn_cast<ConstantInt>(&constant)) return integer_literal(integer->getValue());
  if (const auto* number = dyn_cast<ConstantFP>(&constant)) return floating_literal(*number);
  if (constant.isNullValue()) return {type->isPointerTy() ? "nullptr" : ""};
  if (const auto* symbol = dyn_cast<GlobalValue>(&constant)) return accesses_.global(*symbol);
  return isa<GEPOperator>(constant) ? accesses_.address(constant)
                                    : locals_.unsupported("a constant that is made from an address");
}

Expression ValueWriter::element(const Value& aggregate, unsigned index) {
  if (const auto* known = dyn_cast<Constant>(&aggregate)) return constant(*known->getAggregateElement(index));
  if (const auto* insert = dyn_cast<InsertValueInst>(&aggregate); insert && locals_.variables().is_folded(*insert))
    return insert->getIndices().front() == index ? fitted(*insert->getInsertedValueOperand(), nullptr)
                                                 : element(*insert->getAggregateOperand(), index);
  const Expression whole = value(aggregate);
  const bool is_alone = aggregate.getType()->getStructNumElements() == 1;
  return locals_.typed(
      is_alone ? whole.within(Precedence::postfix) : call("std::get<" + std::to_string(index) + ">", whole).text,
      *aggregate.getType()->getStructElementType(index), nullptr);
}

Expression ValueWriter::compute(const Instruction& instruction) {
  if (locals_.type_name(*instruction.getType(), nullptr) == "?" ||
      any_of(instruction.operands(),
             [&](const Use& operand) { return locals_.type_name(*operand->getType(), nullptr) == "?"; }))
    return locals_.unsupported("");
  // The scalarizer has split arithmetic on vectors into lanes, so the text only needs to move vectors.
  if (isa<BinaryOperator, CmpInst, CastInst, IntrinsicInst>(instruction) && !isa<BitCastInst>(instruction) &&
      any_of(instruction.operand_values(), [](const Value* operand) { return operand->getType()->isVectorTy(); }))
    return locals_.unsupported("arithmetic on a vector");
  if (isa<InsertElementInst>(instruction))
    return call("with_lane", {value(*instruction.getOperand(0)), value(*instruction.getOperand(2)),
                              value(*instruction.getOperand(1))});
  if (isa<ExtractElementInst>(instruction))
    return locals_.typed(value(*instruction.getOperand(0)).within(Precedence::postfix) + "[" +
                             value(*instruction.getOperand(1)).text + "]",
                         *instruction.getType(), nullptr);
  if (instruction.isAtomic()) return accesses_.atomic(instruction);
  if (const auto* operation = dyn_cast<BinaryOperator>(&instruction)) return arithmetic(*operation);
  if (const auto* cast = dyn_cast<CastInst>(&instruction)) return conversion(*cast);
  if (const auto* test = dyn_cast<CmpInst>(&instruction)) return comparison(*test, test->getPredicate());
  if (const auto* select = dyn_cast<SelectInst>(&instruction)) return choice(*select);
  if (const auto* invocation = dyn_cast<CallInst>(&instruction)) return calls_.called(*invocation);
  if (isa<UnaryOperator>(instruction)) return prefix("-", value(*instruction.getOperand(0)));
  if (isa<GetElementPtrInst>(instruction)) return accesses_.address(instruction);
  if (const auto* read = dyn_cast<LoadInst>(&instruction))
    return read->isVolatile() ? accesses_.volatile_at(*read, *read)
                              : accesses_.load(*read->getPointerOperand(), *read->getType(), read);
  if (const auto* part = dyn_cast<ExtractValueInst>(&instruction); part && part->getNumIndices() == 1)
    return element(*part->getAggregateOperand(), part->getIndices().front());
  if (const auto* insert = dyn_cast<InsertValueInst>(&instruction); insert && insert->getNumIndices() == 1) {
    const auto parts = map_to_vector(seq(insert->getType()->getStructNumElements()), [&](unsigned index) {
      return index == insert->getIndices().front() ? fitted(*insert->getInsertedValueOperand(), nullptr)
                                                   : element(*insert->getAggregateOperand(), index);
    });
    return parts.size() == 1 ? parts.front() : call(locals_.type_name(*insert->getType(), nullptr), parts);
  }
  return locals_.unsupported("this operation");
}

Expression ValueWriter::arithmetic(const BinaryOperator& operation) {
  const Value* first = operation.getOperand(0);
  const Value* second = operation.getOperand(1);
  if (operation.getType()->isIntegerTy(1) && match(&operation, m_Not(m_Value(first))))
    return prefix("!", value(*first));
  if (operation.getType()->isIntegerTy(1) && operation.getOpcode() == Instruction::And)
    return binary(condition(*first), "&&", condition(*second));
  if (auto entries = accesses_.distance(operation)) return *entries;
  if (operation.getType()->isIntegerTy()) return integer_arithmetic(operation, value(*first), value(*second));
  if (operation.getOpcode() == Instruction::FRem) return call("fmod", {value(*first), value(*second)});
  if (operation.getOpcode() == Instruction::FDiv) return binary(value(*first), "/", value(*second));
  const auto updates = [&](const Value* operand) {
    return !isa<Constant>(operand) &&
           locals_.variables().sharers(*operand).front() == locals_.variables().sharers(operation).front();
  };
  if (operation.isCommutative() && updates(second)) std::swap(first, second);
  if (operation.getOpcode() == Instruction::FMul) return binary(value(*first), "*", value(*second));
  return operation.getOpcode() == Instruction::FAdd ? sum(value(*first), value(*second))
                                                    : binary(value(*first), "-", value(*second));
}

Expression ValueWriter::conversion(const CastInst& conversion) {
  const Value& source = *conversion.getOperand(0);
  const Expression operand = value(source);
  Type& type = *conversion.getType();
  if (isa<ZExtInst, SExtInst, TruncInst>(conversion)) return integer_conversion(conversion, operand);
  if (isa<BitCastInst>(conversion))
    return locals_.typed(
        "bits_as<" + plain_type_name(type) + ", " + plain_type_name(*source.getType()) + ">(" + operand.text + ")",
        type, nullptr);
  if (isa<IntToPtrInst>(conversion)) return untyped(cast_to("void*", operand));
  if (type.isIntegerTy()) {
    const Sign sign = isa<FPToUIInst>(conversion) ? Sign::as_unsigned : Sign::as_signed;
    const Expression wide = isa<PtrToIntInst>(conversion) && !type.isIntegerTy(64) ? cast_to("long", operand) : operand;
    return integer_of(cast_to(integer_name(bits_of(conversion), sign), wide).within(Precedence::postfix),
                      bits_of(conversion), sign);
  }
  if (!source.getType()->isIntegerTy()) return cast_to(floating_name(type), operand);
  const bool is_signed = isa<SIToFPInst>(conversion) || conversion.hasNonNeg();
  const Expression number = cast_to(
      floating_name(type), is_signed ? as_signed(operand, bits_of(source)) : as_unsigned(operand, bits_of(source)));
  return isa<SIToFPInst>(conversion) && bits_of(source) == 1 ? prefix("-", number) : number;
}

Expression ValueWriter::comparison(const CmpInst& comparison, CmpInst::Predicate predicate) {
  const Value* first = comparison.getOperand(0);
  const Value* second = comparison.getOperand(1);
  if (isa<Constant>(first)) {
    std::swap(first, second);
    predicate = CmpInst::getSwappedPredicate(predicate);
  }
  Expression left = value(*first);
  Expression right = value(*second);
  if (first->getType()->isPointerTy()) {
    if (isa<ConstantPointerNull>(second) && comparison.isEquality())
      return predicate == CmpInst::ICMP_EQ ? prefix("!", left) : binary(left, "!=", right);
    if (!left.pointee.shape || !right.pointee.shape || left.pointee.shape->name != right.pointee.shape->name)
      for (Expression* side : {&left, &right}) *side = cast_to("const void*", *side);
    left.sign = right.sign = Sign::either;
  }
  if (isa<ICmpInst>(comparison))
    return integer_comparison(predicate, first->getType()->isPointerTy() ? 0 : bits_of(*first), left, right);
  // An unordered comparison is the negation of an ordered one.
  const bool is_negated = predicate > CmpInst::FCMP_ORD && predicate != CmpInst::FCMP_UNE;
  if (is_negated) predicate = CmpInst::getInversePredicate(predicate);
  constexpr StringLiteral symbols[] = {"==", ">", ">=", "<", "<="};
  Expression ordered{"false"};
  if (predicate == CmpInst::FCMP_UNE) {
    ordered = binary(left, "!=", right);
  } else if (predicate == CmpInst::FCMP_ONE) {
    ordered = call("std::islessgreater", {left, right});
  } else if (predicate == CmpInst::FCMP_ORD) {
    const Expression unordered = call("std::isunordered", {left, right});
    return is_negated ? unordered : prefix("!", unordered);
  } else if (predicate != CmpInst::FCMP_FALSE) {
    ordered = binary(left, symbols[predicate - CmpInst::FCMP_OEQ], right);
  }
  return is_negated ? prefix("!", ordered) : ordered;
}

Expression ValueWriter::condition(const Value& value, bool is_negated) {
  const Value* inner = nullptr;
  if (locals_.variables().is_folded(value)) {
    if (const auto* test = dyn_cast<CmpInst>(&value)) {
      const CmpInst::Predicate predicate = is_negated ? test->getInversePredicate() : test->getPredicate();
      if (predicate == CmpInst::ICMP_NE && isa<ConstantPointerNull>(test->getOperand(1)))
        return this->value(*test->getOperand(0));
      return comparison(*test, predicate);
    }
    if (match(&value, m_Not(m_Value(inner)))) return condition(*inner, !is_negated);
  }
  return is_negated ? prefix("!", this->value(value)) : this->value(value);
}

Expression ValueWriter::choice(const SelectInst& select) {
  const Value& test = *select.getCondition();
  const Value& yes = *select.getTrueValue();
  const Value& no = *select.getFalseValue();
  if (select.getType()->isIntegerTy(1))
    for (const auto [known, other] : {std::pair(&no, &yes), std::pair(&yes, &no)})
      if (const auto* bit = dyn_cast<ConstantInt>(known))
        return binary(condition(test, (known == &no) == bit->isOne()), bit->isOne() ? "||" : "&&", value(*other));
  if (!select.getType()->isIntegerTy()) return conditional(condition(test), fitted(yes, &select), fitted(no, &select));
  const auto [first, second] = alike(value(yes), value(no), bits_of(select));
  return conditional(condition(test), first, second);
}

}  // namespace ebb::compiler
