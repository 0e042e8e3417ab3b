#include "emit/counters.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include "ir/control_flow.hpp"
#include "ir/operations.hpp"
#include "prepare/names.hpp"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ebb::compiler {
namespace {

/// Returns the phi's next value if that value is phi + 1, or else null.
Instruction* increment_of(PHINode& phi, const Loop& loop) {
  if (!loop.getLoopLatch() || !loop.getLoopPreheader()) return nullptr;
  Value* next = phi.getIncomingValueForBlock(loop.getLoopLatch());
  return match(next, m_Add(m_Specific(&phi), m_One())) ? cast<Instruction>(next) : nullptr;
}

bool counts_iterations(PHINode& phi, const Loop& loop) {
  return phi.getType()->isIntegerTy(64) && increment_of(phi, loop) &&
         match(phi.getIncomingValueForBlock(loop.getLoopPreheader()), m_Zero());
}

void count_down(PHINode& step, Instruction& index, Value& last, const Loop& loop) {
  IRBuilder<> builder(&step);
  PHINode* counter = builder.CreatePHI(step.getType(), 2, stem_of(index) + ".var.down");
  builder.SetInsertPoint(loop.getHeader()->getFirstInsertionPt());
  builder.SetCurrentDebugLocation(DebugLoc());
  Value* next = builder.CreateNSWAdd(counter, builder.getInt64(-1));
  counter->addIncoming(&last, loop.getLoopPreheader());
  counter->addIncoming(next, loop.getLoopLatch());
  for (User* user : to_vector(step.users()))
    if (auto* test = dyn_cast<ICmpInst>(user);
        test && test->getPredicate() == ICmpInst::ICMP_EQ && test->getOperand(1) == &last)
      test->replaceAllUsesWith(builder.CreateICmpSLT(next, builder.getInt64(0)));
  index.replaceAllUsesWith(counter);
  step.replaceAllUsesWith(builder.CreateNSWSub(&last, counter));
}

/// Copies a cheap start value into the preheader, so that it can be written in the head of the `for`.
void repeat_start(PHINode& counter, BasicBlock& preheader) {
  auto* start = dyn_cast<Instruction>(counter.getIncomingValueForBlock(&preheader));
  if (!start || is_variable(*start) ||
      !(isa<SExtInst, ZExtInst>(start) || match(start, m_Add(m_Value(), m_Constant()))))
    return;
  counter.setIncomingValueForBlock(&preheader, IRBuilder<>(preheader.getTerminator()).Insert(start->clone()));
  if (start->use_empty()) start->eraseFromParent();
}

void sink_to_first_use(Instruction& next, const Library& library) {
  const auto* call = dyn_cast<CallInst>(&next);
  const bool is_arithmetic =
      call ? (library.role(*call) == Role::elemental || call->doesNotAccessMemory()) &&
                 none_of(call->args(), [](const Use& argument) { return argument->getType()->isPointerTy(); })
           : isa<BinaryOperator, SelectInst, GetElementPtrInst>(next);
  if (!is_arithmetic) return;
  Instruction* place = next.getNextNode();
  while (!place->isTerminator() && !is_contained(place->operands(), &next) &&
         !match(place, m_Intrinsic<Intrinsic::sideeffect>()))
    place = place->getNextNode();
  next.moveBefore(*place->getParent(), place->getIterator());
}

bool is_natural(Value& value, const Instruction& at, ScalarEvolution& evolution) {
  return evolution.isKnownPredicateAt(ICmpInst::ICMP_SGE, evolution.getSCEV(&value), evolution.getZero(value.getType()),
                                      &at);
}

bool fits_when_truncated(const TruncInst& narrow, ScalarEvolution& evolution) {
  const SCEV* wide = evolution.getSCEV(narrow.getOperand(0));
  return evolution.getSignedRange(wide).getMinSignedBits() <= narrow.getType()->getIntegerBitWidth();
}

}  // namespace

ICmpInst* latch_test(const Loop& loop) {
  const auto* branch = loop.getLoopLatch() ? dyn_cast<BranchInst>(loop.getLoopLatch()->getTerminator()) : nullptr;
  return branch && branch->isConditional() ? dyn_cast<ICmpInst>(branch->getCondition()) : nullptr;
}

void count_down(Function& function) {
  ControlFlow flow(function);
  for (const Loop* loop : flow.loops().getLoopsInPreorder())
    for (Instruction& index : make_early_inc_range(*loop->getHeader()))
      if (operation_of(index) == Operation::either_order) {
        count_down(cast<PHINode>(*index.getOperand(0)), index, *index.getOperand(1), *loop);
        index.eraseFromParent();
      }
}

void merge_counters(Function& function) {
  ControlFlow flow(function);
  for (const Loop* loop : flow.loops().getLoopsInPreorder()) {
    const ICmpInst* test = latch_test(*loop);
    const auto phis = loop->getHeader()->phis();
    const auto own = find_if(phis, [&](PHINode& phi) {
      const Instruction* next = increment_of(phi, *loop);
      return test && next && is_contained(test->operands(), next) &&
             (next->hasNoSignedWrap() || phi.getType()->isIntegerTy(64));
    });
    if (own == phis.end()) continue;
    IRBuilder<> builder(loop->getHeader(), loop->getHeader()->getFirstInsertionPt());
    for (PHINode& phi : phis) {
      if (&phi == &*own || !counts_iterations(phi, *loop) || own->getType()->getIntegerBitWidth() > 64) continue;
      Value* start = own->getIncomingValueForBlock(loop->getLoopPreheader());
      if (match(start, m_NonNegative()) && own->getType() != phi.getType()) {
        phi.replaceAllUsesWith(builder.CreateSExt(builder.CreateNSWSub(&*own, start), phi.getType()));
        continue;
      }
      phi.replaceAllUsesWith(builder.CreateSub(builder.CreateSExt(&*own, phi.getType()),
                                               builder.CreateSExt(start, phi.getType()), "", false,
                                               own->getType() != phi.getType()));
    }
  }
}

void empty_latches(Function& function) {
  ControlFlow flow(function);
  for (const Loop* loop : flow.loops().getLoopsInPreorder()) {
    BasicBlock* latch = loop->getLoopLatch();
    BasicBlock* test = latch && latch->getSingleSuccessor() ? latch->getSinglePredecessor() : nullptr;
    const auto is_sum = [](const Instruction& instruction) {
      return instruction.isTerminator() ||
             is_contained<unsigned>({Instruction::FAdd, Instruction::FSub, Instruction::FNeg}, instruction.getOpcode());
    };
    if (test && flow.loops().getLoopFor(test) == loop && loop->isLoopExiting(test) && all_of(*latch, is_sum))
      test->splice(test->getTerminator()->getIterator(), latch, latch->begin(), latch->getTerminator()->getIterator());
  }
}

void sink_steps(Function& function, const Library& library) {
  ControlFlow flow(function);
  for (const Loop* loop : flow.loops().getLoopsInPreorder()) {
    BasicBlock* latch = loop->getLoopLatch();
    if (!latch || !loop->getLoopPreheader()) continue;
    for (PHINode& phi : loop->getHeader()->phis()) {
      repeat_start(phi, *loop->getLoopPreheader());
      if (auto* next = dyn_cast<Instruction>(phi.getIncomingValueForBlock(latch))) sink_to_first_use(*next, library);
    }
    Instruction* end = latch->getTerminator();
    ICmpInst* test = latch_test(*loop);
    const auto sink = [&](Instruction& instruction) { instruction.moveBefore(*latch, end->getIterator()); };
    if (test && test->hasOneUse()) {
      sink(*test);
      end = test;
    }
    for (const bool is_tested : {false, true})
      for (PHINode& phi : loop->getHeader()->phis()) {
        auto* next = dyn_cast<Instruction>(phi.getIncomingValueForBlock(latch));
        if (next && (isa<GetElementPtrInst>(next) || next->getOpcode() == Instruction::Add) &&
            is_contained(next->operands(), &phi) && is_contained(next->users(), end) == is_tested &&
            all_of(next->users(), [&](const User* user) { return user == &phi || user == end; }))
          sink(*next);
      }
  }
}

void prove_ranges(Function& function) {
  // A hoisted count is copied to its uses, where the loop's guard lets ScalarEvolution prove that it does not wrap.
  for (BasicBlock* block : post_order(&function))
    for (Instruction& count : make_early_inc_range(reverse(*block))) {
      const bool is_unproved = isa<ZExtInst>(count)
                                   ? !count.hasNonNeg()
                                   : match(&count, m_Add(m_Value(), m_Constant())) && !count.hasNoSignedWrap();
      if (!is_unproved || is_variable(count) ||
          any_of(count.users(), [&](const User* user) { return is_contained(count.operands(), user); }))
        continue;
      for (Use& use : make_early_inc_range(count.uses())) {
        auto* place = cast<Instruction>(use.getUser());
        if (const auto* phi = dyn_cast<PHINode>(place)) place = phi->getIncomingBlock(use)->getTerminator();
        const bool is_only_edge = !isa<PHINode>(use.getUser()) || place->getNumSuccessors() == 1;
        if (place->getParent() != block && is_only_edge) use.set(IRBuilder<>(place).Insert(count.clone()));
      }
    }
  ControlFlow flow(function);
  ScalarEvolution& evolution = flow.evolution();
  for (Instruction& instruction : instructions(function)) {
    if (instruction.getNumOperands() == 0 || !instruction.getOperand(0)->getType()->isIntegerTy() ||
        instruction.getOperand(0)->getType()->isIntegerTy(1))
      continue;
    const auto is_never_negative = [&](Use& operand) { return is_natural(*operand, instruction, evolution); };
    if (isa<ZExtInst, UIToFPInst>(instruction)) {
      if (is_never_negative(instruction.getOperandUse(0))) instruction.setNonNeg();
    } else if (auto* narrow = dyn_cast<TruncInst>(&instruction)) {
      if (fits_when_truncated(*narrow, evolution)) narrow->setHasNoSignedWrap(true);
    } else if (auto* comparison = dyn_cast<ICmpInst>(&instruction); comparison && comparison->isUnsigned()) {
      if (all_of(comparison->operands(), is_never_negative)) comparison->setPredicate(comparison->getSignedPredicate());
    } else if (is_contained({Instruction::Add, Instruction::Sub, Instruction::Mul}, instruction.getOpcode()) &&
               !instruction.hasNoSignedWrap() &&
               evolution.willNotOverflow(cast<BinaryOperator>(instruction).getOpcode(), true,
                                         evolution.getSCEV(instruction.getOperand(0)),
                                         evolution.getSCEV(instruction.getOperand(1)), &instruction)) {
      instruction.setHasNoSignedWrap();
    }
  }
}

}  // namespace ebb::compiler
