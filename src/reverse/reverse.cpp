#include "reverse/reverse.hpp"

#include <llvm/IR/InstIterator.h>

#include <cassert>
#include <list>

#include "analysis/late_reads.hpp"
#include "ir/compatibility.hpp"
#include "ir/operations.hpp"
#include "reverse/comparisons.hpp"
#include "reverse/detours.hpp"
#include "reverse/dropped_tape.hpp"
#include "reverse/explain.hpp"
#include "reverse/extremes.hpp"
#include "reverse/fused_regions.hpp"
#include "reverse/idle_iterations.hpp"
#include "reverse/loop_choice.hpp"
#include "reverse/reloads.hpp"
#include "reverse/sums.hpp"
#include "reverse/sweep.hpp"
#include "reverse/tiles.hpp"
#include "reverse/time_nests.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

class Reversal {
 public:
  Reversal(const Halves& halves, Knowledge& knowledge)
      : halves_(halves),
        knowledge_(knowledge),
        library_(knowledge.activity.flow().library()),
        arena_(halves.primal->getArg(halves.linear->original->arg_size())) {}

  void run(AllHalves& all, std::vector<TimeLoop>& time_loops) {
    Function& primal = *halves_.primal;
    simplify_phis(primal);
    name_survivors(primal, *halves_.linear, knowledge_);
    linear_ = find_linear(primal, halves_.tangent_parameters);
    erase_useless(primal, linear_);
    ControlFlow& flow = flow_.emplace(primal);
    if (flow.blocks().empty()) return finish_without_return();
    auto& exit = cast<ReturnInst>(*flow.blocks().back()->getTerminator());
    const Request& request = knowledge_.activity.flow().request();
    const bool has_scalar_seeds = !library_.is_for_device() && request.width == 1;
    if (has_scalar_seeds && !request.is_nested && !request.is_text) sink_extremes(flow, linear_, *arena_);
    erase_useless(primal, linear_);
    if (is_thunk()) refill_tiles(flow, linear_, *halves_.linear, *arena_, knowledge_);
    SmallVector<Loop*> separated;
    if (is_fused()) {
      const auto is_independent = [&](const Loop& loop) {
        return knowledge_.independence.has_independent_terms(*original_of(&loop));
      };
      if (has_scalar_seeds) separated = separate_terms(flow, linear_, is_independent, request.remarks.get());
      if (is_thunk()) fuse_regions(flow, linear_, all, knowledge_);
      erase_useless(primal, linear_);
      if (is_thunk()) undo_stores(flow, linear_, separated, *halves_.linear, knowledge_);
      if (is_thunk() && has_scalar_seeds && request.is_final_on_host() &&
          join_time_nests(flow, separated, *halves_.linear, knowledge_))
        analyse_again(separated);
    }
    if (request.is_final_on_host() && enclose_detours(flow, linear_, separated, *halves_.linear, library_))
      analyse_again(separated);

    if (request.is_final_on_host()) mark_repeatable_comparisons(flow, linear_);

    // Joining the sweeps to the forward code invalidates the analyses of control flow, so that comes last.
    std::list<Scope> scopes;
    std::list<Route> routes;
    routes.emplace_back(scopes.emplace_back(make_scope(flow, nullptr)), linear_, separated);
    for (Loop* loop : separated) routes.emplace_back(scopes.emplace_back(make_scope(flow, loop)), linear_, separated);
    Adjoints adjoints(*halves_.propagate, *scopes.front().propagate_arena, linear_, knowledge_.activity.flow());
    SmallVector<Sweep> sweeps;
    SmallVector<IdleLoop> idle_loops;
    if (is_thunk()) take_offers(scopes.front(), linear_, knowledge_);
    for (const auto [scope, route] : zip_equal(scopes, routes)) {
      LoopChoice choice(scope, route, *halves_.linear, knowledge_);
      Tape tape(scope, library_, {halves_.linear->tape_scope, halves_.linear->other_scopes});
      choice.finish(tape, time_loops);
      sweeps.push_back(build_sweep(scope, route, linear_, tape, adjoints));
      if (request.remarks) explain_tape(scope, tape, library_, *request.remarks);
      for (const auto& [loop, reversed] : scope.loops)
        if (reversed.is_idle && tape.allocation(*loop))
          idle_loops.push_back({tape.allocation(*loop), reversed.is_idle, loop->getLoopLatch(), reversed.exits});
      if (!is_fused()) return_frame(exit, tape.frame());
    }
    if (is_fused()) {
      join(exit, separated, sweeps);
      if (!is_thunk()) return_both(exit, adjoints);
    } else {
      finish_propagate(sweeps.front(), adjoints);
    }
    erase_linear(primal, linear_);
    for_each(idle_loops, record_only_busy);
    adjoints.variables().promote();
    position_calls(primal);
    position_calls(*halves_.propagate);
  }

 private:
  [[nodiscard]] bool is_fused() const { return halves_.primal == halves_.propagate; }

  [[nodiscard]] bool is_thunk() const { return halves_.linear->original == knowledge_.activity.flow().request().thunk; }

  const Loop* original_of(const Loop* loop) const { return knowledge_.original_of(loop, *halves_.linear); }

  /// Follows a change of the control flow. The new analyses take the place of the old, so references stay valid.
  void analyse_again(MutableArrayRef<Loop*> separated) {
    const auto headers = map_to_vector(separated, [](const Loop* loop) { return loop->getHeader(); });
    simplify_phis(*halves_.primal);
    linear_ = find_linear(*halves_.primal, halves_.tangent_parameters);
    ControlFlow& flow = flow_.emplace(*halves_.primal);
    for (auto [loop, header] : zip_equal(separated, headers)) loop = flow.loops().getLoopFor(header);
  }

  Scope make_scope(ControlFlow& flow, Loop* loop) {
    const auto survives = [this, scope = original_of(loop)](const LoadInst& load) {
      const auto* original = cast_or_null<LoadInst>(halves_.linear->origins.lookup(&load));
      if (!original) return knowledge_.repeatable.contains(&load);
      return knowledge_.restored.contains(original) || knowledge_.overwrites.survives(*original, scope);
    };
    const auto reloads = [this, loop](const LoadInst& load) {
      if (!knowledge_.repeatable.contains(&load))
        knowledge_.note_reload(cast<LoadInst>(*halves_.linear->origins.lookup(&load)), loop != nullptr);
    };
    const auto offers_for = [this](const LoadInst& load) {
      return knowledge_.offers_for(cast_or_null<LoadInst>(halves_.linear->origins.lookup(&load)));
    };
    return {flow,
            loop,
            halves_.primal,
            halves_.propagate,
            arena_,
            is_fused() ? arena_ : halves_.propagate->getArg(1),
            survives,
            offers_for,
            reloads,
            knowledge_.activity.flow().request().is_nested,
            knowledge_.activity.flow().request().is_text};
  }

  /// Runs a sweep just before `terminator`. A sweep that `reads_tape` is skipped once the tape has been dropped.
  void insert_before(Instruction& terminator, const Sweep& sweep, bool reads_tape) {
    BasicBlock* block = terminator.getParent();
    BasicBlock* rest = block->splitBasicBlock(&terminator, block->getName() + ".rest");
    block->getTerminator()->setSuccessor(0, sweep.entry);
    if (reads_tape) skip_without_tape(*block, *rest, *arena_, library_);
    IRBuilder<>(sweep.exit).CreateBr(rest);
  }

  [[nodiscard]] bool allocates(const User& arenas_user) const {
    return !linear_.contains(&arenas_user) && !cast<CallBase>(arenas_user).doesNotAccessMemory();
  }

  [[nodiscard]] bool allocates(const Loop& loop) const {
    return any_of(arena_->users(),
                  [&](const User* user) { return loop.contains(cast<CallBase>(user)) && allocates(*user); });
  }

  /// Puts the function's sweep before its return, and each loop's at the end of an iteration.
  void join(ReturnInst& exit, ArrayRef<Loop*> separated, ArrayRef<Sweep> sweeps) {
    const Flow& flow = knowledge_.activity.flow();
    assert(sweeps.size() == separated.size() + 1 && "the function and each separated loop have one sweep");
    const bool has_tape = any_of(arena_->users(), [&](const User* user) { return allocates(*user); });
    SmallVector<Instruction*> ends{&exit};
    // The thunk needs no test for a dropped tape, because its call of check_limit throws first.
    SmallVector<bool> reads_tape{has_tape && !is_thunk()};
    for (const auto [loop, sweep] : zip_equal(separated, sweeps.drop_front())) {
      ends.push_back(loop->getLoopLatch()->getTerminator());
      if (!reads_tape.emplace_back(allocates(*loop))) continue;
      if (is_thunk() && flow.request().is_final_on_host()) hold_exceptions(*sweep.entry, *sweep.exit, *arena_, flow);
      Value* mark = IRBuilder<>(loop->getLoopPreheader()->getTerminator()).CreateCall(library_.support("mark"), arena_);
      IRBuilder<>(sweep.exit).CreateCall(library_.support("rewind"), {arena_, mark});
    }
    if (is_thunk() && has_tape) IRBuilder<>(&exit).CreateCall(library_.support("check_limit"), arena_);
    if (is_thunk() && knowledge_.activity.paired() != 0)
      IRBuilder<>(&exit).CreateCall(library_.support("turn"), {arena_, halves_.primal->getArg(arena_->getArgNo() + 1)});
    for (const auto [end, sweep, needs_tape] : zip_equal(ends, sweeps, reads_tape)) {
      // This marker becomes a comment in the C++ text.
      if (knowledge_.activity.flow().request().is_text)
        IRBuilder<>(end).CreateIntrinsic(Intrinsic::sideeffect, ArrayRef<Type*>(), {});
      insert_before(*end, sweep, needs_tape && flow.request().is_final_on_host());
    }
  }

  Value* parameters_adjoints(Type* type, Adjoints& adjoints, IRBuilderBase& builder) const {
    Value* results = type->isVoidTy() ? nullptr : PoisonValue::get(type);
    for (const auto [index, parameter] : enumerate(halves_.tangent_parameters))
      results = builder.CreateInsertValue(results, adjoints.take(*parameter, builder), index);
    return results;
  }

  void return_both(ReturnInst& exit, Adjoints& adjoints) const {
    IRBuilder<> builder(&exit);
    Type* type = halves_.primal->getReturnType();
    Value* first = builder.CreateInsertValue(PoisonValue::get(type), exit.getReturnValue(), 0);
    exit.setOperand(
        0, builder.CreateInsertValue(first, parameters_adjoints(type->getStructElementType(1), adjoints, builder), 1));
  }

  void finish_propagate(const Sweep& sweep, Adjoints& adjoints) {
    assert(!is_fused() && "fused sweeps are joined to the primal instead");
    IRBuilder<> builder(sweep.exit);
    builder.CreateRet(parameters_adjoints(halves_.propagate->getReturnType(), adjoints, builder));
    IRBuilder<>(&halves_.propagate->getEntryBlock()).CreateBr(sweep.entry);
    adopt_debug_locations(halves_);
  }

  void finish_without_return() {
    if (!is_fused()) IRBuilder<>(&halves_.propagate->getEntryBlock()).CreateUnreachable();
  }

  const Halves& halves_;
  Knowledge& knowledge_;
  const Library& library_;
  Argument* arena_;
  LinearSet linear_;
  std::optional<ControlFlow> flow_;
};

}  // namespace

Reversed transpose(const Linearization& linearization, const Activity& activity, const Threads& threads) {
  Knowledge knowledge(activity, threads, *activity.flow().request().thunk);
  AllHalves all = split_in_halves(linearization, activity.flow().request().mode);
  std::vector<TimeLoop> time_loops;
  std::vector<Function*> functions;
  for (const Halves& halves : make_second_range(all)) {
    std::optional<Knowledge> of_region;
    if (!functions.empty() && halves.primal == halves.propagate)
      of_region.emplace(activity, threads, *halves.linear->original);
    Reversal(halves, of_region ? *of_region : knowledge).run(all, time_loops);
    functions.push_back(halves.primal);
    if (halves.propagate != halves.primal) functions.push_back(halves.propagate);
  }
  // A shadow that already holds adjoints when its block is freed cannot serve another block.
  for (const auto& linear : make_second_range(linearization))
    for (const auto [allocation, object] : linear->reusable_shadows)
      if (knowledge.independence.is_read_by_terms(object))
        allocation->setCalledFunction(activity.flow().library().support("allocate_block_shadow"));
  insert_all(knowledge.reloaded, objects_read_late(activity.flow()));
  prolong_reloaded(*functions.front(), *all.front().second.linear, knowledge);
  if (Remarks* remarks = activity.flow().request().remarks.get())
    for (const Function* function : functions) explain_updates(*function, *remarks);
  return {std::move(functions), std::move(all), std::move(time_loops)};
}

}  // namespace ebb::compiler
