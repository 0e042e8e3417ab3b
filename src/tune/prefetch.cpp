#include "tune/prefetch.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr std::int64_t bytes_ahead = 8192;

/// A tag is {type, type, offset}, and a type starts with its name.
bool is_lasting_slot(const MDNode* tag) {
  const auto* type = tag ? dyn_cast<MDNode>(tag->getOperand(0)) : nullptr;
  const auto* name = type ? dyn_cast<MDString>(type->getOperand(0)) : nullptr;
  return name && name->getString().starts_with(lasting_slot);
}

}  // namespace

bool prefetch_tape(Function& function, const LoopInfo& loops) {
  bool changed = false;
  DenseSet<std::pair<const BasicBlock*, const MDNode*>> seen;
  for (Instruction& access : instructions(function)) {
    Value* address = getLoadStorePointerOperand(&access);
    const MDNode* tag = access.getMetadata(LLVMContext::MD_tbaa);
    if (!address || !is_lasting_slot(tag) || !loops.getLoopFor(access.getParent())) continue;
    // Scalar stores are slow enough for the processor to keep up, and the scalar loads of an unrolled loop share a
    // cache line, so one prefetch serves them all.
    if (!getLoadStoreType(&access)->isVectorTy() &&
        (isa<StoreInst>(access) || !seen.insert({access.getParent(), tag}).second))
      continue;
    IRBuilder<> builder(&access);
    const bool writes = isa<StoreInst>(access);
    Value* later = builder.CreatePtrAdd(address, builder.getInt64(writes ? bytes_ahead : -bytes_ahead));
    Value* into_every_cache = builder.getInt32(3);
    Value* as_data = builder.getInt32(1);
    builder.CreateIntrinsic(Intrinsic::prefetch, address->getType(),
                            {later, builder.getInt32(writes), into_every_cache, as_data});
    changed = true;
  }
  return changed;
}

}  // namespace ebb::compiler
