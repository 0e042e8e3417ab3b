#include "extensions/openmp/reductions.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include <cassert>

#include "ir/compatibility.hpp"
#include "ir/functions.hpp"
#include "ir/program.hpp"
#include "ir/regions.hpp"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ebb::compiler {
namespace {

/// Returns whether a variable's address never escapes: it is only loaded from, stored to, and passed to regions that do
/// the same.
bool is_only_accessed(const Value& variable) {
  return all_of(variable.uses(), [](const Use& use) {
    const auto* user = cast<Instruction>(use.getUser());
    if (const Function* region = called_region(*user))
      return count(user->operands(), use.get()) == 1 && is_only_accessed(*region->getArg(use.getOperandNo()));
    return isa<LoadInst>(user) || (isa<StoreInst>(user) && use.getOperandNo() == 1) || user->isLifetimeStartOrEnd();
  });
}

/// Returns the type of the sum if a reduction's `*parameter += partial` is the parameter's only use, and otherwise
/// null.
Type* reduced_type(const Argument& parameter) {
  const auto store = find_if(parameter.users(), IsaPred<StoreInst>);
  if (!parameter.hasNUses(2) || store == parameter.user_end()) return nullptr;
  Value* sum = store->getOperand(0);
  Instruction* old = nullptr;
  if (!match(sum,
             m_OneUse(m_FAdd(m_OneUse(m_CombineAnd(m_Load(m_Specific(&parameter)), m_Instruction(old))), m_Value()))))
    return nullptr;
  const Instruction* lock = old;
  while (lock && !isa<CallBase>(lock)) lock = lock->getPrevNode();
  const bool fits = sum->getType()->isFloatTy() || sum->getType()->isDoubleTy();
  return fits && lock && is_reduction_lock(*lock) ? sum->getType() : nullptr;
}

void erase_empty_sections(Function& region) {
  SmallVector<Instruction*> idle;
  for (Instruction& lock : make_filter_range(instructions(region), is_reduction_lock))
    if (cast<CallBase>(lock).getCalledOperand()->getName() == "__kmpc_critical" &&
        is_reduction_lock(*lock.getNextNode()))
      idle.append({&lock, lock.getNextNode()});
  for (Instruction* lock : idle) lock->eraseFromParent();
}

Function* create_returning(const Function& region, ArrayRef<unsigned> reduced) {
  assert(!reduced.empty() && "a region without sums is left as it is");
  auto* type = StructType::get(
      region.getContext(), map_to_vector(reduced, [&](unsigned index) { return reduced_type(*region.getArg(index)); }));
  Function* made =
      create_like(region, FunctionType::get(type, region.getFunctionType()->params(), false), "ebb.region");
  ValueToValueMapTy clones;
  clone_body(region, *made, clones);
  made->addFnAttr(region.getFnAttribute(region_attribute));
  AllocaInst* sums = create_variable(*made, type, "sums");
  IRBuilder<> builder(sums->getNextNode());
  builder.CreateStore(Constant::getNullValue(type), sums);
  for (const auto [field, index] : enumerate(reduced)) {
    Value* sum = builder.CreateStructGEP(type, sums, field);
    made->getArg(index)->replaceAllUsesWith(sum);
  }
  for (BasicBlock& block : *made)
    if (Instruction* exit = dyn_cast<ReturnInst>(block.getTerminator())) {
      builder.SetInsertPoint(exit);
      builder.CreateRet(builder.CreateLoad(type, sums));
      exit->eraseFromParent();
    }
  return made;
}

bool return_sums(CallBase& call, function_ref<void(Function&)> simplify) {
  const Function& region = *call.getCalledFunction();
  const auto reduced = filter_to_vector(seq<unsigned>(call.arg_size()), [&](unsigned index) {
    const Value& variable = *call.getArgOperand(index);
    return isa<AllocaInst>(variable) && reduced_type(*region.getArg(index)) && is_only_accessed(variable);
  });
  if (reduced.empty() || !call.getType()->isVoidTy()) return false;
  Function* returning = create_returning(region, reduced);
  simplify(*returning);
  erase_empty_sections(*returning);
  IRBuilder<> builder(call.getContext());
  CallBase* shares = call_instead(call, *returning, to_vector_of<Value*>(call.args()), builder);
  for (const auto [field, index] : enumerate(reduced)) {
    Value* variable = call.getArgOperand(index);
    Value* share = builder.CreateExtractValue(shares, field);
    builder.CreateStore(builder.CreateFAdd(builder.CreateLoad(share->getType(), variable), share), variable);
    shares->setArgOperand(index, Constant::getNullValue(variable->getType()));
  }
  call.eraseFromParent();
  return true;
}

}  // namespace

bool return_sums(Function& caller, function_ref<void(Function&)> simplify) {
  bool has_changed = false;
  for (Instruction& call : make_early_inc_range(instructions(caller)))
    if (called_region(call)) has_changed |= return_sums(cast<CallBase>(call), simplify);
  return has_changed;
}

}  // namespace ebb::compiler
