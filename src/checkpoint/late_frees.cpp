#include "checkpoint/late_frees.hpp"

#include <llvm/IR/InstIterator.h>

#include "checkpoint/effects.hpp"
#include "ir/compatibility.hpp"
#include "ir/functions.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

class Deferrer {
 public:
  Deferrer(ArrayRef<TimeLoop> loops, const AllHalves& all, const Library& library) : library_(library) {
    for (const Halves& halves : make_second_range(all)) primals_[halves.primal] = halves.linear;
    for (const TimeLoop& time : loops) {
      insert_all(frees_, time.replay.late_frees);
      insert_all(callees_, time.replay.late_callees);
    }
  }

  /// Rewrites `function`, or its copy if there are `clones`.
  void rewrite(Function& function, const ValueToValueMapTy* clones, Value& arena) {
    const LinearFunction* linear = primals_.lookup(&function);
    SmallVector<CallBase*> frees;
    SmallVector<CallBase*> calls;
    for (Instruction& own : instructions(function)) {
      auto* call = dyn_cast<CallBase>(&own);
      if (!call) continue;
      const LinearFunction* callee = primals_.lookup(call->getCalledFunction());
      const bool is_free = frees_.contains(linear ? linear->origins.lookup(call) : call);
      if (is_free || callees_.contains(callee ? callee->original : call->getCalledFunction()))
        (is_free ? frees : calls).push_back(clones ? cast<CallBase>(clones->lookup(call)) : call);
    }
    for (CallBase* call : frees) make_deferrable(*call, *library_.support("defers"), &arena);
    for (CallBase* call : calls) pass_arena(*call, arena);
  }

  std::vector<Function*> made;

 private:
  void pass_arena(CallBase& call, Value& arena) {
    SmallVector<Value*> arguments(call.args());
    arguments.push_back(&arena);
    IRBuilder<> builder(&call);
    CallBase* replacement = call_instead(call, copy_of(*call.getCalledFunction()), arguments, builder);
    replacement->setAttributes(call.getAttributes().removeFnAttributes(call.getContext()));
    replacement->setCallingConv(call.getCallingConv());
    call.replaceAllUsesWith(replacement);
    call.eraseFromParent();
  }

  Function& copy_of(Function& callee) {
    if (Function* known = copies_.lookup(&callee)) return *known;
    SmallVector<Type*> parameters(callee.getFunctionType()->params());
    parameters.push_back(PointerType::getUnqual(callee.getContext()));
    Function* copy = copies_[&callee] = made.emplace_back(create_like(
        callee, FunctionType::get(callee.getReturnType(), parameters, false), callee.getName() + ".deferring"));
    ValueToValueMapTy clones;
    clone_body(callee, *copy, clones);
    copy->setAttributes(callee.getAttributes().removeFnAttribute(callee.getContext(), Attribute::Memory));
    copy->setCallingConv(callee.getCallingConv());
    rewrite(callee, &clones, *copy->getArg(callee.arg_size()));
    position_calls(*copy);
    return *copy;
  }

  const Library& library_;
  DenseMap<const Function*, const LinearFunction*> primals_;
  DenseMap<const Function*, Function*> copies_;
  DenseSet<const Value*> frees_;
  DenseSet<const Function*> callees_;
};

}  // namespace

std::vector<Function*> defer_late_frees(ArrayRef<TimeLoop> loops, const AllHalves& all, Value& arena,
                                        const Library& library) {
  Deferrer deferrer(loops, all, library);
  deferrer.rewrite(*all.front().second.primal, nullptr, arena);
  return std::move(deferrer.made);
}

}  // namespace ebb::compiler
