#include "reverse/loop_choice.hpp"

#include "ir/operations.hpp"
#include "ir/remarks.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Whether each iteration writes entries of its own. Such a loop is better left with a tape of arrays, which
/// vectorises.
bool is_elementwise(const Loop& loop, ScalarEvolution& evolution) {
  return all_of(loop.blocks(), [&](BasicBlock* block) {
    return all_of(*block, [&](Instruction& instruction) {
      if (!is_marked_linear(instruction) || isa<LoadInst>(instruction)) return true;
      Value* address = getLoadStorePointerOperand(&instruction);
      if (address && operation_of(*address) == Operation::locate) address = cast<CallInst>(address)->getArgOperand(1);
      return address && evolution.hasComputableLoopEvolution(evolution.getSCEV(address), &loop);
    });
  });
}

}  // namespace

LoopChoice::LoopChoice(Scope& scope, const Route& route, const LinearFunction& linear, Knowledge& knowledge)
    : scope_(scope),
      library_(knowledge.activity.flow().library()),
      remarks_(knowledge.activity.flow().request().remarks.get()) {
  const Flow& flow = knowledge.activity.flow();
  const auto is_worth_copying = [&](Loop& loop, const Loop& original) {
    const auto* last = dyn_cast_or_null<ConstantInt>(scope.loops[&loop].last);
    if ((last && last->getValue().ult(fewest_steps)) ||
        (route.is_unordered(loop) && is_elementwise(loop, scope.flow.evolution())))
      return false;
    // Within a term of a sum, the bookkeeping would be repeated for every term. That pays only for a loop that steps
    // some state forward.
    const auto is_floating = [](const PHINode& phi) { return phi.getType()->isFloatingPointTy(); };
    return !scope.loop || any_of(original.getHeader()->phis(), is_floating) ||
           knowledge.independence.carries_memory(original);
  };
  for (auto& [loop, reversed] : scope.loops) {
    if (loop->getParentLoop() != scope.loop || flow.request().is_on_device() || flow.request().is_nested ||
        scope.is_text)
      continue;
    const Instruction& latch = *loop->getLoopLatch()->getTerminator();
    Candidate candidate{loop, "the loop at " + flow.place_of(latch)};
    const Instruction& original = *cast<BasicBlock>(linear.origins.lookup(loop->getHeader()))->getTerminator();
    const auto is_in_loop = [&](const Instruction* root_site) {
      return knowledge.root.loops().getLoopFor(root_site->getParent());
    };
    if (linear.original != &knowledge.root.function() && any_of(knowledge.root_sites.of(original), is_in_loop))
      continue;

    std::string& reason = candidate.obstacle;
    if (flow.request().mode != Mode::gradient) {
      reason = "it is not under ebb::gradient";
    } else if (flow.request().width > 1) {
      reason = "its adjoints have several lanes";
    } else if (flow.in_regions().contains(linear.original)) {
      reason = "it is inside a parallel region";
    } else if (!scope.is_fused()) {
      reason = "its function is recursive, or too large to inline";
    } else if (is_worth_copying(*loop, *knowledge.original_of(loop, linear))) {
      candidate.replay = analyse_replay(*knowledge.original_of(loop, linear), knowledge.activity, knowledge.root,
                                        knowledge.root_sites, knowledge.overwrites);
      for (const StoreInst* store : knowledge.undone)
        if (candidate.replay.effects.contains(store)) candidate.replay.effects[store] = Effect::undone;
      reversed.is_time_loop = !candidate.replay.obstacle;
      if (candidate.replay.obstacle)
        reason = describe_obstacle(*candidate.replay.obstacle, candidate.replay.reason, flow);
    }
    if (!reason.empty()) candidate.description += ", which cannot be checkpointed because " + reason + ",";
    candidates_.push_back(std::move(candidate));
  }
}

void LoopChoice::finish(Tape& tape, std::vector<TimeLoop>& time_loops) {
  for (Candidate& candidate : candidates_) {
    CallInst* allocation = tape.allocation(*candidate.loop);
    if (!allocation) continue;
    const ReversedLoop& reversed = scope_.loops[candidate.loop];
    IRBuilder<> builder(reversed.has_records() ? candidate.loop->getLoopPreheader()->getTerminator() : allocation);
    Constant* description = builder.CreateGlobalString(candidate.description, "ebb.description");
    builder.CreateCall(library_.support("enter_loop"), {scope_.primal_arena, description});
    if (remarks_ && reversed.is_time_loop)
      remarks_->add(*candidate.loop, "the loop is checkpointed if its tape would pass the memory limit");
    if (remarks_ && !candidate.obstacle.empty())
      remarks_->add(*candidate.loop, "the loop cannot be checkpointed, since " + candidate.obstacle);
    if (reversed.is_time_loop)
      time_loops.push_back({allocation, reversed.counter, reversed.last, description, std::move(candidate.replay)});
  }
}

}  // namespace ebb::compiler
