#include "reverse/reverse.hpp"

#include <llvm/IR/InstIterator.h>

#include <list>

#include "analysis/independence.hpp"
#include "analysis/overwrites.hpp"
#include "core/operations.hpp"
#include "reverse/sums.hpp"
#include "reverse/sweep.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// The analyses of the original functions, which all the reversals of one request share.
struct Knowledge {
  explicit Knowledge(const Activity& of)
      : activity(of),
        thunk(*of.flow().request().thunk),
        overwrites(
            of.flow(), thunk,
            of.flow().request().mode == Mode::gradient ? Contract::memory_survives : Contract::nothing_survives) {}

  const Activity& activity;
  ControlFlow thunk;
  Overwrites overwrites;
};

class Reversal {
 public:
  Reversal(const Halves& halves, Knowledge& knowledge)
      : halves_(halves),
        knowledge_(knowledge),
        library_(knowledge.activity.flow().library()),
        arena_(halves.primal->getArg(halves.linear->original->arg_size())) {}

  void run() {
    Function& primal = *halves_.primal;
    simplify_phis(primal);
    linear_ = find_linear(primal, halves_.tangent_parameters);
    erase_useless(primal, linear_);
    ControlFlow flow(primal);
    if (flow.blocks().empty()) return finish_without_return();
    auto& exit = cast<ReturnInst>(*flow.blocks().back()->getTerminator());
    SmallVector<Loop*> separated;
    if (is_joint()) {
      Independence independence(knowledge_.activity, knowledge_.thunk);
      separated = separate_terms(
          flow, linear_, [&](const Loop& loop) { return independence.has_independent_terms(*original_of(&loop)); });
      erase_useless(primal, linear_);
    }

    // The analyses hold until the sweeps are joined to the forward code, so that comes last.
    std::list<Scope> scopes;
    std::list<Route> routes;
    routes.emplace_back(scopes.emplace_back(make_scope(flow, nullptr)), linear_, separated);
    for (Loop* loop : separated) routes.emplace_back(scopes.emplace_back(make_scope(flow, loop)), linear_, separated);
    Adjoints adjoints(*halves_.propagate, linear_, library_);
    SmallVector<Sweep> sweeps;
    for (const auto [scope, route] : zip_equal(scopes, routes)) {
      Tape tape(scope, library_, {halves_.linear->tape_scope, halves_.linear->other_scopes});
      sweeps.push_back(build_sweep(scope, route, linear_, tape, adjoints));
      if (!is_joint()) return_frame(exit, tape.frame());
    }
    if (is_joint()) {
      join(exit, separated, sweeps);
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

  const Loop* original_of(const Loop* loop) const {
    return loop ? knowledge_.thunk.loops().getLoopFor(
                      cast<BasicBlock>(halves_.linear->origins.lookup(loop->getHeader())))
                : nullptr;
  }

  Scope make_scope(ControlFlow& flow, Loop* loop) {
    const auto survives = [this, scope = original_of(loop)](const LoadInst& load) {
      const Value* original = halves_.linear->origins.lookup(&load);
      return original && knowledge_.overwrites.survives(cast<LoadInst>(*original), scope);
    };
    return {
        flow,    loop, halves_.primal, halves_.propagate, arena_, is_joint() ? arena_ : halves_.propagate->getArg(1),
        survives};
  }

  static void insert_before(Instruction& terminator, const Sweep& sweep) {
    BasicBlock* block = terminator.getParent();
    BasicBlock* rest = block->splitBasicBlock(&terminator, block->getName() + ".rest");
    block->getTerminator()->setSuccessor(0, sweep.entry);
    IRBuilder<>(sweep.exit).CreateBr(rest);
  }

  [[nodiscard]] bool allocates(const Loop& loop) const {
    return any_of(arena_->users(), [&](const User* user) {
      const auto* call = cast<CallBase>(user);
      return loop.contains(call) && !linear_.contains(call) && !call->doesNotAccessMemory();
    });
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
    if (knowledge_.activity.paired() != 0)
      IRBuilder<>(&exit).CreateCall(library_.support("turn"), {arena_, halves_.primal->getArg(arena_->getArgNo() + 1)});
    for (const auto [end, sweep] : zip_equal(ends, sweeps)) insert_before(*end, sweep);
  }

  void finish_propagate(const Sweep& sweep, Adjoints& adjoints) {
    IRBuilder<> builder(sweep.exit);
    Type* type = halves_.propagate->getReturnType();
    Value* results = type->isVoidTy() ? nullptr : PoisonValue::get(type);
    for (const auto [index, parameter] : enumerate(halves_.tangent_parameters))
      results = builder.CreateInsertValue(results, adjoints.take(*parameter, builder), index);
    builder.CreateRet(results);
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

AllHalves transpose(const Linearization& linearization, const Activity& activity) {
  Knowledge knowledge(activity);
  AllHalves all = split_in_halves(linearization, activity.flow().request().mode);
  for (const auto& [function, halves] : all) Reversal(halves, knowledge).run();
  return all;
}

}  // namespace ebb::compiler
