#include "tune/loop_accesses.hpp"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/Constants.h>

#include <cassert>

#include "ir/operations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr std::size_t most_accesses = 256;

std::optional<std::int64_t> stride_in(const Loop& loop, const SCEV* address, ScalarEvolution& evolution) {
  if (evolution.isLoopInvariant(address, &loop)) return 0;
  const auto* recurrence = dyn_cast<SCEVAddRecExpr>(address);
  const auto* step = recurrence && recurrence->isAffine() ? dyn_cast<SCEVConstant>(recurrence->getOperand(1)) : nullptr;
  return step ? std::optional(step->getAPInt().getSExtValue()) : std::nullopt;
}

void set_hints(Instruction& latch, ArrayRef<MDNode*> hints) {
  latch.setMetadata(LLVMContext::MD_loop, makePostTransformationMetadata(latch.getContext(), nullptr, {}, hints));
}

}  // namespace

bool LoopAccess::may_conflict(const LoopAccess& other) const {
  const MDNode* scope = instruction->getMetadata(LLVMContext::MD_alias_scope);
  const MDNode* other_scope = other.instruction->getMetadata(LLVMContext::MD_alias_scope);
  return (kind != other.kind || kind == Kind::write) && (!scope || !other_scope || scope == other_scope);
}

std::optional<SmallVector<LoopAccess>> find_accesses(const Loop& loop, ScalarEvolution& evolution) {
  SmallVector<LoopAccess> accesses;
  for (BasicBlock* block : loop.blocks())
    for (Instruction& instruction : *block) {
      const bool accumulates = operation_of(instruction) == Operation::accumulate;
      if (!accumulates && !instruction.mayReadFromMemory() && !instruction.mayHaveSideEffects()) continue;
      Value* pointer = accumulates ? instruction.getOperand(0) : getLoadStorePointerOperand(&instruction);
      if (!pointer || instruction.isVolatile() || instruction.isAtomic() || accesses.size() == most_accesses)
        return std::nullopt;
      const SCEV* address =
          evolution.getSCEV(is_invariant_test(*pointer, loop) ? cast<CallInst>(pointer)->getArgOperand(1) : pointer);
      Type* type = accumulates ? instruction.getOperand(1)->getType() : getLoadStoreType(&instruction);
      const auto plain = isa<LoadInst>(instruction) ? LoopAccess::Kind::read : LoopAccess::Kind::write;
      accesses.push_back({&instruction, accumulates ? LoopAccess::Kind::accumulate : plain, address,
                          static_cast<std::int64_t>(block->getDataLayout().getTypeAllocSize(type)),
                          stride_in(loop, address, evolution)});
    }
  return accesses;
}

std::optional<std::int64_t> distance(const LoopAccess& from, const LoopAccess& to, ScalarEvolution& evolution) {
  const auto* bytes = dyn_cast<SCEVConstant>(evolution.getMinusSCEV(to.address, from.address));
  return bytes ? std::optional(bytes->getAPInt().getSExtValue()) : std::nullopt;
}

bool is_invariant_test(const Value& value, const Loop& loop) {
  return operation_of(value) == Operation::locate && loop.contains(cast<CallInst>(&value)) &&
         loop.isLoopInvariant(cast<CallInst>(value).getArgOperand(0)) &&
         cast<CallInst>(value).getArgOperand(0) != ConstantInt::getFalse(value.getContext());
}

void declare_parallel(ArrayRef<Instruction*> accesses) {
  assert(!accesses.empty() && "the first access identifies the loop");
  LLVMContext& context = accesses.front()->getContext();
  MDNode* group = MDNode::getDistinct(context, {});
  for (Instruction* access : accesses) access->setMetadata(LLVMContext::MD_access_group, group);
  set_hints(*accesses.front()->getParent()->getTerminator(),
            MDNode::get(context, {MDString::get(context, "llvm.loop.parallel_accesses"), group}));
}

void keep_scalar(Instruction& latch) {
  LLVMContext& context = latch.getContext();
  Metadata* yes = ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), 1));
  set_hints(latch, {MDNode::get(context, MDString::get(context, "llvm.loop.unroll.disable")),
                    MDNode::get(context, {MDString::get(context, "llvm.loop.isvectorized"), yes})});
}

}  // namespace ebb::compiler
