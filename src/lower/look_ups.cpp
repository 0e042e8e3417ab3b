#include "lower/look_ups.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Whether a call only makes room on the tape, or tells the checkpoints of a write.
bool is_bookkeeping(const Instruction& instruction, const Library& library) {
  static constexpr std::array names{"allocate_arrays", "next_record", "previous_record",
                                    "watch",           "watch_value", "watch_unless_latest"};
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call && any_of(names, [&](const char* name) { return call->getCalledFunction() == library.support(name); });
}

}  // namespace

Kind kind_at(const CallInst& locate) {
  return static_cast<Kind>(cast<ConstantInt>(locate.getArgOperand(locate_plane))->getZExtValue());
}

bool is_never_present(const CallInst& locate) {
  return PatternMatch::match(locate.getArgOperand(locate_present), PatternMatch::m_Zero());
}

Use* windowed_address(Instruction& access) {
  if (!isa<LoadInst, StoreInst>(access) &&
      !is_contained({Operation::accumulate, Operation::add_shared, Operation::flush}, operation_of(access)))
    return nullptr;
  Use& address = access.getOperandUse(isa<StoreInst>(access) ? 1 : 0);
  const bool is_windowed =
      operation_of(*address) == Operation::locate && fallback_of(cast<CallInst>(*address)) == Fallback::window &&
      !PatternMatch::match(cast<CallInst>(*address).getArgOperand(locate_present), PatternMatch::m_One());
  return is_windowed ? &address : nullptr;
}

bool may_move_shadows(const Instruction& instruction, const Library& library) {
  return isa<CallBase>(instruction) && operation_of(instruction) == Operation::none &&
         !isa<IntrinsicInst>(instruction) && !cast<CallBase>(instruction).doesNotAccessMemory() &&
         any_of(cast<CallBase>(instruction).args(), [](const Use& any) { return any->getType()->isPointerTy(); }) &&
         !is_bookkeeping(instruction, library);
}

SmallVector<Use*> windowed_addresses(const Loop& loop, const Library& library) {
  if (!loop.isLoopSimplifyForm() || loop.getExitingBlock() != loop.getLoopLatch()) return {};
  SmallVector<Use*> addresses;
  for (BasicBlock* block : loop.blocks())
    for (Instruction& instruction : *block) {
      if (may_move_shadows(instruction, library) ||
          (!isGuaranteedToTransferExecutionToSuccessor(&instruction) && !is_bookkeeping(instruction, library)))
        return {};
      if (Use* address = windowed_address(instruction)) addresses.push_back(address);
    }
  return addresses;
}

}  // namespace ebb::compiler
