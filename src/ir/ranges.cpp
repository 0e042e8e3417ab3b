#include "ir/ranges.hpp"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include <cassert>

#include "ir/compatibility.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Each loop doubles the number of corners.
constexpr std::size_t most_corners = 16;

/// Returns the box for all of a loop's iterations, placed before the loop. An access that only some iterations make
/// could lie outside its object in the others, so it is not hoisted.
std::optional<Box> before(const Loop& loop, Box box, ControlFlow& flow) {
  ScalarEvolution& evolution = flow.evolution();
  const SCEV* last = loop.isLoopSimplifyForm() && flow.exits_only_at_latch(loop) ? flow.last_iteration(loop) : nullptr;
  if (!last) return std::nullopt;
  for (BasicBlock* block = box.place->getParent(); !flow.dominators().dominates(block, loop.getLoopLatch());) {
    BasicBlock* from = block->getSinglePredecessor();
    const auto* branch = from ? dyn_cast<BranchInst>(from->getTerminator()) : nullptr;
    if (!branch || flow.loops().getLoopFor(from) != &loop) return std::nullopt;
    if (branch->isConditional()) box.conditions.emplace_back(branch->getCondition(), branch->getSuccessor(0) == block);
    block = from;
  }
  box.place = loop.getLoopPreheader()->getTerminator();
  Type* word = box.count->getType();
  const SCEV* trips = evolution.getAddExpr(evolution.getTruncateOrZeroExtend(last, word), evolution.getOne(word));
  box.count = evolution.isLoopInvariant(box.count, &loop) ? evolution.getMulExpr(box.count, trips) : trips;
  for (const SCEV* corner : box.corners.takeVector()) {
    const auto* moving = dyn_cast<SCEVAddRecExpr>(corner);
    if (evolution.isLoopInvariant(corner, &loop)) {
      box.corners.insert(corner);
    } else if (moving && moving->getLoop() == &loop && moving->isAffine()) {
      box.corners.insert(moving->getStart());
      box.corners.insert(moving->evaluateAtIteration(last, evolution));
    } else {
      return std::nullopt;
    }
  }
  const SCEVExpander expander(evolution, "ebb");
  const bool is_known =
      all_of(box.conditions, [&](const auto& condition) { return loop.isLoopInvariant(condition.first); }) &&
      all_of(box.corners, [&](const SCEV* corner) { return expander.isSafeToExpandAt(corner, box.place); });
  return is_known && box.corners.size() <= most_corners ? std::optional(std::move(box)) : std::nullopt;
}

}  // namespace

Box widest_box(Instruction& access, Value& address, const Loop* limit, ControlFlow& flow) {
  Box box{&access, {}, {}, flow.evolution().getOne(Type::getInt64Ty(access.getContext()))};
  box.corners.insert(flow.evolution().getSCEV(&address));
  for (const Loop* loop = flow.loops().getLoopFor(access.getParent()); loop && loop != limit;
       loop = loop->getParentLoop()) {
    auto wider = before(*loop, box, flow);
    if (!wider) break;
    box = std::move(*wider);
  }
  return box;
}

Range range_of(const Box& box, std::uint64_t size, ControlFlow& flow, IRBuilderBase& builder) {
  builder.SetInsertPoint(box.place);
  SCEVExpander expander(flow.evolution(), "ebb");
  Value* lowest = nullptr;
  Value* highest = nullptr;
  for (const SCEV* corner : box.corners) {
    Value* at = expander.expandCodeFor(corner, corner->getType(), box.place);
    lowest = lowest ? builder.CreateSelect(builder.CreateICmpULT(at, lowest), at, lowest) : at;
    highest = highest ? builder.CreateSelect(builder.CreateICmpUGT(at, highest), at, highest) : at;
  }
  Value* bytes = builder.CreateAdd(builder.CreatePtrDiff(builder.getInt8Ty(), highest, lowest), builder.getInt64(size));
  for (const auto& [condition, holds] : box.conditions)
    bytes = holds ? builder.CreateSelect(condition, bytes, builder.getInt64(0))
                  : builder.CreateSelect(condition, builder.getInt64(0), bytes);
  return {builder.CreateFreeze(lowest), bytes};
}

Range hoisted_range(Instruction& access, const Loop* limit, ControlFlow& flow, IRBuilderBase& builder) {
  assert((isa<LoadInst, StoreInst>(access)) && "only a load or a store has one address and one size");
  Value* address = getLoadStorePointerOperand(&access);
  const std::uint64_t size = access.getDataLayout().getTypeStoreSize(getLoadStoreType(&access));
  const Box box = widest_box(access, *address, limit, flow);
  if (box.place != &access) return range_of(box, size, flow, builder);
  builder.SetInsertPoint(&access);
  return {address, builder.getInt64(size)};
}

}  // namespace ebb::compiler
