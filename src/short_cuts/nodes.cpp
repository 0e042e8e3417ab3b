#include "short_cuts/nodes.hpp"

#include <llvm/IR/PatternMatch.h>

#include "prepare/builders.hpp"
#include "short_cuts/rewrite.hpp"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ebb::compiler {
namespace {

constexpr StringLiteral pole_problem =
    "this exact test gives an interpolant its value at a node, but not its slope; use the Lagrange or Newton form, "
    "which does not divide by x - node, or compare ebb::constant(x) if no slope is needed there";

/// Returns the use through which a division depends on the difference of the tested numbers, or null.
Use* pole_in(Instruction& division, const TestedPoint::Equality& equality) {
  const auto [a, b] = equality;
  if (division.getOpcode() != Instruction::FDiv) return nullptr;
  Value* divisor = division.getOperand(1);
  if (!match(divisor, m_FSub(m_Specific(a), m_Specific(b))) && !match(divisor, m_FSub(m_Specific(b), m_Specific(a))))
    return nullptr;
  return &division.getOperandUse(1);
}

}  // namespace

bool refuse_node(const ExactTest& test, const TestedPoint& point, Value& number, ControlFlow& control) {
  auto& branch = cast<BranchInst>(*test.choice);
  const Loop* loop = control.loops().getLoopFor(branch.getParent());
  BasicBlock* exit = branch.getSuccessor(test.short_when ? 0 : 1);
  BasicBlock* general = branch.getSuccessor(test.short_when ? 1 : 0);
  if (!loop || loop->contains(exit) || !control.returns(exit) || !loop->contains(general) ||
      general == loop->getHeader())
    return false;
  FCmpInst& comparison = *test.comparisons.front();
  for (Instruction& step : *general) {
    Use* pole = pole_in(step, point.equalities.front());
    if (!pole) continue;
    // The check stands before the branch, and the divisor's use of it keeps it alive.
    if (auto* difference = cast<Instruction>(pole->get()); !control.dominators().dominates(difference, &branch))
      pole = &difference->getOperandUse(0);
    IRBuilder<> builder(&branch);
    builder.SetCurrentDebugLocation(comparison.getDebugLoc());
    pole->set(checked({*pole, test.is_equal(builder), &number, builder.CreateGlobalString(pole_problem)}, builder));
    opened(&branch);
    return true;
  }
  return false;
}

}  // namespace ebb::compiler
