#include "prepare/clamps.hpp"

#include <llvm/IR/InstIterator.h>

#include "model/library.hpp"
#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// A maximum or a minimum. Its value is `bound` if that lies beyond `compared`, and otherwise `rest`. In a plain
/// maximum or minimum, `compared` and `rest` are the same.
struct Extreme {
  bool is_maximum;
  Value* bound;
  Value* compared;
  Value* rest;
};

/// Returns one Extreme for each operand that can be taken as the bound.
SmallVector<Extreme, 2> extremes_of(Value& value) {
  SmallVector<Extreme, 2> found;
  if (const auto* call = dyn_cast<CallInst>(&value); call && call->arg_size() == 2) {
    const StringRef name = call->getCalledOperand()->getName();
    const bool is_maximum = name.starts_with("llvm.max") || is_contained({"fmax", "fmaxf", "fmaxl"}, name);
    if (is_maximum || name.starts_with("llvm.min") || is_contained({"fmin", "fminf", "fminl"}, name))
      for (const unsigned side : {0, 1})
        found.push_back(
            {is_maximum, call->getArgOperand(side), call->getArgOperand(1 - side), call->getArgOperand(1 - side)});
  }
  auto* choice = dyn_cast<SelectInst>(&value);
  const auto* test = choice ? dyn_cast<FCmpInst>(choice->getCondition()) : nullptr;
  const auto order = test ? test->getOrderedPredicate() : CmpInst::FCMP_FALSE;
  const bool is_greater = is_contained({CmpInst::FCMP_OGT, CmpInst::FCMP_OGE}, order);
  if (!is_greater && !is_contained({CmpInst::FCMP_OLT, CmpInst::FCMP_OLE}, order)) return found;
  for (const unsigned arm : {0, 1})
    for (const unsigned side : {0, 1})
      if (choice->getOperand(1 + arm) == test->getOperand(side))
        found.push_back({is_greater == (arm == side), test->getOperand(side), test->getOperand(1 - side),
                         choice->getOperand(2 - arm)});
  return found;
}

void pin(Instruction& clamp, Value* bound, const Extreme& inner) {
  const auto uses = to_vector(make_pointer_range(clamp.uses()));
  IRBuilder<> builder(clamp.getNextNode());
  builder.SetCurrentDebugLocation(clamp.getDebugLoc());
  Value* is_empty =
      builder.CreateAnd(builder.CreateFCmpOEQ(bound, inner.bound), builder.CreateFCmpOEQ(bound, inner.rest));
  Value* choice = builder.CreateSelect(is_empty, bound, &clamp);
  opened(choice);
  Value* pinned = like(&clamp, choice, builder);
  for (Use* use : uses) use->set(pinned);
}

}  // namespace

void pin_empty_clamps(Function& function) {
  for (Instruction& clamp : make_early_inc_range(instructions(function))) {
    const auto pins = [&](const Extreme& outer) {
      return any_of(extremes_of(*outer.rest), [&](const Extreme& inner) {
        const auto differs = [&](const Value* other) {
          return isa<Constant>(outer.bound) && isa<Constant>(other) && other != outer.bound;
        };
        if (inner.is_maximum == outer.is_maximum || inner.compared != inner.rest || differs(inner.bound) ||
            differs(inner.rest) || (outer.compared != outer.rest && outer.compared != inner.rest))
          return false;
        pin(clamp, outer.bound, inner);
        return true;
      });
    };
    if (clamp.getType()->isFloatingPointTy() && !clamp.use_empty()) static_cast<void>(any_of(extremes_of(clamp), pins));
  }
}

}  // namespace ebb::compiler
