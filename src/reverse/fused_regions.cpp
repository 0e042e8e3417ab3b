#include "reverse/fused_regions.hpp"

#include <llvm/IR/InstIterator.h>

#include <cassert>

#include "analysis/sync.hpp"
#include "ir/functions.hpp"
#include "ir/operations.hpp"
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
  const auto is_private = [&](const Target& target) {
    const Object& object = flow.memory()[target.object];
    return object.is_internal() && !object.is_shared() && !flow.is_given_to_threads(target.object);
  };
  bool holds = !knowledge.threads.reverse_serially();
  flow.for_each_instruction([&](const Instruction& instruction) {
    if (&instruction == &call || !is_contained(knowledge.root_sites.of(instruction), &call)) return;
    const Sync sync = sync_of(instruction, flow);
    const bool is_harmless =
        instruction.getFunction() == &region && (sync == Sync::barrier || is_reduction_lock(instruction));
    holds &= (sync == Sync::none || is_harmless) && !called_region(instruction);
    for (const Activity::Traffic& access : knowledge.activity.traffic(instruction))
      holds &= !access.writes || !access.has_numbers ||
               (!flow.targets(*access.address).empty() && all_of(flow.targets(*access.address), is_private) &&
                knowledge.threads.contention(instruction, *access.address) == Contention::none);
  });
  return holds;
}

/// Replaces a region's halves with one function that has the primal's body and also takes the seeds.
void merge(Halves& halves, const Library& library) {
  Function& primal = *halves.primal;
  Function& propagate = *halves.propagate;
  SmallVector<Type*> parameters(primal.getFunctionType()->params());
  append_range(parameters, propagate.getFunctionType()->params().drop_front(2));
  Type* result = StructType::get(primal.getReturnType(), propagate.getReturnType());
  Function* fused =
      create_like(primal, FunctionType::get(result, parameters, false), halves.linear->original->getName() + ".fused");
  inherit_region(primal, *fused, "fused");
  move_blocks(primal, *fused);
  for (auto [old, parameter] :
       zip_equal(concat<Argument>(primal.args(), drop_begin(propagate.args(), 2)), fused->args())) {
    parameter.takeName(&old);
    old.replaceAllUsesWith(&parameter);
  }
  propagate.deleteBody();
  for (Instruction& pullback : make_early_inc_range(instructions(fused)))
    if (operation_of(pullback) == Operation::pullback &&
        is_contained({library.support("reverse_barrier"), library.support("reverse_lock")}, pullback.getOperand(0)))
      pullback.eraseFromParent();
  halves.primal = halves.propagate = fused;
}

/// Fuses a region and rewrites its call, unless one of the seeds is not known before that call.
void join(Halves& halves, ControlFlow& flow, LinearSet& linear, const Library& library) {
  assert(halves.primal->hasOneUse() && halves.propagate->hasOneUse() && "only one call is rewritten");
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

void fuse_regions(ControlFlow& flow, LinearSet& linear, AllHalves& all, Knowledge& knowledge) {
  for (Halves& halves : make_second_range(all))
    if (halves.primal->hasFnAttribute(region_attribute) && halves.primal->hasOneUse() &&
        halves.propagate->hasOneUse() && has_independent_threads(*halves.linear->original, knowledge))
      join(halves, flow, linear, knowledge.activity.flow().library());
}

}  // namespace ebb::compiler
