#include "emit/simplify.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "emit/cleanups.hpp"
#include "emit/counters.hpp"
#include "ir/control_flow.hpp"
#include "ir/operations.hpp"
#include "ir/passes.hpp"
#include "prepare/names.hpp"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ebb::compiler {
namespace {

bool is_machinery(const CallBase& call, const Library& library) {
  if (call.isInlineAsm()) return library.role(call) == Role::inert;
  if (const auto* intrinsic = dyn_cast<IntrinsicInst>(&call))
    return (intrinsic->isAssumeLikeIntrinsic() && intrinsic->getIntrinsicID() != Intrinsic::sideeffect) ||
           is_contained({Intrinsic::stacksave, Intrinsic::stackrestore, Intrinsic::prefetch},
                        intrinsic->getIntrinsicID());
  return call.getCalledFunction() && is_contained({"check_limit", "enter_loop", "require_passive_globals"},
                                                  library.support_name(*call.getCalledFunction()));
}

/// Computes {a op b, whether it overflows} from the exact result in a type of twice the width.
Value* checked_in_wider_type(const WithOverflowInst& checked, IRBuilderBase& builder) {
  Type* narrow = checked.getLHS()->getType();
  const auto widen = [&](Value* value) {
    return builder.CreateIntCast(value, narrow->getExtendedType(), checked.isSigned());
  };
  Value* exact = builder.CreateBinOp(checked.getBinaryOp(), widen(checked.getLHS()), widen(checked.getRHS()));
  Value* result = builder.CreateTrunc(exact, narrow);
  return builder.CreateInsertValue(builder.CreateInsertValue(PoisonValue::get(checked.getType()), result, 0),
                                   builder.CreateICmpNE(widen(result), exact), 1);
}

Value* simpler_product(Value* a, Value* b, IRBuilderBase& builder) {
  if (isa<Constant>(b)) std::swap(a, b);
  if (match(a, m_AnyZeroFP())) return Constant::getNullValue(a->getType());
  if (match(a, m_SpecificFP(-1))) return builder.CreateFNeg(b);
  return match(a, m_Finite()) ? builder.CreateFMul(a, b) : nullptr;
}

Value* simpler(Instruction& instruction, const Unit& unit, IRBuilderBase& builder) {
  const auto operand = [&](unsigned index) { return instruction.getOperand(index); };
  const Operation operation = operation_of(instruction);
  if (isa<FreezeInst>(instruction)) return operand(0);
  if (operation == Operation::scale) return simpler_product(operand(0), operand(1), builder);
  if (operation == Operation::locate && match(operand(0), m_One())) return operand(1);
  if (const auto* checked = dyn_cast<WithOverflowInst>(&instruction)) return checked_in_wider_type(*checked, builder);
  // An adjoint never overlaps an argument.
  if (const auto* comparison = dyn_cast<ICmpInst>(&instruction);
      comparison && comparison->isEquality() &&
      all_of(instruction.operands(),
             [&](const Use& use) { return unit.parameters.contains(dyn_cast<Argument>(use)); }) &&
      operand(0)->getType()->isPointerTy() && operand(0)->getName() == ("d_" + operand(1)->getName()).str())
    return builder.getInt1(comparison->getPredicate() == ICmpInst::ICMP_NE);
  // Rewrite long(n - 1) as long(n) - 1, so that long(n - 1) + 1 can become long(n).
  Value* narrow = nullptr;
  ConstantInt* amount = nullptr;
  const auto is_count = [](const User* user) { return match(user, m_Add(m_Value(), m_Constant())); };
  if (match(&instruction, m_SExtLike(m_NSWAdd(m_Value(narrow), m_ConstantInt(amount)))) &&
      any_of(instruction.users(), is_count))
    return builder.CreateNSWAdd(builder.CreateSExt(narrow, instruction.getType()),
                                builder.CreateSExt(amount, instruction.getType()));
  const APInt* first = nullptr;
  const APInt* second = nullptr;
  if (match(&instruction, m_NSWAdd(m_NSWAdd(m_Value(narrow), m_APInt(first)), m_APInt(second))) &&
      first->isNegative() != second->isNegative() && !is_variable(*operand(0)))
    return builder.CreateNSWAdd(narrow, builder.getInt(*first + *second));
  // In bytes, (p + n) - p is the offset of the `getelementptr`.
  Value* start = nullptr;
  if (Value* end = nullptr; match(&instruction, m_Sub(m_PtrToInt(m_Value(end)), m_PtrToInt(m_Value(start)))))
    if (auto* step = dyn_cast<GetElementPtrInst>(end);
        step && step->isInBounds() && step->getPointerOperand() == start && instruction.getType()->isIntegerTy(64))
      return emitGEPOffset(&builder, instruction.getDataLayout(), step);
  return nullptr;
}

bool rewrite(Function& function, const Unit& unit) {
  bool is_changed = false;
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    IRBuilder<> builder(&instruction);
    Value* replacement = simpler(instruction, unit, builder);
    if (!replacement) continue;
    if (isa<Instruction>(replacement) && !replacement->hasName()) replacement->takeName(&instruction);
    instruction.replaceAllUsesWith(replacement);
    instruction.eraseFromParent();
    is_changed = true;
  }
  return is_changed;
}

/// Hoists integer arithmetic, with its operands, so that it dominates `place`. Returns whether that succeeded.
bool lift(Value& value, Instruction& place, const DominatorTree& dominators, int depth = 4) {
  auto* instruction = dyn_cast<Instruction>(&value);
  if (!instruction || dominators.dominates(instruction, &place)) return true;
  if (depth == 0 || !isa<CastInst, BinaryOperator, GetElementPtrInst, ICmpInst>(instruction) ||
      instruction->getType()->isFloatingPointTy() || !isSafeToSpeculativelyExecute(instruction) ||
      !dominators.dominates(&place, instruction) ||
      !all_of(instruction->operands(), [&](Use& operand) { return lift(*operand, place, dominators, depth - 1); }))
    return false;
  instruction->moveBefore(*place.getParent(), place.getIterator());
  return true;
}

/// Values reach the reverse of a branch through phis that are undefined on the other side. This hoists a cheap value
/// above the branch, so that it needs no phi.
void lift_from_branches(Function& function) {
  const DominatorTree dominators(function);
  for (BasicBlock& block : function)
    for (PHINode& phi : make_early_inc_range(block.phis())) {
      if (phi.getNumIncomingValues() != 2 || none_of(phi.incoming_values(), IsaPred<UndefValue>)) continue;
      Value* defined = phi.getIncomingValue(isa<UndefValue>(phi.getIncomingValue(0)) ? 1 : 0);
      if (lift(*defined, *dominators.getNode(&block)->getIDom()->getBlock()->getTerminator(), dominators))
        phi.replaceAllUsesWith(defined);
    }
}

/// Removes each read of a slot that an equal read dominates. A slot is written once, so both give the same value.
void share_reads(Function& function) {
  const DominatorTree dominators(function);
  DenseMap<std::tuple<Value*, Value*, Value*>, SmallVector<Instruction*, 2>> earlier;
  for (const DomTreeNode* node : depth_first(dominators.getRootNode()))
    for (Instruction& read : make_early_inc_range(*node->getBlock())) {
      if (operation_of(read) != Operation::read_slot) continue;
      auto& same = earlier[{read.getOperand(slot_frame), read.getOperand(slot_field), read.getOperand(slot_index)}];
      auto* const* first = find_if(same, [&](const Instruction* other) { return dominators.dominates(other, &read); });
      if (first == same.end()) {
        same.push_back(&read);
      } else {
        read.replaceAllUsesWith(*first);
        read.eraseFromParent();
      }
    }
}

/// The reverse of `*p += a` takes the adjoint of *p and adds it back. This removes the two steps that cancel.
///
///   d = *dp; *dp = 0; ...; *dp += d     =>     d = *dp; ...
void keep_adjoints_of_sums(Function& function) {
  for (Instruction& sum : make_early_inc_range(instructions(function))) {
    auto* taken = operation_of(sum) == Operation::accumulate ? dyn_cast<LoadInst>(sum.getOperand(1)) : nullptr;
    if (!taken || taken->getPointerOperand() != sum.getOperand(0) || taken->getParent() != sum.getParent()) continue;
    Instruction* zeroing = taken->getNextNode();
    // Only primal accesses have the alias tags of C++'s types.
    const auto is_harmless = [](const Instruction& other) {
      return !other.mayReadOrWriteMemory() ||
             is_contained({Operation::accumulate, Operation::read_slot}, operation_of(other)) ||
             (isa<LoadInst>(other) && other.hasMetadata(LLVMContext::MD_tbaa));
    };
    if (!match(zeroing, m_Store(m_AnyZeroFP(), m_Specific(sum.getOperand(0)))) ||
        !std::all_of(std::next(zeroing->getIterator()), sum.getIterator(), is_harmless))
      continue;
    zeroing->eraseFromParent();
    sum.eraseFromParent();
  }
}

/// Merges straight-line blocks. Unlike simplifycfg, it neither copies nor merges branches, so the user's nesting stays.
void merge_blocks(Function& function) {
  for (BasicBlock& block : function) ConstantFoldTerminator(&block, true);
  removeUnreachableBlocks(function);
  for (BasicBlock& block : make_early_inc_range(drop_begin(function))) {
    if (MergeBlockIntoPredecessor(&block)) continue;
    if (block.getSingleSuccessor() && &*block.getFirstNonPHIIt() == block.getTerminator())
      TryToSimplifyUncondBranchFromEmptyBlock(&block);
  }
}

/// The text calls `operator delete` without a size, so this drops the size's computation. It also moves the release of
/// a block after that of its shadow.
void shorten_release(CallBase& call, const Library& library) {
  const StringRef support = call.getCalledFunction() ? library.support_name(*call.getCalledFunction()) : "";
  const unsigned size = support == "free_later" ? 3 : 1;
  const Value* release = support == "free_later" ? call.getArgOperand(1) : call.getCalledOperand();
  if (is_contained({"_ZdlPvm", "_ZdaPvm"}, release->getName()))
    call.setArgOperand(size, Constant::getNullValue(call.getArgOperand(size)->getType()));
  if (support != "free_heap_shadow") return;
  Instruction* earlier = call.getPrevNode();
  while (earlier && !isa<CallBase>(earlier)) earlier = earlier->getPrevNode();
  if (earlier && library.role(cast<CallBase>(*earlier)) == Role::deallocate) earlier->moveAfter(&call);
}

}  // namespace

void drop_machinery(Function& function, Unit& unit) {
  lower_cleanups(function, unit);
  for (Instruction& instruction : make_early_inc_range(instructions(function)))
    if (auto* call = dyn_cast<CallBase>(&instruction); call && !is_machinery(*call, unit.library)) {
      shorten_release(*call, unit.library);
    } else if (call) {
      if (!call->use_empty()) instruction.replaceAllUsesWith(PoisonValue::get(call->getType()));
      instruction.eraseFromParent();
    }
}

void simplify_for_reading(Function& function, const Unit& unit) {
  Passes before("sroa,scalarizer,instsimplify,early-cse,adce");
  Passes after("instsimplify,lower-switch,loop-simplify");
  const auto tidy = [&] {
    before.run(function);
    merge_blocks(function);
    after.run(function);
  };
  Passes("sroa").run(function);
  count_down(function);
  for (int round = 0; round < 3; ++round) {
    do {
      tidy();
    } while (rewrite(function, unit));
    share_reads(function);
    keep_adjoints_of_sums(function);
    prove_ranges(function);
    lift_from_branches(function);
    merge_counters(function);
    empty_latches(function);
  }
  tidy();
  for (BasicBlock& block : function)
    if (block.getSinglePredecessor()) FoldSingleEntryPHINodes(&block);
  sink_steps(function, unit.library);
}

}  // namespace ebb::compiler
