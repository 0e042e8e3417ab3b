// Inlines the functions that have long loops into a gradient's thunk, whatever their size. Only a loop of the thunk can
// be checkpointed, and the usual inlining works from the callees up, so it fills a time loop's function with its steps
// until that function is too large to be inlined itself.
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "prepare/builders.hpp"
#include "prepare/prepare.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

// These limits count instructions.
constexpr std::size_t shortest_long_loop = 300;
constexpr unsigned largest_thunk = 40000;

}  // namespace

/// A loop is *long* if it has much code, counting that of its callees, or calls a function that has a long loop.
bool Preparer::has_long_loop(Function& function) {
  if (const auto [known, is_new] = long_loops_.try_emplace(&function, false); !is_new) return known->second;
  if (recursive_.contains(&function) || function.hasFnAttribute(region_attribute) ||
      function.hasFnAttribute(system_attribute) ||
      any_of(function, [](BasicBlock& block) { return block.hasAddressTaken(); }))
    return false;
  const LoopInfo loops{DominatorTree(function)};
  DenseMap<const Loop*, std::size_t> sizes;
  for (const Loop* loop : loops)
    for (const BasicBlock* block : loop->blocks()) sizes[loop] += loop->isInnermost() ? 0 : block->size();
  bool is_found = false;
  for (CallBase* call : calls_with_bodies(function)) {
    is_found |= has_long_loop(*call->getCalledFunction());
    if (const Loop* loop = loops.getLoopFor(call->getParent()))
      sizes[loop->getOutermostLoop()] += sizes_.lookup(call->getCalledFunction());
  }
  return long_loops_[&function] =
             is_found || any_of(make_second_range(sizes), [](std::size_t size) { return size >= shortest_long_loop; });
}

// A call within a loop is covered by the checkpoints of that loop.
void Preparer::expose_long_loops(Function& thunk) {
  for (bool has_grown = true; has_grown;) {
    const LoopInfo loops{DominatorTree(thunk)};
    SmallVector<CallBase*> calls = calls_with_bodies(thunk);
    erase_if(calls, [&](CallBase* call) {
      Function& callee = *call->getCalledFunction();
      return loops.getLoopFor(call->getParent()) || is_displaced_call(callee) || !has_long_loop(callee);
    });
    has_grown = false;
    for (CallBase* call : calls)
      if (InlineFunctionInfo info;
          thunk.getInstructionCount() + call->getCalledFunction()->getInstructionCount() <= largest_thunk)
        has_grown |= InlineFunction(*call, info).isSuccess();
    if (!has_grown) break;
    light_.run(thunk);
    calls_.normalise(thunk);
  }
}

}  // namespace ebb::compiler
