#include "extensions/openmp/barriers.hpp"

#include "analysis/sync.hpp"
#include "forward/linear_call.hpp"

using namespace llvm;

namespace ebb::compiler {

void linearize_team_sync(const Instruction& original, Instruction& clone, Value& arena, const Flow& flow,
                         IRBuilderBase& builder) {
  const Sync sync = sync_of(original, flow);
  const bool reverses = flow.request().mode != Mode::forward;
  if (sync == Sync::barrier) {
    Value* note = builder.CreateCall(flow.library().support("note_barrier"),
                                     {&arena, builder.CreateGlobalString(flow.place_of(original))});
    if (reverses) add_pullback("reverse_barrier", note, arena, flow, builder);
    return;
  }
  const auto take_ticket = [&](IRBuilderBase& at) {
    add_pullback("reverse_lock", at.CreateCall(flow.library().support("note_lock")), arena, flow, at);
  };
  if (IRBuilder<> before(&clone); reverses && is_contained({Sync::releases, Sync::hidden}, sync)) take_ticket(before);
  if (reverses && is_contained({Sync::acquires, Sync::hidden}, sync)) {
    take_ticket(builder);
    // The instruction's own derivative must be emitted between the two tickets.
    builder.SetInsertPoint(std::prev(builder.GetInsertPoint(), 2));
  }
}

}  // namespace ebb::compiler
