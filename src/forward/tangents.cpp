#include "forward/tangents.hpp"

#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/IR/PatternMatch.h>

#include <cassert>

#include "ir/compatibility.hpp"
#include "ir/operations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Builds linear expressions in which null stands for zero, so that zero terms emit no code.
class Algebra {
 public:
  explicit Algebra(IRBuilderBase& builder) : builder_(builder) {}

  Value* sum(Value* a, Value* b) {
    if (a && b) return builder_.CreateFAdd(a, b);
    return a ? a : b;
  }

  Value* difference(Value* a, Value* b) {
    if (!b) return a;
    return a ? builder_.CreateFSub(a, b) : builder_.CreateFNeg(b);
  }

  Value* scaled(Value* tangent, Value* partial) {
    if (!tangent || PatternMatch::match(partial, PatternMatch::m_AnyZeroFP())) return nullptr;
    if (PatternMatch::match(partial, PatternMatch::m_FPOne())) return tangent;
    return emit(builder_, Operation::scale, tangent->getType(), {tangent, partial});
  }

  // y = f(x1, x2, ...)   =>   dy = df/dx1 * dx1 + df/dx2 * dx2 + ...
  Value* by_table(Instruction& primal, const Partials& table, ArrayRef<Value*> tangents) {
    const auto* call = dyn_cast<CallBase>(&primal);
    SmallVector<Value*> arguments;
    for (const Use& operand : call ? call->args() : primal.operands())
      if (!operand->getType()->isPointerTy()) arguments.push_back(operand);
    Value* result = primal.getType()->isStructTy() ? builder_.CreateExtractValue(&primal, 0) : &primal;
    arguments.push_back(result);
    Value* total = nullptr;
    for (const auto [rule, tangent] : zip(table[static_cast<int>(*kind_of(result->getType()))], tangents))
      if (tangent) total = sum(total, scaled(tangent, evaluate(*rule, arguments)));
    return total;
  }

 private:
  /// A straight-line rule is copied in, so that the storage planner sees its parts.
  Value* evaluate(Function& rule, ArrayRef<Value*> arguments) {
    if (rule.size() != 1) return builder_.CreateCall(&rule, arguments);
    DenseMap<const Value*, Value*> copies;
    for (const auto [parameter, argument] : zip_equal(rule.args(), arguments)) copies[&parameter] = argument;
    for (const Instruction& step : drop_end(rule.front())) {
      Instruction* copy = step.clone();
      for (Use& operand : copy->operands()) operand.set(lookup_or(copies, operand, operand));
      builder_.Insert(copy)->setDebugLoc(builder_.getCurrentDebugLocation());
      if (auto* call = dyn_cast<CallInst>(copy)) {
        call->setDoesNotAccessMemory();  // A partial must not change errno.
        call->setDoesNotThrow();
        call->addFnAttr(Attribute::WillReturn);
      }
      const bool is_constant =
          all_of(copy->operands(), IsaPred<Constant>) || (isa<SelectInst>(copy) && isa<Constant>(copy->getOperand(0)));
      Value* simpler = is_constant ? simplifyInstruction(copy, SimplifyQuery(rule.getDataLayout())) : nullptr;
      copies[&step] = simpler ? simpler : copy;
    }
    Value* result = rule.front().getTerminator()->getOperand(0);
    return lookup_or(copies, result, result);
  }

  IRBuilderBase& builder_;
};

}  // namespace

Value* tangent_of(Instruction& primal, ArrayRef<Value*> tangents, const Library& library, IRBuilderBase& builder) {
  assert(tangents.size() == primal.getNumOperands() && "each operand needs an entry");
  Algebra algebra(builder);
  switch (primal.getOpcode()) {
    case Instruction::FAdd:
      return algebra.sum(tangents[0], tangents[1]);
    case Instruction::FSub:
      return algebra.difference(tangents[0], tangents[1]);
    case Instruction::FNeg:
      return algebra.difference(nullptr, tangents[0]);
    case Instruction::FMul: {  // y = a * b   =>   dy = da * b + db * a
      Value* first = algebra.scaled(tangents[0], primal.getOperand(1));
      if (primal.getOperand(0) == primal.getOperand(1)) return algebra.sum(first, first);
      return algebra.sum(first, algebra.scaled(tangents[1], primal.getOperand(0)));
    }
    case Instruction::FDiv: {  // y = a / b   =>   dy = (da - db * y) / b
      Value* numerator = algebra.difference(tangents[0], algebra.scaled(tangents[1], &primal));
      return algebra.scaled(numerator, builder.CreateFDiv(ConstantFP::get(primal.getType(), 1), primal.getOperand(1)));
    }
    case Instruction::FPExt:
    case Instruction::FPTrunc:
      return tangents[0] ? builder.CreateFPCast(tangents[0], tangents[0]->getType()->getWithNewType(primal.getType()))
                         : nullptr;
    case Instruction::FRem:
      return algebra.by_table(primal, *library.elemental("fmod"), tangents);
    default:
      return algebra.by_table(primal, *library.describe(cast<CallBase>(primal)).partials, tangents);
  }
}

}  // namespace ebb::compiler
