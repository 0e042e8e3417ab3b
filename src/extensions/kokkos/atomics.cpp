#include "extensions/kokkos/atomics.hpp"

#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr StringLiteral update_metadata = "ebb.update";

/// Returns whether the operation only chooses between the old number and the new one. Versions of desul name the
/// maximum MaxOper, max_operator, max_fetch_operator or _max_fetch_operator.
bool only_chooses(StringRef operation) {
  if (!operation.consume_front("desul::Impl::")) return false;
  if (operation.consume_back("Oper")) return is_contained({"Load", "Store", "Max", "Min"}, operation);
  if (!operation.consume_back("_operator")) return false;
  operation.consume_front("_");
  operation.consume_back("_fetch");
  return is_contained({"load", "store", "max", "min"}, operation);
}

}  // namespace

void open_exchange_loop(CallBase& call) {
  Function* loop = call.getCalledFunction();
  if (!loop || !loop->getName().starts_with("_ZN5desul")) return;
  const Demangled symbol = demangled(loop->getName());
  if (!StringRef(symbol.name).ends_with("atomic_fetch_oper") && !StringRef(symbol.name).ends_with("atomic_oper_fetch"))
    return;
  // The operation is the first parameter.
  const bool chooses = only_chooses(StringRef(symbol.parameters).drop_front().split('<').first);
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
