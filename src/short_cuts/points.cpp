#include "short_cuts/points.hpp"

#include <llvm/IR/PatternMatch.h>

#include "prepare/squares.hpp"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ebb::compiler {
namespace {

constexpr unsigned most_terms = 24;

/// Returns the number that a step squares, or null. The step may add a further term to that square.
Value* squared_by(const Value& step) {
  const auto* user = dyn_cast<User>(&step);
  const bool is_product = match(&step, m_FMul(m_Value(), m_Value())) || match(&step, m_Intrinsic<Intrinsic::fmuladd>());
  if (is_product) return user->getOperand(0) == user->getOperand(1) ? user->getOperand(0) : nullptr;
  const auto* call = dyn_cast<CallBase>(&step);
  const bool is_power = call && is_contained({"pow", "powf", "llvm.pow.f64"}, call->getCalledOperand()->getName());
  return is_power && call->arg_size() == 2 && constant_value(*call->getArgOperand(1)) == 2 ? call->getArgOperand(0)
                                                                                           : nullptr;
}

/// Returns the terms of a sum, or the numbers among which a step chooses.
SmallVector<Value*, 2> terms_of(const Value& value) {
  const auto* step = dyn_cast<Instruction>(&value);
  if (!step) return {};
  if (match(step, m_Intrinsic<Intrinsic::fmuladd>()) && squared_by(value)) return {step->getOperand(2)};
  if (isa<SelectInst>(step)) return {step->getOperand(1), step->getOperand(2)};
  if (match(step, m_Intrinsic<Intrinsic::maxnum>())) return {step->getOperand(0), step->getOperand(1)};
  if (isa<PHINode>(step) || step->getOpcode() == Instruction::FAdd) return {step->op_begin(), step->op_end()};
  return {};
}

}  // namespace

std::optional<double> constant_value(const Value& value) {
  const auto* number = dyn_cast<ConstantFP>(&value);
  if (!number) return std::nullopt;
  APFloat wide = number->getValueAPF();
  bool is_inexact = false;
  wide.convert(APFloat::IEEEdouble(), APFloat::rmNearestTiesToEven, &is_inexact);
  return wide.convertToDouble();
}

unsigned degree_of_measure(const Value& value) {
  SmallSetVector<const Value*, most_terms> terms;
  terms.insert(&value);
  unsigned degree = 0;
  for (std::size_t next = 0; next < terms.size(); ++next) {
    const Value& term = *terms[next];
    const auto parts = terms_of(term);
    if (squared_by(term) || is_size(term)) {
      degree = std::max(degree, is_size(term) ? 1U : 2U);
    } else if (constant_value(term) != 0 && parts.empty()) {
      return 0;
    }
    terms.insert(parts.begin(), parts.end());
    if (terms.size() > most_terms) return 0;
  }
  return degree;
}

TestedPoint::TestedPoint(const ExactTest& test, const DominatorTree& dominators) {
  for (FCmpInst* comparison : test.comparisons) {
    const Band* band = find_if(test.bands, [&](const Band& any) { return any.comparison == comparison; });
    Value* a = comparison->getOperand(0);
    Value* b = comparison->getOperand(1);
    if (band != test.bands.end()) {
      add_zero(band->tested, dominators);
    } else if (constant_value(*a) == 0 || constant_value(*b) == 0) {
      add_zero(isa<Constant>(b) ? a : b, dominators);
    } else {
      add_equality(a, b, dominators);
    }
  }
  // A test of a squared length is also one of the length.
  for (const std::size_t index : seq(measures.size()))
    for (User* user : measures[index]->users())
      if (is_root(*user) && !is_contained(measures, user)) measures.push_back(user);
}

void TestedPoint::add_equality(Value* a, Value* b, const DominatorTree& dominators) {
  // The later number may be computed from the earlier one, but not the other way round.
  if (isa<Constant>(a) || (isa<Instruction>(b) && dominators.dominates(a, cast<Instruction>(b)))) std::swap(a, b);
  if (!isa<Constant>(a) && none_of(equalities, [&](const Equality& known) { return known.number == a; }))
    equalities.push_back({a, b});
}

void TestedPoint::add_zero(Value* value, const DominatorTree& dominators) {
  const auto is_open = [](const Value* part) {
    return degree_of_measure(*part) != 0 && !isa<PHINode, SelectInst>(part);
  };
  const auto* call = dyn_cast<CallBase>(value);
  Value* a = nullptr;
  Value* b = nullptr;
  if (is_contained(measures, value)) return;
  if (is_open(value) && (!is_root(*value) || is_open(call->getArgOperand(0)))) {
    if (Value* base = squared_by(*value)) add_zero(base, dominators);
    for (Value* part : is_size(*value) ? SmallVector<Value*, 2>(call->args()) : terms_of(*value))
      add_zero(part, dominators);
    measures.push_back(value);
  } else if (match(value, m_CombineOr(m_FDiv(m_Value(a), m_Value()), m_c_FMul(m_Value(a), m_Constant()))) &&
             !isa<Constant>(a)) {
    add_zero(a, dominators);
  } else if (match(value, m_FSub(m_Value(a), m_Value(b)))) {
    add_equality(a, b, dominators);
  } else {
    add_equality(value, Constant::getNullValue(value->getType()), dominators);
  }
}

Value* TestedPoint::loses_derivative(const ExactTest& test, IRBuilderBase& builder) const {
  Value* equal = test.is_equal(builder);
  Value* cuts_short = builder.CreateLogicalAnd(equal, builder.CreateNot(test.has_other_reason(builder)));
  Value* are_apart = builder.getFalse();
  for (const auto& [number, other] : equalities) {
    Value* first = nullptr;
    Value* second = nullptr;
    Value* lane = nullptr;
    const bool are_loads = (match(number, m_Load(m_Value(first))) && match(other, m_Load(m_Value(second)))) ||
                           (match(number, m_ExtractElt(m_Load(m_Value(first)), m_Value(lane))) &&
                            match(other, m_ExtractElt(m_Load(m_Value(second)), m_Specific(lane))));
    if (!are_loads || first == second || first->getType() != second->getType()) return cuts_short;
    are_apart = builder.CreateOr(builder.CreateICmpNE(first, second), are_apart);
  }
  return builder.CreateLogicalAnd(cuts_short, are_apart);
}

bool TestedPoint::fixes(const Value& value) const {
  return is_contained(measures, &value) || any_of(equalities, [&](const Equality& equality) {
           const auto number = m_Specific(equality.number);
           const auto other = m_Specific(equality.other);
           return (&value == equality.number && isa<Constant>(equality.other)) ||
                  match(&value, m_CombineOr(m_FSub(number, other), m_FSub(other, number)));
         });
}

bool TestedPoint::vanishes(const Value& value, unsigned depth) const {
  constexpr unsigned deepest_multiple = 4;
  const auto* equality = find_if(equalities, [&](const Equality& any) { return any.number == &value; });
  if (equality != equalities.end()) return constant_value(*equality->other) == 0;
  if (fixes(value)) return true;
  const auto* step = dyn_cast<Instruction>(&value);
  if (!step || depth == deepest_multiple) return false;
  const bool is_product = step->getOpcode() == Instruction::FMul;
  const bool scales_first = is_product || step->getOpcode() == Instruction::FDiv || isa<UnaryOperator>(step) ||
                            match(step, m_FAbs(m_Value())) || !identity_kind(*step).empty();
  return (scales_first && vanishes(*step->getOperand(0), depth + 1)) ||
         (is_product && vanishes(*step->getOperand(1), depth + 1));
}

}  // namespace ebb::compiler
