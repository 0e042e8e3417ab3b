#include "ir/fresh_memory.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace ebb::compiler {

bool FreshMemory::is_older(const Value& old, const Value& fresh) const {
  const auto is_later_allocation = [&](const Value* value) {
    return isNoAliasCall(value) && value != &old && dominators_.dominates(&old, cast<Instruction>(value));
  };
  const auto* merge = dyn_cast<PHINode>(&fresh);
  if (!merge) return is_later_allocation(&fresh);
  // A container that may be empty holds null or an allocation, made since `old` was last computed.
  return dominators_.dominates(&old, merge) && all_of(merge->incoming_values(), [&](const Use& incoming) {
           const bool is_back_edge = dominators_.dominates(merge->getParent(), merge->getIncomingBlock(incoming));
           return !is_back_edge && (isa<ConstantPointerNull>(incoming) || is_later_allocation(incoming));
         });
}

AliasResult FreshMemory::alias(const MemoryLocation& a, const MemoryLocation& b, AAQueryInfo& query,
                               const Instruction*) {
  const Value& first = *getUnderlyingObject(a.Ptr);
  const Value& second = *getUnderlyingObject(b.Ptr);
  const bool are_apart = !query.MayBeCrossIteration && (is_older(first, second) || is_older(second, first));
  return are_apart ? AliasResult::NoAlias : AliasResult::MayAlias;
}

}  // namespace ebb::compiler
