#include "parallel/sync.hpp"

#include "analysis/overwrites.hpp"
#include "core/operations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

bool may_order_threads(const Instruction& instruction) {
  if (const auto* load = dyn_cast<LoadInst>(&instruction))  // a static variable's guard orders nothing of the program's
    return isAcquireOrStronger(load->getOrdering()) && !load->getPointerOperand()->getName().starts_with("_ZGV");
  if (const auto* store = dyn_cast<StoreInst>(&instruction)) return isReleaseOrStronger(store->getOrdering());
  if (const auto* update = dyn_cast<AtomicRMWInst>(&instruction)) return isStrongerThanMonotonic(update->getOrdering());
  if (const auto* exchange = dyn_cast<AtomicCmpXchgInst>(&instruction))
    return isStrongerThanMonotonic(exchange->getSuccessOrdering());
  return isa<FenceInst>(instruction);
}

}  // namespace

void add_pullback(StringRef reverse, Value* note, Value& arena, const Flow& flow, IRBuilderBase& builder) {
  mark_linear(*emit(builder, Operation::pullback, StructType::get(builder.getContext()),
                    {flow.library().support(reverse), note, &arena}));
}

Sync sync_of(const Instruction& instruction, const Flow& flow) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  if (flow.request().is_on_device()) return call ? flow.library().describe(*call).sync : Sync::none;
  if (!flow.uses_openmp()) return Sync::none;
  if (const Sync known = call ? flow.library().describe(*call).sync : Sync::none; known != Sync::none) return known;
  const bool is_hidden = call ? writes_unseen(*call, flow) && !call->getIntrinsicID() : may_order_threads(instruction);
  return is_hidden && flow.in_regions().contains(instruction.getFunction()) ? Sync::hidden : Sync::none;
}

void linearize_sync(const Instruction& original, Instruction& clone, Value& arena, const Flow& flow,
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
    // What the instruction itself adds goes between the two.
    builder.SetInsertPoint(std::prev(builder.GetInsertPoint(), 2));
  }
}

}  // namespace ebb::compiler
