#include "extensions/kokkos/atomics.hpp"

#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr StringLiteral update_metadata = "ebb.update";

}  // namespace

void open_exchange_loop(CallBase& call) {
  Function* loop = call.getCalledFunction();
  if (!loop || !loop->getName().starts_with("_ZN5desul")) return;
  const Demangled symbol = demangled(loop->getName());
  if (!StringRef(symbol.name).ends_with("atomic_fetch_oper") && !StringRef(symbol.name).ends_with("atomic_oper_fetch"))
    return;
  // The operation is the first parameter. These four only choose between the old number and the new one.
  const StringRef operation = StringRef(symbol.parameters).split('<').first;
  const bool chooses = any_of(std::array{"load", "store", "max", "min"},
                              [&](StringRef word) { return operation.contains_insensitive(word); });
  for (Instruction& instruction : instructions(loop)) {
    auto* load = dyn_cast<LoadInst>(&instruction);
    if (!load || isa<AllocaInst>(load->getPointerOperand()) ||
        !(load->getType()->isIntegerTy(32) || load->getType()->isIntegerTy(64)))
      continue;
    load->setMetadata(LLVMContext::MD_tbaa, nullptr);
    load->setAtomic(AtomicOrdering::Monotonic);
    if (!chooses) load->setMetadata(update_metadata, MDNode::get(load->getContext(), {}));
  }
}

bool may_lose_update(const Instruction& instruction, const Flow& flow) {
  return instruction.hasMetadata(update_metadata) && flow.in_regions().contains(instruction.getFunction()) &&
         any_of(flow.contents(instruction), [](const Field& field) { return is_number(field.kind); });
}

}  // namespace ebb::compiler
