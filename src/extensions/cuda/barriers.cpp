#include "extensions/cuda/barriers.hpp"

#include <llvm/IR/IntrinsicsNVPTX.h>

#include "analysis/sync.hpp"
#include "forward/linear_call.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Replaces a barrier with a form that exited threads attend too. Returns how many barriers the new form executes.
unsigned include_exited_threads(CallBase& barrier, Value* sync_kinds, const Library& library) {
  IRBuilder<> builder(&barrier);
  const bool votes = !barrier.getType()->isVoidTy();
  if (votes) {
    const StringRef name = barrier.getCalledFunction()->getName();
    const bool is_and = name.contains(".and.");
    Value* vote = is_and ? builder.CreateNot(barrier.getArgOperand(1)) : barrier.getArgOperand(1);
    Value* count = builder.CreateCall(library.support("count_votes"),
                                      {sync_kinds, builder.CreateZExt(vote, builder.getInt32Ty())});
    Value* answer = is_and ? builder.CreateIsNull(count) : builder.CreateIsNotNull(count);
    barrier.replaceAllUsesWith(name.contains(".popc.") ? count : answer);
  }
  builder.CreateCall(library.support("barrier"), sync_kinds);
  barrier.eraseFromParent();
  return votes ? 2 : 1;
}

}  // namespace

bool linearize_barrier(const Instruction& original, Instruction& clone, Value& arena, const Grid& grid,
                       IRBuilderBase& builder) {
  const Flow& flow = grid.flow();
  const Sync sync = sync_of(original, flow);
  if (sync == Sync::none || flow.request().mode == Mode::forward) return false;
  auto& call = cast<CallBase>(clone);
  Value* sync_kinds = grid.syncs_after_exits() == 0 ? nullptr : builder.getInt32(grid.syncs_after_exits());
  if (sync == Sync::barrier) {
    const unsigned count = sync_kinds ? include_exited_threads(call, sync_kinds, flow.library()) : 1;
    add_pullback(sync_kinds ? "reverse_barriers" : "reverse_aligned", builder.getInt32(count), arena, flow, builder);
    return sync_kinds != nullptr;
  }
  Use& mask = call.getArgOperandUse(flow.library().role(call) == Role::shuffle ? 2 : 0);
  if (sync_kinds) mask.set(IRBuilder<>(&call).CreateCall(flow.library().support("running_lanes"), {sync_kinds, mask}));
  if (call.getIntrinsicID() == Intrinsic::nvvm_bar_warp_sync)
    add_pullback("reverse_warp_barrier", mask, arena, flow, builder);
  return false;
}

void wait_for_others(Value& arena, const Grid& grid, IRBuilderBase& builder) {
  if (grid.syncs_after_exits() == 0) return;
  Value* barriers =
      builder.CreateCall(grid.flow().library().support("outlast"), builder.getInt32(grid.syncs_after_exits()));
  add_pullback("reverse_barriers", barriers, arena, grid.flow(), builder);
}

}  // namespace ebb::compiler
