#include "prepare/folding.hpp"

#include <llvm/Analysis/ConstantFolding.h>

#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr unsigned deepest_folded = 6;

Constant* folded_within(Value& value, function_ref<Constant*(Value&)> given, unsigned depth) {
  if (Constant* constant = isa<Constant>(value) ? cast<Constant>(&value) : given(value)) return constant;
  auto* step = dyn_cast<Instruction>(&value);
  if (!identity_kind(value).empty()) return folded_within(*step->getOperand(0), given, depth);
  if (!step || depth == 0 || isa<PHINode>(step) || step->mayReadOrWriteMemory()) return nullptr;
  SmallVector<Constant*, 4> operands;
  for (Value* operand : step->operand_values())
    if (!operands.emplace_back(folded_within(*operand, given, depth - 1))) return nullptr;
  return ConstantFoldInstOperands(step, operands, step->getDataLayout());
}

}  // namespace

Constant* folded(Value& value, function_ref<Constant*(Value&)> given) {
  return folded_within(value, given, deepest_folded);
}

}  // namespace ebb::compiler
