#include "short_cuts/exact_tests.hpp"

#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ebb::compiler {
namespace {

constexpr unsigned deepest_condition = 4;

/// Matches `a && b` if `is_and`, and otherwise `a || b`.
bool match_junction(Value* node, bool is_and, Value*& a, Value*& b) {
  return is_and ? match(node, m_LogicalAnd(m_Value(a), m_Value(b))) : match(node, m_LogicalOr(m_Value(a), m_Value(b)));
}

/// Adds the comparisons whose operands must be equal if the node has this value.
void add_implied(Value* node, bool value, SmallVectorImpl<FCmpInst*>& implied, unsigned depth) {
  Value* a = nullptr;
  Value* b = nullptr;
  if (auto* comparison = dyn_cast<FCmpInst>(node)) {
    if (comparison->isEquality() && (comparison->getOrderedPredicate() == CmpInst::FCMP_OEQ) == value &&
        comparison->getOperand(0) != comparison->getOperand(1))
      implied.push_back(comparison);
  } else if (depth > 0 && match(node, m_Not(m_Value(a)))) {
    add_implied(a, !value, implied, depth - 1);
  } else if (depth > 0 && match_junction(node, value, a, b)) {
    for (Value* part : {a, b}) add_implied(part, value, implied, depth - 1);
  }
}

void add_tests(ExactTest test, SmallVectorImpl<ExactTest>& tests, unsigned depth) {
  add_implied(test.decider, test.decides, test.comparisons, depth);
  Value* a = nullptr;
  Value* b = nullptr;
  if (!test.comparisons.empty()) {
    tests.push_back(test);
  } else if (depth > 0 && match(test.decider, m_Not(m_Value(a)))) {
    add_tests({test.choice, test.short_when, a, !test.decides}, tests, depth - 1);
  } else if (depth > 0 && match_junction(test.decider, !test.decides, a, b)) {
    for (Value* part : {a, b}) add_tests({test.choice, test.short_when, part, test.decides}, tests, depth - 1);
  }
}

/// Rebuilds the condition `node` with the constant `value` in the place of its part `old`.
Value* substituted(Value* node, const Value* old, bool value, IRBuilderBase& builder, unsigned depth) {
  if (node == old) return builder.getInt1(value);
  Value* a = nullptr;
  Value* b = nullptr;
  if (depth > 0 && match(node, m_Not(m_Value(a)))) {
    Value* inner = substituted(a, old, value, builder, depth - 1);
    return inner == a ? node : builder.CreateNot(inner);
  }
  for (const bool is_and : {false, true}) {
    if (depth == 0 || !match_junction(node, is_and, a, b)) continue;
    Value* left = substituted(a, old, value, builder, depth - 1);
    Value* right = substituted(b, old, value, builder, depth - 1);
    if (left == a && right == b) return node;
    if (left == builder.getInt1(is_and) || right == builder.getInt1(is_and)) return isa<Constant>(left) ? right : left;
    return is_and ? builder.CreateLogicalAnd(left, right) : builder.CreateLogicalOr(left, right);
  }
  return node;
}

}  // namespace

Value* ExactTest::condition() const {
  return isa<BranchInst>(choice) ? cast<BranchInst>(choice)->getCondition() : choice->getOperand(0);
}

Value* ExactTest::condition_if_unequal(IRBuilderBase& builder) const {
  return substituted(condition(), decider, !decides, builder, deepest_condition);
}

SmallVector<ExactTest, 1> exact_tests_of(Instruction& choice) {
  SmallVector<ExactTest, 1> tests;
  const auto* branch = dyn_cast<BranchInst>(&choice);
  if (branch ? !branch->isConditional() : !(isa<SelectInst>(choice) && choice.getType()->isFloatingPointTy()))
    return tests;
  Value* condition = branch ? branch->getCondition() : choice.getOperand(0);
  for (const bool short_when : {false, true})
    add_tests({&choice, short_when, condition, short_when}, tests, deepest_condition);
  return tests;
}

}  // namespace ebb::compiler
