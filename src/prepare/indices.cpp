#include "prepare/indices.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr unsigned deepest_term = 6;

/// Returns the value if it is a sum or a difference that cannot overflow.
BinaryOperator* as_sum(Value& value) {
  auto* step = dyn_cast<BinaryOperator>(&value);
  const bool is_sum = step && (step->getOpcode() == Instruction::Add || step->getOpcode() == Instruction::Sub);
  return is_sum && step->hasNoSignedWrap() ? step : nullptr;
}

Value* widened(Value& value, Type* wide, unsigned depth, IRBuilderBase& builder) {
  auto* step = dyn_cast<BinaryOperator>(&value);
  const bool is_product = step && step->getOpcode() == Instruction::Mul && step->hasNoSignedWrap();
  if ((!is_product && !as_sum(value)) || depth == deepest_term) return builder.CreateSExt(&value, wide);
  Value* left = widened(*step->getOperand(0), wide, depth + 1, builder);
  Value* right = widened(*step->getOperand(1), wide, depth + 1, builder);
  Instruction* result = builder.Insert(BinaryOperator::Create(step->getOpcode(), left, right), step->getName());
  result->setHasNoSignedWrap();
  return result;
}

/// LLVM copes with a sum of two terms, which it has no way to regroup.
bool is_long_index(Instruction& extension) {
  const BinaryOperator* sum = isa<SExtInst>(extension) ? as_sum(*extension.getOperand(0)) : nullptr;
  return sum && (as_sum(*sum->getOperand(0)) || as_sum(*sum->getOperand(1))) &&
         all_of(extension.users(), [](const User* user) { return isa<GetElementPtrInst>(user); });
}

}  // namespace

void widen_indices(Function& function) {
  const LoopInfo loops{DominatorTree(function)};
  for (Instruction& extension : make_early_inc_range(instructions(function))) {
    if (!loops.getLoopFor(extension.getParent()) || !is_long_index(extension)) continue;
    IRBuilder<> builder(&extension);
    extension.replaceAllUsesWith(widened(*extension.getOperand(0), extension.getType(), 0, builder));
    extension.eraseFromParent();
  }
}

}  // namespace ebb::compiler
