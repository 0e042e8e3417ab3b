#include "analysis/prover.hpp"

#include <llvm/Analysis/ConstraintSystem.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/PatternMatch.h>

#include <cassert>

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr unsigned most_conditions = 24;

/// Larger coefficients could overflow.
constexpr unsigned widest_constant = 24;

std::optional<std::int64_t> small_constant(const SCEV* expression) {
  const auto* constant = dyn_cast<SCEVConstant>(expression);
  if (!constant || constant->getAPInt().getSignificantBits() > widest_constant) return std::nullopt;
  return constant->getAPInt().getSExtValue();
}

}  // namespace

Affine Affine::unknown(unsigned index) {
  Affine result;
  result.terms_[index] = 1;
  return result;
}

Affine Affine::operator+(const Affine& other) const {
  Affine result = *this;
  for (const auto& [index, factor] : other.terms_) result.terms_[index] += factor;
  return result;
}

Affine Affine::operator*(std::int64_t factor) const {
  Affine result = *this;
  for (auto& term : result.terms_) term.second *= factor;
  return result;
}

bool Affine::is_multiple_of(std::int64_t divisor) const {
  assert(divisor != 0 && "nothing is a multiple of zero");
  return all_of(terms_, [&](const auto& term) { return term.second % divisor == 0; });
}

SmallVector<std::int64_t, 8> Affine::at_most_zero(unsigned unknowns) const {
  assert(terms_.rbegin()->first <= unknowns && "the row has a column for each unknown");
  SmallVector<std::int64_t, 8> row(unknowns + 1);
  for (const auto& [index, factor] : terms_) row[index] = index == 0 ? -factor : factor;
  return row;
}

Prover::Prover(ControlFlow& flow, const BasicBlock& block) : flow_(flow), block_(block) {
  SmallVector<std::pair<const Value*, bool>> conditions;
  for (const DomTreeNode* node = flow.dominators().getNode(&block); node && conditions.size() < most_conditions;
       node = node->getIDom()) {
    const BasicBlock* from = node->getBlock()->getSinglePredecessor();
    const auto* branch = from ? dyn_cast<BranchInst>(from->getTerminator()) : nullptr;
    // The condition under which a loop was left speaks of its last iteration, which has no name here.
    const Loop* loop = from ? flow.loops().getLoopFor(from) : nullptr;
    if (branch && branch->isConditional() && (!loop || loop->contains(&block)))
      conditions.emplace_back(branch->getCondition(), branch->getSuccessor(0) == node->getBlock());
  }
  for (const auto& [condition, outcome] : reverse(conditions)) assume(*condition, outcome);
}

bool Prover::at_most(const Affine& a, const Affine& b) const {
  ConstraintSystem system;
  for (const Affine& fact : facts_) system.addVariableRow(fact.at_most_zero(unknowns_));
  return system.isConditionImplied((a - b).at_most_zero(unknowns_));
}

std::optional<SmallVector<std::pair<Affine, Affine>, 2>> Prover::inequalities(const Value& condition, bool outcome) {
  const auto* comparison = dyn_cast<ICmpInst>(&condition);
  if (!comparison || !flow_.evolution().isSCEVable(comparison->getOperand(0)->getType())) return std::nullopt;
  Affine a = translate(flow_.evolution().getSCEV(comparison->getOperand(0)));
  Affine b = translate(flow_.evolution().getSCEV(comparison->getOperand(1)));
  CmpInst::Predicate predicate = outcome ? comparison->getPredicate() : comparison->getInversePredicate();
  if (ICmpInst::isGT(predicate) || ICmpInst::isGE(predicate) || (predicate == CmpInst::ICMP_NE && at_most(b, a))) {
    std::swap(a, b);
    predicate = CmpInst::getSwappedPredicate(predicate);
  }
  if (predicate == CmpInst::ICMP_EQ) return {{{a, b}, {b, a}}};
  if (predicate == CmpInst::ICMP_NE && !at_most(a, b)) return std::nullopt;
  if (CmpInst::isUnsigned(predicate) && !(at_most(0, a) && at_most(0, b))) return std::nullopt;
  return {{{a + (ICmpInst::isLE(predicate) ? 0 : 1), b}}};
}

void Prover::assume(const Value& condition, bool outcome) {
  using namespace PatternMatch;
  const Value* a = nullptr;
  const Value* b = nullptr;
  if (outcome ? match(&condition, m_LogicalAnd(m_Value(a), m_Value(b)))
              : match(&condition, m_LogicalOr(m_Value(a), m_Value(b)))) {
    assume(*a, outcome);
    assume(*b, outcome);
  } else if (const auto known = inequalities(condition, outcome)) {
    for (const auto& [low, high] : *known) assume_at_most(low, high);
  }
}

bool Prover::holds(const Value& condition, bool outcome) {
  if (flow_.evolution().getSCEV(const_cast<Value*>(&condition)) ==
      flow_.evolution().getConstant(condition.getType(), outcome))
    return true;
  for (const User* user : condition.users())
    if (const auto* branch = dyn_cast<BranchInst>(user))
      if (flow_.dominators().dominates(BasicBlockEdge(branch->getParent(), branch->getSuccessor(outcome ? 0 : 1)),
                                       &block_))
        return true;
  const auto wanted = inequalities(condition, outcome);
  return wanted && all_of(*wanted, [&](const auto& pair) { return at_most(pair.first, pair.second); });
}

/// Gives the expression an unknown of its own, and assumes what is known about its range.
Affine Prover::opaque(const SCEV* expression) {
  const auto [name, is_new] = names_.try_emplace(expression, unknowns_ + 1);
  const Affine value = Affine::unknown(name->second);
  if (!is_new) return value;
  ++unknowns_;
  const ConstantRange range = flow_.evolution().getSignedRange(expression);
  if (range.getSignedMin().getSignificantBits() <= 33) assume_at_most(range.getSignedMin().getSExtValue(), value);
  if (range.getSignedMax().getSignificantBits() <= 33) assume_at_most(value, range.getSignedMax().getSExtValue());
  if (isa<SCEVSMaxExpr>(expression))
    for (const SCEV* operand : expression->operands()) assume_at_most(translate(operand), value);
  if (isa<SCEVSMinExpr>(expression))
    for (const SCEV* operand : expression->operands()) assume_at_most(value, translate(operand));
  if (const auto* quotient = dyn_cast<SCEVUDivExpr>(expression))
    if (const auto divisor = small_constant(quotient->getRHS()); divisor && *divisor > 0) {
      const Affine dividend = translate_count(quotient->getLHS());
      assume_at_most(value * *divisor, dividend);
      assume_at_most(dividend, (value * *divisor) + (dividend.is_multiple_of(*divisor) ? 0 : *divisor - 1));
    }
  // An exact division gives the number of elements between two pointers.
  Value* bytes = nullptr;
  std::uint64_t element = 0;
  using namespace PatternMatch;
  if (const auto* unknown = dyn_cast<SCEVUnknown>(expression);
      unknown && match(unknown->getValue(), m_Exact(m_SDiv(m_Value(bytes), m_ConstantInt(element)))) &&
      isUIntN(widest_constant, element)) {
    const Affine dividend = translate(flow_.evolution().getSCEV(bytes));
    assume_at_most(value * static_cast<std::int64_t>(element), dividend);
    assume_at_most(dividend, value * static_cast<std::int64_t>(element));
  }
  return value;
}

Affine Prover::counter(const Loop& loop) {
  const auto [name, is_new] = names_.try_emplace(&loop, unknowns_ + 1);
  const Affine index = Affine::unknown(name->second);
  if (!is_new) return index;
  ++unknowns_;
  assume_at_most(0, index);
  if (const SCEV* last = loop.contains(&block_) ? flow_.last_iteration(loop) : nullptr)
    assume_at_most(index, translate_count(last));
  return index;
}

/// Returns a form that equals the expression modulo 2^n, where n is its number of bits.
Affine Prover::translate_modular(const SCEV* expression) {
  if (const auto constant = small_constant(expression)) return *constant;
  if (isa<SCEVAddExpr>(expression)) {
    Affine total;
    for (const SCEV* term : expression->operands()) total = total + translate_modular(term);
    return total;
  }
  if (isa<SCEVMulExpr>(expression) && expression->operands().size() == 2)
    if (const auto factor = small_constant(expression->operands()[0]))
      return translate_modular(expression->operands()[1]) * *factor;
  if (const auto* recurrence = dyn_cast<SCEVAddRecExpr>(expression); recurrence && recurrence->isAffine())
    if (const auto step = small_constant(recurrence->getOperand(1)))
      return translate_modular(recurrence->getStart()) + (counter(*recurrence->getLoop()) * *step);
  if (isa<SCEVTruncateExpr, SCEVPtrToIntExpr>(expression)) return translate_modular(expression->operands()[0]);
  if (isa<SCEVSignExtendExpr>(expression)) return translate(expression->operands()[0]);
  if (isa<SCEVZeroExtendExpr>(expression))
    if (const Affine narrow = translate(expression->operands()[0]); at_most(0, narrow)) return narrow;
  // max(a, b) is whichever is provably larger.
  if (isa<SCEVSMaxExpr>(expression) && expression->operands().size() == 2) {
    const Affine a = translate(expression->operands()[0]);
    const Affine b = translate(expression->operands()[1]);
    if (at_most(a, b) || at_most(b, a)) return at_most(a, b) ? b : a;
  }
  return opaque(expression);
}

/// Returns the expression's value as a signed integer.
Affine Prover::translate(const SCEV* expression) {
  Affine modular = translate_modular(expression);
  const std::uint64_t bits = flow_.evolution().getTypeSizeInBits(expression->getType());
  if (bits >= 64 || isa<SCEVUnknown, SCEVConstant>(expression)) return modular;
  const auto* arithmetic = dyn_cast<SCEVNAryExpr>(expression);
  const bool never_wraps =
      arithmetic && arithmetic->hasNoSignedWrap() && all_of(arithmetic->operands(), IsaPred<SCEVUnknown, SCEVConstant>);
  return never_wraps || (at_most(minIntN(bits), modular) && at_most(modular, maxIntN(bits))) ? modular
                                                                                             : opaque(expression);
}

Affine Prover::translate_count(const SCEV* count) {
  return translate(flow_.evolution().getNoopOrZeroExtend(count, Type::getInt64Ty(block_.getContext())));
}

}  // namespace ebb::compiler
