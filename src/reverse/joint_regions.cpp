#include "reverse/joint_regions.hpp"

#include <llvm/IR/InstIterator.h>

#include "core/functions.hpp"
#include "core/operations.hpp"
#include "parallel/forks.hpp"
#include "parallel/reductions.hpp"
#include "parallel/sharing.hpp"
#include "parallel/sync.hpp"
#include "reverse/sums.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Whether no thread's reverse sweep depends on another's. Barriers and reductions then order only passive memory.
bool has_independent_threads(const Function& region, Knowledge& knowledge) {
  const Flow& flow = knowledge.activity.flow();
  const CallBase& call = *flow.callers(region).front();
  if (flow.callers(region).size() > 1 || call.getFunction() != flow.request().thunk ||
      !knowledge.independence.only_adds_to_adjoints(call))
    return false;
  const Sharing sharing(knowledge.activity);
  bool holds = !sharing.takes_turns();
  flow.for_each_instruction([&](const Instruction& instruction) {
    if (&instruction == &call || !is_contained(knowledge.anchors.of(instruction), &call)) return;
    const Sync sync = sync_of(instruction, flow);
    const bool is_harmless =
        instruction.getFunction() == &region && (sync == Sync::barrier || is_reduction_lock(instruction));
    holds &= (sync == Sync::none || is_harmless) && !called_region(instruction);
    for (const Activity::Traffic& access : knowledge.activity.traffic(instruction))
      holds &=
          !access.writes || !access.has_numbers || sharing.contention(instruction, *access.address) == Contention::none;
  });
  return holds;
}

void merge(Halves& halves, const Library& library) {
  Function& primal = *halves.primal;
  Function& propagate = *halves.propagate;
  SmallVector<Type*> parameters(primal.getFunctionType()->params());
  append_range(parameters, propagate.getFunctionType()->params().drop_front(2));
  Type* result = StructType::get(primal.getReturnType(), propagate.getReturnType());
  Function* joint =
      create_like(primal, FunctionType::get(result, parameters, false), halves.linear->original->getName() + ".joint");
  inherit_region(primal, *joint, "joint");
  move_blocks(primal, *joint);
  for (auto [old, parameter] :
       zip_equal(concat<Argument>(primal.args(), drop_begin(propagate.args(), 2)), joint->args())) {
    parameter.takeName(&old);
    old.replaceAllUsesWith(&parameter);
  }
  propagate.deleteBody();
  for (Instruction& pullback : make_early_inc_range(instructions(joint)))
    if (operation_of(pullback) == Operation::pullback &&
        is_contained({library.support("reverse_barrier"), library.support("reverse_lock")}, pullback.getOperand(0)))
      pullback.eraseFromParent();
  halves.primal = halves.propagate = joint;
}

void join(Halves& halves, ControlFlow& flow, LinearSet& linear, const Library& library) {
  auto& call = cast<CallBase>(*halves.primal->user_back());
  auto& pullback = cast<CallBase>(*halves.propagate->user_back());
  SmallVector<Value*> arguments(call.args());
  for (Type* type : pullback.getType()->subtypes()) arguments.push_back(ConstantFP::get(type, 0));
  for (User* tangent : pullback.users()) {
    Value* seed = seed_before(cast<Instruction>(*tangent), call, flow, linear);
    if (!seed) return;
    arguments[call.arg_size() + cast<ExtractValueInst>(tangent)->getIndices().front()] = seed;
  }
  merge(halves, library);
  IRBuilder<> builder(call.getContext());
  Value* both = call_instead(call, *halves.primal, arguments, builder);
  call.replaceAllUsesWith(builder.CreateExtractValue(both, 0));
  for (const auto [index, tangent] : enumerate(drop_begin(pullback.args(), 3))) {
    Value* adjoint = builder.CreateExtractValue(both, {1, static_cast<unsigned>(index)});
    CallInst* sink = emit(builder, Operation::sink, builder.getVoidTy(), {tangent, adjoint});
    mark_linear(*sink);
    linear.insert(sink);
  }
  SmallVector<User*> gone(pullback.users());
  gone.append({&pullback, &call});
  for (User* user : gone) {
    user->replaceAllUsesWith(Constant::getNullValue(user->getType()));
    linear.erase(user);
    cast<Instruction>(user)->eraseFromParent();
  }
}

}  // namespace

void join_regions(ControlFlow& flow, LinearSet& linear, AllHalves& all, Knowledge& knowledge) {
  for (Halves& halves : make_second_range(all))
    if (halves.primal->hasFnAttribute(region_attribute) && halves.primal->hasOneUse() &&
        halves.propagate->hasOneUse() && has_independent_threads(*halves.linear->original, knowledge))
      join(halves, flow, linear, knowledge.activity.flow().library());
}

}  // namespace ebb::compiler
