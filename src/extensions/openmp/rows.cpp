#include "extensions/openmp/rows.hpp"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include "ir/compatibility.hpp"
#include "ir/control_flow.hpp"
#include "ir/passes.hpp"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ebb::compiler {
namespace {

/// A shorter row costs more to start than its steps save.
constexpr std::uint64_t shortest_row = 16;

bool shares_work(const Function& function) {
  return any_of(instructions(function), [](const Instruction& instruction) {
    const auto* call = dyn_cast<CallBase>(&instruction);
    const StringRef name = call ? call->getCalledOperand()->getName() : "";
    return name.starts_with("__kmpc_for_static_init") || name.starts_with("__kmpc_dispatch_next");
  });
}

class RowSplitter {
 public:
  RowSplitter(Instruction& quotient, Loop& loop)
      : quotient_(quotient),
        loop_(loop),
        number_(quotient.getOperand(0)),
        width_(quotient.getOperand(1)),
        is_signed_(quotient.getOpcode() == Instruction::SDiv),
        builder_(quotient.getContext()) {}

  bool run(ControlFlow& flow) {
    ScalarEvolution& evolution = flow.evolution();
    const auto* constant = dyn_cast<ConstantInt>(width_);
    const auto* moving = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(number_));
    if (!loop_.isLoopInvariant(width_) || (constant && constant->getValue().ult(shortest_row)) || !moving ||
        moving->getLoop() != &loop_ || !moving->getStepRecurrence(evolution)->isOne())
      return false;
    const SCEV* last = flow.last_iteration(loop_);
    Instruction* before = loop_.getLoopPreheader()->getTerminator();
    SCEVExpander expander(evolution, "row");
    if (!last || last->getType() != type() || !expander.isSafeToExpandAt(last, before) ||
        !expander.isSafeToExpandAt(moving->getStart(), before))
      return false;
    width_range_ = evolution.getSignedRange(evolution.getSCEV(width_));
    Value* first = expander.expandCodeFor(moving->getStart(), type(), before);
    nest(*first, *expander.expandCodeFor(last, type(), before));
    return true;
  }

 private:
  [[nodiscard]] Type* type() const { return quotient_.getType(); }
  [[nodiscard]] Constant* constant(std::uint64_t value) const { return ConstantInt::get(type(), value); }

  /// Returns the index of a row's last iteration. A row ends before its number wraps, and a negative number or width
  /// gets a row of one iteration.
  Value* last_in_row(Value* start, Value* column, Value* left) {
    const unsigned bits = type()->getIntegerBitWidth();
    Value* largest = builder_.getInt(is_signed_ ? APInt::getSignedMaxValue(bits) : APInt::getMaxValue(bits));
    Value* last = builder_.CreateSub(builder_.CreateSub(width_, constant(1)), column);
    for (Value* bound : {left, builder_.CreateSub(largest, start)})
      last = builder_.CreateBinaryIntrinsic(Intrinsic::umin, last, bound);
    if (!is_signed_) return last;
    return builder_.CreateSelect(builder_.CreateIsNeg(builder_.CreateOr(start, width_)), constant(0), last);
  }

  /// Returns a variable of the inner loop that counts up from `start`.
  PHINode* count_from(Value* start, bool cannot_overflow, const Twine& name) {
    IRBuilder<> builder(header_, header_->begin());
    PHINode* counter = builder.CreatePHI(start->getType(), 2, name);
    builder.SetInsertPoint(latch_->getTerminator());
    counter->addIncoming(start, row_);
    counter->addIncoming(builder.CreateAdd(counter, ConstantInt::get(start->getType(), 1), "", false, cannot_overflow),
                         latch_);
    return counter;
  }

  /// A remainder is smaller than the width, so it fits any type that the width fits.
  void replace_remainders(Value* column) {
    const auto product = m_c_Mul(m_Specific(&quotient_), m_Specific(width_));
    for (User* remainder : to_vector(number_->users())) {
      if (!match(remainder, m_Sub(m_Specific(number_), product)) || !loop_.contains(cast<Instruction>(remainder)))
        continue;
      for (User* user : to_vector(remainder->users()))
        if (isa<TruncInst>(user) && is_signed_ &&
            width_range_.getMinSignedBits() <= user->getType()->getIntegerBitWidth())
          user->replaceAllUsesWith(count_from(builder_.CreateTrunc(column, user->getType()), true, user->getName()));
      remainder->replaceAllUsesWith(count_from(column, is_signed_, remainder->getName()));
    }
  }

  void nest(Value& first, Value& last) {
    BasicBlock* preheader = loop_.getLoopPreheader();
    auto* branch = cast<BranchInst>(latch_->getTerminator());
    BasicBlock* exit = branch->getSuccessor(branch->getSuccessor(0) == header_ ? 1 : 0);
    row_ = BasicBlock::Create(quotient_.getContext(), "row", header_->getParent(), header_);
    BasicBlock* row_end = BasicBlock::Create(quotient_.getContext(), "row.end", header_->getParent(), exit);
    preheader->getTerminator()->replaceSuccessorWith(header_, row_);
    exit->replacePhiUsesWith(latch_, row_end);
    header_->replacePhiUsesWith(preheader, row_);

    builder_.SetInsertPoint(row_);
    builder_.SetCurrentDebugLocation(quotient_.getDebugLoc());
    for (PHINode& variable : header_->phis()) {
      PHINode* outer = builder_.CreatePHI(variable.getType(), 2, variable.getName());
      outer->addIncoming(variable.getIncomingValueForBlock(row_), preheader);
      outer->addIncoming(variable.getIncomingValueForBlock(latch_), row_end);
      variable.setIncomingValueForBlock(row_, outer);
    }
    PHINode* done = builder_.CreatePHI(type(), 2, "done");
    Value* start = builder_.CreateAdd(&first, done);
    Value* quotient = is_signed_ ? builder_.CreateSDiv(start, width_) : builder_.CreateUDiv(start, width_);
    Value* column = builder_.CreateSub(start, builder_.CreateMul(quotient, width_));
    Value* left = builder_.CreateSub(&last, done);
    Value* row_last = last_in_row(start, column, left);
    replace_remainders(column);
    quotient_.replaceAllUsesWith(quotient);
    builder_.CreateBr(header_);

    Value* step = count_from(constant(0), false, "step");
    builder_.SetInsertPoint(branch);
    builder_.CreateCondBr(builder_.CreateICmpEQ(step, row_last), row_end, header_)
        ->copyMetadata(*branch, LLVMContext::MD_loop);
    branch->eraseFromParent();

    builder_.SetInsertPoint(row_end);
    done->addIncoming(constant(0), preheader);
    done->addIncoming(builder_.CreateAdd(builder_.CreateAdd(done, row_last), constant(1)), row_end);
    builder_.CreateCondBr(builder_.CreateICmpEQ(row_last, left), exit, row_);
  }

  Instruction& quotient_;
  Loop& loop_;
  Value* number_;
  Value* width_;
  bool is_signed_;
  ConstantRange width_range_{1, true};
  IRBuilder<> builder_;
  BasicBlock* header_ = loop_.getHeader();
  BasicBlock* latch_ = loop_.getLoopLatch();
  BasicBlock* row_ = nullptr;
};

/// Splits at a division that each iteration makes before anything could end it, so that dividing earlier is safe.
bool split_one_loop(Function& function) {
  Passes("loop-simplify,adce").run(function);
  ControlFlow flow(function);
  for (Loop* loop : flow.loops().getLoopsInPreorder()) {
    if (!loop->isLoopSimplifyForm() || !flow.exits_only_at_latch(*loop)) continue;
    for (Instruction& instruction : *loop->getHeader()) {
      if (!isGuaranteedToTransferExecutionToSuccessor(&instruction)) break;
      if (match(&instruction, m_IDiv(m_Value(), m_Value())) && instruction.getType()->isIntegerTy() &&
          RowSplitter(instruction, *loop).run(flow))
        return true;
    }
  }
  return false;
}

}  // namespace

bool split_into_rows(Function& function) {
  if (!shares_work(function)) return false;
  bool has_changed = false;
  while (split_one_loop(function)) has_changed = true;
  return has_changed;
}

}  // namespace ebb::compiler
