#include "cuda/meetings.hpp"

#include <llvm/IR/IntrinsicsNVPTX.h>

#include "parallel/sync.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Returns how many barriers take the place of the one.
unsigned count_the_returned(CallBase& barrier, Value* meetings, const Library& library) {
  IRBuilder<> builder(&barrier);
  const bool votes = !barrier.getType()->isVoidTy();
  if (votes) {
    const StringRef name = barrier.getCalledFunction()->getName();
    const bool is_and = name.contains(".and.");
    Value* vote = is_and ? builder.CreateNot(barrier.getArgOperand(1)) : barrier.getArgOperand(1);
    Value* count =
        builder.CreateCall(library.support("count_votes"), {meetings, builder.CreateZExt(vote, builder.getInt32Ty())});
    Value* answer = is_and ? builder.CreateIsNull(count) : builder.CreateIsNotNull(count);
    barrier.replaceAllUsesWith(name.contains(".popc.") ? count : answer);
  }
  builder.CreateCall(library.support("barrier"), meetings);
  barrier.eraseFromParent();
  return votes ? 2 : 1;
}

}  // namespace

bool linearize_meeting(const Instruction& original, Instruction& clone, Value& arena, const Grid& grid,
                       IRBuilderBase& builder) {
  const Flow& flow = grid.flow();
  const Sync sync = sync_of(original, flow);
  if (sync == Sync::none || flow.request().mode == Mode::forward) return false;
  auto& call = cast<CallBase>(clone);
  Value* meetings = grid.stragglers_meetings() == 0 ? nullptr : builder.getInt32(grid.stragglers_meetings());
  if (sync == Sync::barrier) {
    const unsigned count = meetings ? count_the_returned(call, meetings, flow.library()) : 1;
    add_pullback(meetings ? "reverse_barriers" : "reverse_aligned", builder.getInt32(count), arena, flow, builder);
    return meetings != nullptr;
  }
  Use& mask = call.getArgOperandUse(flow.library().role(call) == Role::shuffle ? 2 : 0);
  if (meetings) mask.set(IRBuilder<>(&call).CreateCall(flow.library().support("running_lanes"), {meetings, mask}));
  if (call.getIntrinsicID() == Intrinsic::nvvm_bar_warp_sync)
    add_pullback("reverse_warp_barrier", mask, arena, flow, builder);
  return false;
}

void wait_for_others(Value& arena, const Grid& grid, IRBuilderBase& builder) {
  if (grid.stragglers_meetings() == 0) return;
  Value* barriers =
      builder.CreateCall(grid.flow().library().support("outlast"), builder.getInt32(grid.stragglers_meetings()));
  add_pullback("reverse_barriers", barriers, arena, grid.flow(), builder);
}

}  // namespace ebb::compiler
