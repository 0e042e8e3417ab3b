#include "reverse/variables.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

#include <cassert>

#include "ir/compatibility.hpp"
#include "ir/functions.hpp"

using namespace llvm;

namespace ebb::compiler {

AdjointVariables::Variable& AdjointVariables::variable_of(Value& tangent) {
  Variable& variable = variables_[&tangent];
  if (!variable.memory) variable.memory = create_variable(propagate_, tangent.getType(), tangent.getName());
  return variable;
}

Value* AdjointVariables::load(Value& tangent, IRBuilderBase& builder) {
  return builder.CreateLoad(tangent.getType(), variable_of(tangent).memory, tangent.getName());
}

void AdjointVariables::store(Value& tangent, Value* adjoint, IRBuilderBase& builder) {
  assert(adjoint->getType() == tangent.getType() && "an adjoint has the type of its tangent");
  builder.CreateStore(adjoint, variable_of(tangent).memory);
}

Value* AdjointVariables::take(Value& tangent, IRBuilderBase& builder) {
  Value* adjoint = load(tangent, builder);
  variable_of(tangent).taken_at = cast<Instruction>(adjoint);
  store(tangent, ConstantFP::get(tangent.getType(), 0), builder);
  return adjoint;
}

void AdjointVariables::promote() {
  DominatorTree dominators(propagate_);
  const LoopInfo loops(dominators);
  dominators.updateDFSNumbers();
  for (const Variable& variable : make_second_range(variables_)) {
    BasicBlock* start = variable.taken_at ? variable.taken_at->getParent() : &propagate_.getEntryBlock();
    if (!dominators.isReachableFromEntry(start)) start = &propagate_.getEntryBlock();
    const Loop* level = loops.getLoopFor(start);
    if (level && variable.is_carried) level = level->getParentLoop();
    for (User* user : variable.memory->users())
      if (BasicBlock* block = cast<Instruction>(user)->getParent(); dominators.isReachableFromEntry(block))
        start = dominators.findNearestCommonDominator(start, block);
    // Any other loop around the start adds to the adjoint in each iteration, so the zero must move out of that loop.
    for (const Loop* loop = loops.getLoopFor(start); loop && !loop->contains(level); loop = loops.getLoopFor(start))
      start = dominators.getNode(loop->getHeader())->getIDom()->getBlock();
    IRBuilder<>(start, start->getFirstInsertionPt())
        .CreateStore(ConstantFP::get(variable.memory->getAllocatedType(), 0), variable.memory);
  }
  for (const Variable& variable : make_second_range(variables_)) {
    const auto accesses = map_to_vector(variable.memory->users(), CastTo<Instruction>);
    SSAUpdater updater;
    LoadAndStorePromoter(to_vector_of<const Instruction*>(accesses), updater, variable.memory->getName()).run(accesses);
    variable.memory->eraseFromParent();
  }
}

}  // namespace ebb::compiler
