#include "extensions/cuda/uniform_loads.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

#include "ir/operations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// The kernel's parameters and their shadows can always be read, unless `locate` says otherwise.
bool reads_parameter(const Instruction& instruction) {
  const Value* address = isa<LoadInst>(instruction) ? instruction.getOperand(0) : nullptr;
  if (address && operation_of(*address) == Operation::locate) address = cast<CallInst>(address)->getArgOperand(1);
  return address && isa<Argument>(getUnderlyingObject(address));
}

/// Lists the instructions that must move to make `value` available in the entry block, operands first. Returns false if
/// one of them cannot move.
bool list_moves(Value& value, SetVector<Instruction*>& moves) {
  auto* instruction = dyn_cast<Instruction>(&value);
  if (!instruction || instruction->getParent()->isEntryBlock() || moves.contains(instruction)) return true;
  const bool is_safe = operation_of(value) == Operation::locate || reads_parameter(*instruction) ||
                       (!instruction->mayReadFromMemory() && isSafeToSpeculativelyExecute(instruction));
  if (!is_safe || !all_of(instruction->operand_values(), [&](Value* operand) { return list_moves(*operand, moves); }))
    return false;
  moves.insert(instruction);
  return true;
}

}  // namespace

void hoist_uniform_loads(Function& linear) {
  for (Instruction* load : to_vector(make_pointer_range(instructions(linear)))) {
    if (!isa<LoadInst>(load) || contention_of(*load) != Contention::block || load->getParent()->isEntryBlock())
      continue;
    SetVector<Instruction*> moves;
    if (!list_moves(*load->getOperand(0), moves)) {
      set_contention(*load, Contention::warp);
      continue;
    }
    moves.insert(load);
    for (Instruction* moved : moves)
      moved->moveBefore(linear.getEntryBlock(), linear.getEntryBlock().getTerminator()->getIterator());
  }
}

}  // namespace ebb::compiler
