#include "tune/prefetch.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr std::int64_t bytes_ahead = 8192;

/// A tag is {type, type, offset}, a type is {name, root, offset}, and a root is {name}.
bool is_on_tape(const Instruction& access) {
  const MDNode* tag = access.getMetadata(LLVMContext::MD_tbaa);
  const auto* type = tag ? dyn_cast<MDNode>(tag->getOperand(0)) : nullptr;
  const auto* root = type && type->getNumOperands() > 1 ? dyn_cast<MDNode>(type->getOperand(1)) : nullptr;
  return root && root->getNumOperands() == 1 && root->getOperand(0).equalsStr(tape_types);
}

}  // namespace

bool prefetch_tape(Function& function) {
  bool changed = false;
  for (Instruction& access : instructions(function)) {
    Value* address = getLoadStorePointerOperand(&access);
    if (!address || !getLoadStoreType(&access)->isVectorTy() || !is_on_tape(access)) continue;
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
