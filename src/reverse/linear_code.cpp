#include "reverse/linear_code.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "ir/compatibility.hpp"
#include "ir/control_flow.hpp"
#include "ir/operations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

void erase_all(ArrayRef<Instruction*> doomed) {
  for (Instruction* instruction : doomed)
    if (!instruction->getType()->isVoidTy())
      instruction->replaceAllUsesWith(Constant::getNullValue(instruction->getType()));
  for (Instruction* instruction : doomed) instruction->eraseFromParent();
}

}  // namespace

LinearSet find_linear(const Function& function, ArrayRef<Argument*> tangent_parameters) {
  SmallVector<const Value*> pending(tangent_parameters);
  for (const Instruction& instruction : instructions(function))
    if (is_marked_linear(instruction)) pending.push_back(&instruction);
  LinearSet linear;
  while (!pending.empty())
    if (const Value* value = pending.pop_back_val(); linear.insert(value).second) append_range(pending, value->users());
  return linear;
}

bool feeds_linear(const Value& value, const LinearSet& linear) {
  SetVector<const Value*> made;
  made.insert(&value);
  for (std::size_t next = 0; next < made.size(); ++next)
    for (const User* user : made[next]->users()) {
      if (linear.contains(user)) return true;
      if (!isa<PHINode, FCmpInst>(user) && !cast<Instruction>(user)->mayReadOrWriteMemory()) made.insert(user);
    }
  return false;
}

void erase_useless(Function& function, LinearSet& linear) {
  const BlockSet returning = returning_blocks(function);
  SmallVector<const Instruction*> pending;
  for (const Instruction& instruction : instructions(function)) {
    const bool has_effect = isa<StoreInst, AtomicRMWInst, CallInst>(instruction) && is_marked_linear(instruction);
    if (has_effect && returning.contains(instruction.getParent())) pending.push_back(&instruction);
  }
  LinearSet useful;
  while (!pending.empty())
    if (const Instruction* instruction = pending.pop_back_val(); useful.insert(instruction).second)
      for (const Value* operand : instruction->operand_values())
        if (isa<Instruction>(operand) && linear.contains(operand)) pending.push_back(cast<Instruction>(operand));
  SmallVector<Instruction*> useless;
  for (Instruction& instruction : instructions(function))
    if (!useful.contains(&instruction) && linear.erase(&instruction)) useless.push_back(&instruction);
  erase_all(useless);
}

void erase_linear(Function& function, const LinearSet& linear) {
  erase_all(filter_to_vector(make_pointer_range(instructions(function)),
                             [&](Instruction* instruction) { return linear.contains(instruction); }));
}

void simplify_phis(Function& function) {
  SetVector<PHINode*> pending;
  for (BasicBlock& block : function) insert_all(pending, make_pointer_range(block.phis()));
  while (!pending.empty()) {
    PHINode* phi = pending.pop_back_val();
    Value* only = phi->hasConstantValue();
    if (!only) continue;
    for (User* user : phi->users())
      if (user != phi && isa<PHINode>(user)) pending.insert(cast<PHINode>(user));
    phi->replaceAllUsesWith(only);
    phi->eraseFromParent();
  }
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  for (Loop* loop : loops) formLCSSARecursively(*loop, dominators, &loops, nullptr);
}

}  // namespace ebb::compiler
