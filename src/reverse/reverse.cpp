#include "reverse/reverse.hpp"

#include <llvm/IR/InstIterator.h>

#include <list>

#include "analysis/late_reads.hpp"
#include "core/compatibility.hpp"
#include "core/operations.hpp"
#include "reverse/budget.hpp"
#include "reverse/explain.hpp"
#include "reverse/extremes.hpp"
#include "reverse/joint_regions.hpp"
#include "reverse/reloads.hpp"
#include "reverse/sums.hpp"
#include "reverse/sweep.hpp"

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
    linear_ = find_linear(primal, halves_.tangent_parameters);
    erase_useless(primal, linear_);
    ControlFlow flow(primal);
    if (flow.blocks().empty()) return finish_without_return();
    auto& exit = cast<ReturnInst>(*flow.blocks().back()->getTerminator());
    const Request& request = knowledge_.activity.flow().request();
    const bool has_scalar_seeds = !library_.is_for_device() && request.lanes == 1;
    if (has_scalar_seeds && !request.is_nested && !request.is_text) sink_extremes(flow, linear_, *arena_);
    erase_useless(primal, linear_);
    SmallVector<Loop*> separated;
    if (is_joint()) {
      const auto is_independent = [&](const Loop& loop) {
        return knowledge_.independence.has_independent_terms(*original_of(&loop));
      };
      if (has_scalar_seeds) separated = separate_terms(flow, linear_, is_independent, request.remarks);
      if (is_thunk()) join_regions(flow, linear_, all, knowledge_);
      erase_useless(primal, linear_);
      if (is_thunk()) undo_stores(flow, linear_, separated, *halves_.linear, knowledge_);
    }

    // The analyses hold until the sweeps are joined to the forward code, so that comes last.
    std::list<Scope> scopes;
    std::list<Route> routes;
    routes.emplace_back(scopes.emplace_back(make_scope(flow, nullptr)), linear_, separated);
    for (Loop* loop : separated) routes.emplace_back(scopes.emplace_back(make_scope(flow, loop)), linear_, separated);
    Adjoints adjoints(*halves_.propagate, *scopes.front().propagate_arena, linear_, knowledge_.activity.flow());
    SmallVector<Sweep> sweeps;
    for (const auto [scope, route] : zip_equal(scopes, routes)) {
      Budget budget(scope, route, *halves_.linear, knowledge_);
      Tape tape(scope, library_, {halves_.linear->tape_scope, halves_.linear->other_scopes});
      budget.finish(tape, time_loops);
      sweeps.push_back(build_sweep(scope, route, linear_, tape, adjoints));
      if (request.remarks) explain_tape(scope, tape, library_, *request.remarks);
      if (!is_joint()) return_frame(exit, tape.frame());
    }
    if (is_joint()) {
      join(exit, separated, sweeps);
      if (!is_thunk()) return_both(exit, adjoints);
    } else {
      finish_propagate(sweeps.front(), adjoints);
    }
    erase_linear(primal, linear_);
    adjoints.variables().promote();
    position_calls(primal);
    position_calls(*halves_.propagate);
  }

 private:
  [[nodiscard]] bool is_joint() const { return halves_.primal == halves_.propagate; }

  [[nodiscard]] bool is_thunk() const { return halves_.linear->original == knowledge_.activity.flow().request().thunk; }

  const Loop* original_of(const Loop* loop) const { return knowledge_.original_of(loop, *halves_.linear); }

  Scope make_scope(ControlFlow& flow, Loop* loop) {
    const auto survives = [this, scope = original_of(loop)](const LoadInst& load) {
      const auto* original = cast_or_null<LoadInst>(halves_.linear->origins.lookup(&load));
      return original && (knowledge_.restored.contains(original) || knowledge_.overwrites.survives(*original, scope));
    };
    const auto reloads = [this, loop](const LoadInst& load) {
      if (!loop) knowledge_.note_reload(cast<LoadInst>(*halves_.linear->origins.lookup(&load)));
    };
    return {flow,
            loop,
            halves_.primal,
            halves_.propagate,
            arena_,
            is_joint() ? arena_ : halves_.propagate->getArg(1),
            survives,
            reloads,
            knowledge_.activity.flow().request().is_nested,
            knowledge_.activity.flow().request().is_text};
  }

  static void insert_before(Instruction& terminator, const Sweep& sweep) {
    BasicBlock* block = terminator.getParent();
    BasicBlock* rest = block->splitBasicBlock(&terminator, block->getName() + ".rest");
    block->getTerminator()->setSuccessor(0, sweep.entry);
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
    SmallVector<Instruction*> ends{&exit};
    for (const auto [loop, sweep] : zip_equal(separated, sweeps.drop_front())) {
      ends.push_back(loop->getLoopLatch()->getTerminator());
      if (!allocates(*loop)) continue;
      Value* mark = IRBuilder<>(loop->getLoopPreheader()->getTerminator()).CreateCall(library_.support("mark"), arena_);
      IRBuilder<>(sweep.exit).CreateCall(library_.support("rewind"), {arena_, mark});
    }
    if (is_thunk() && any_of(arena_->users(), [&](const User* user) { return allocates(*user); }))
      IRBuilder<>(&exit).CreateCall(library_.support("check_limit"), arena_);
    if (is_thunk() && knowledge_.activity.paired() != 0)
      IRBuilder<>(&exit).CreateCall(library_.support("turn"), {arena_, halves_.primal->getArg(arena_->getArgNo() + 1)});
    for (const auto [end, sweep] : zip_equal(ends, sweeps)) {
      // The text has a comment here.
      if (knowledge_.activity.flow().request().is_text)
        IRBuilder<>(end).CreateIntrinsic(Intrinsic::sideeffect, ArrayRef<Type*>(), {});
      insert_before(*end, sweep);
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
    IRBuilder<> builder(sweep.exit);
    builder.CreateRet(parameters_adjoints(halves_.propagate->getReturnType(), adjoints, builder));
    IRBuilder<>(&halves_.propagate->getEntryBlock()).CreateBr(sweep.entry);
    adopt_debug_locations(halves_);
  }

  void finish_without_return() {
    if (!is_joint()) IRBuilder<>(&halves_.propagate->getEntryBlock()).CreateUnreachable();
  }

  const Halves& halves_;
  Knowledge& knowledge_;
  const Library& library_;
  Argument* arena_;
  LinearSet linear_;
};

}  // namespace

std::vector<Function*> transpose(const Linearization& linearization, const Activity& activity) {
  Knowledge knowledge(activity, *activity.flow().request().thunk);
  AllHalves all = split_in_halves(linearization, activity.flow().request().mode);
  std::vector<TimeLoop> time_loops;
  std::vector<Function*> functions;
  for (const Halves& halves : make_second_range(all)) {
    std::optional<Knowledge> of_region;
    if (!functions.empty() && halves.primal == halves.propagate) of_region.emplace(activity, *halves.linear->original);
    Reversal(halves, of_region ? *of_region : knowledge).run(all, time_loops);
    functions.push_back(halves.primal);
    if (halves.propagate != halves.primal) functions.push_back(halves.propagate);
  }
  insert_all(knowledge.reloaded, objects_read_late(activity.flow()));
  prolong_reloaded(*functions.front(), *all.front().second.linear, knowledge);
  if (Remarks* remarks = activity.flow().request().remarks)
    for (const Function* function : functions) explain_updates(*function, *remarks);
  append_range(functions, add_checkpoints(time_loops, all, activity.flow().library()));
  return functions;
}

}  // namespace ebb::compiler
