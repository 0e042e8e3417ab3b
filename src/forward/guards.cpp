#include "forward/guards.hpp"

#include <llvm/IR/IRBuilder.h>

#include "ir/member_pointers.hpp"
#include "ir/refusal.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr unsigned longest_speculation = 4;

class Guards {
 public:
  Guards(const Instruction& original, Instruction& clone, Value& arena, const Activity& activity)
      : original_(original),
        clone_(clone),
        arena_(arena),
        activity_(activity),
        flow_(activity.flow()),
        builder_(&clone) {}

  void add() {
    if (activity_.may_be_bit_trick(original_)) guard_tagged_integer();
    if (is_of_plain_member_call(original_) && !flow_.request().is_text)
      fail_if("check_target",
              isa<LoadInst>(clone_) ? builder_.getTrue() : builder_.CreateIsNotNull(clone_.getOperand(1)));
    const auto* call = dyn_cast<CallBase>(&original_);
    if (!call) return;
    if (flow_.has_known_targets(*call) && !may_be_plain_destructor(*call))
      builder_.CreateCall(flow_.library().support("unknown_target"), {&arena_, place()});
    if (activity_.may_read_foreign_globals(*call))
      builder_.CreateCall(flow_.library().support("require_passive_globals"),
                          {&arena_, place(), builder_.CreateGlobalString(readable_name(*call->getCalledFunction()))});
    if (call->hasFnAttr(checked_attribute) && !activity_.slots(*call->getArgOperand(2)).empty() &&
        (call->getType()->isPointerTy() || activity_.usefulness().is_useful(*call)))
      builder_
          .CreateCall(flow_.library().support("check_derivative"),
                      {&arena_, clone_.getOperand(1), place(), clone_.getOperand(3)})
          ->addParamAttr(1, Attribute::ZExt);
    if (flow_.library().describe(*call).is_masked && !activity_.slots(*call->getArgOperand(1)).empty())
      fail_where_used(clone_, builder_.CreateFCmpUNO(clone_.getOperand(2), clone_.getOperand(2)));
  }

 private:
  Value* place() { return builder_.CreateGlobalString(flow_.place_of(original_)); }

  void fail_if(StringRef check, Value* condition) {
    builder_.CreateCall(flow_.library().support(check), {&arena_, condition, place()})
        ->addParamAttr(1, Attribute::ZExt);
  }

  /// Calls to known targets have been made direct, so the indirect call that remains should never run. It does run for
  /// a function pointer that was cast to another type, which is an error. It also runs for a destructor whose virtual
  /// table holds an alias in its place, which is harmless if that destructor moves no number.
  [[nodiscard]] bool may_be_plain_destructor(const CallBase& call) const {
    SmallVector<const Function*> destructors;
    for (const Target& target : flow_.targets(*call.getCalledOperand()))
      if (const auto* callee = dyn_cast_or_null<Function>(flow_.memory()[target.object].site);
          callee && callee->getFunctionType() == call.getFunctionType() &&
          (callee->getName().ends_with("D1Ev") || callee->getName().ends_with("D2Ev")))
        destructors.push_back(callee);
    return !destructors.empty() &&
           none_of(destructors, [&](const Function* callee) { return activity_.moves_numbers(*callee); });
  }

  /// Checks that an operand which may hold either an integer or a number holds an integer. The bits of any number,
  /// except zero and the positive denormals, read as an integer too large for a significand.
  void guard_tagged_integer() {
    const unsigned width = clone_.getType()->getScalarSizeInBits();
    const Kind kind = width == 64 ? Kind::double_precision : Kind::single_precision;
    const APInt limit = APInt::getOneBitSet(width, type_of(kind, clone_.getContext())->getFPMantissaWidth() - 1);
    for (const Use& operand : original_.operands())
      if (flow_.contents(*operand).find(0, kind)) {
        Value* shifted = builder_.CreateAdd(clone_.getOperand(operand.getOperandNo()), builder_.getInt(limit));
        fail_where_used(clone_, builder_.CreateICmpUGE(shifted, builder_.getInt(limit * 2)));
      }
  }

  /// Reports an error where `value` is used while `is_scrambled` holds. The optimiser may compute both arms of a
  /// choice, so the check follows the value through selects and counts only the arm that is chosen.
  void fail_where_used(Instruction& value, Value* is_scrambled, unsigned depth = 0) {
    for (const Use* use : to_vector(make_pointer_range(value.uses()))) {
      auto* user = cast<Instruction>(use->getUser());
      const auto* phi = dyn_cast<PHINode>(user);
      builder_.SetInsertPoint(phi ? phi->getIncomingBlock(*use)->getTerminator() : user);
      Value* counts = is_scrambled;
      if (isa<SelectInst>(user) && user->getOperand(0)->getType()->isIntegerTy()) {
        Value* condition = user->getOperand(0);
        counts =
            builder_.CreateLogicalAnd(use->getOperandNo() == 1 ? condition : builder_.CreateNot(condition), counts);
      }
      const bool is_mask = isa<CallBase>(user) && flow_.library().describe(*cast<CallBase>(user)).is_masked;
      if (depth < longest_speculation && (is_mask || isa<SelectInst, CastInst, BinaryOperator>(user))) {
        fail_where_used(*user, counts, depth + 1);
      } else if (!isa<CmpInst>(user)) {
        fail_if("check_mask", counts);
      }
    }
  }

  const Instruction& original_;
  Instruction& clone_;
  Value& arena_;
  const Activity& activity_;
  const Flow& flow_;
  IRBuilder<> builder_;
};

}  // namespace

void add_guards(const Instruction& original, Instruction& clone, Value& arena, const Activity& activity) {
  Guards(original, clone, arena, activity).add();
}

}  // namespace ebb::compiler
