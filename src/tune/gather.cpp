#include "tune/gather.hpp"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <cassert>

#include "ir/operations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Each iteration that an amount waits costs a register.
constexpr std::int64_t widest_stencil = 16;

}  // namespace

SmallVector<Stencil> find_stencils(ArrayRef<LoopAccess> accesses, ScalarEvolution& evolution) {
  SmallVector<Stencil> stencils;
  DenseSet<const LoopAccess*> taken;
  for (const LoopAccess& first : accesses) {
    if (first.kind != LoopAccess::Kind::accumulate || !first.is_contiguous() || taken.contains(&first)) continue;
    Stencil stencil{{}, *first.stride};
    bool is_read = false;
    for (const LoopAccess& other : accesses) {
      const auto bytes = distance(first, other, evolution);
      if (!bytes || std::abs(*bytes) > widest_stencil * first.size) continue;
      is_read |= other.kind != LoopAccess::Kind::accumulate;
      if (other.size == first.size && *bytes % first.size == 0 && taken.insert(&other).second)
        stencil.points.emplace(*bytes / stencil.stride, other.instruction);
    }
    if (!is_read && stencil.points.size() > 1) stencils.push_back(std::move(stencil));
  }
  return stencils;
}

void gather(const Stencil& stencil) {
  assert(stencil.points.size() > 1 && "a stencil has several points");
  const auto& [rearmost, kept] = *stencil.points.begin();
  BasicBlock* body = kept->getParent();
  Type* type = kept->getOperand(1)->getType();
  Instruction* latch = body->getTerminator();
  BasicBlock* exit = SplitEdge(body, latch->getSuccessor(latch->getSuccessor(0) == body ? 1 : 0));
  IRBuilder<> builder(latch);
  Value* total = nullptr;
  for (std::int64_t ahead = stencil.points.rbegin()->first; ahead >= rearmost; --ahead) {
    for (Instruction* point : make_second_range(make_range(stencil.points.equal_range(ahead))))
      total = total ? adjoint_sum(total, point->getOperand(1), builder) : point->getOperand(1);
    if (ahead == rearmost) break;
    PHINode* waiting = PHINode::Create(type, 2, "waiting", body->begin());
    for (BasicBlock* from : predecessors(body))
      waiting->addIncoming(from == body ? total : ConstantFP::get(type, 0), from);
    IRBuilder<> after(exit->getTerminator());
    Value* entry = after.CreatePtrAdd(kept->getOperand(0), after.getInt64((ahead - rearmost) * stencil.stride));
    emit(after, Operation::accumulate, after.getVoidTy(), {entry, total})->copyMetadata(*kept);
    total = waiting;
  }
  kept->setOperand(1, total);
  kept->moveBefore(*latch->getParent(), latch->getIterator());
  for (Instruction* point : make_second_range(drop_begin(stencil.points))) point->eraseFromParent();
}

}  // namespace ebb::compiler
