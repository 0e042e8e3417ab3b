// A *region* is a function that a team of threads runs. Until it is lowered, it is called like any other function.
//
// A *job* is a region that runs once, as a thread or a task, while its caller goes on. The analyses would take it to
// end before its call returns. So a job is only called from inside another region, all of whose instructions they take
// to run in any order. Where the program has no such region, the thunk's whole body becomes one, the *root*.
#pragma once

#include <llvm/IR/Instructions.h>

namespace ebb::compiler {

/// Set on a region and on its derivatives. The value is the position of the arena among the parameters.
inline constexpr llvm::StringLiteral region_attribute = "ebb-region";

/// Set on a region that no team runs, and on its derivatives: "thread" or "task" for a job, or "root".
inline constexpr llvm::StringLiteral runner_attribute = "ebb-runner";

/// Set on the primal half of a job. The value is the name of its propagate, which the primal hands to the runtime.
inline constexpr llvm::StringLiteral propagate_attribute = "ebb-propagate";

/// Set on the derivatives of a region in reverse mode: "primal", "propagate", or "fused" for both sweeps at once.
inline constexpr llvm::StringLiteral half_attribute = "ebb-half";

/// Set on the derivatives of a region whose threads must run their reverse sweeps one after the other.
inline constexpr llvm::StringLiteral serial_attribute = "ebb-serial";

/// Set on the calls that open and close the critical section of a reduction.
inline constexpr llvm::StringLiteral reduction_attribute = "ebb-reduction";

inline llvm::Function* called_region(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  llvm::Function* callee = call ? call->getCalledFunction() : nullptr;
  return callee && callee->hasFnAttribute(region_attribute) ? callee : nullptr;
}

inline llvm::StringRef runner_of(const llvm::Function& region) {
  return region.getFnAttribute(runner_attribute).getValueAsString();
}

inline bool is_job(const llvm::Function& function) {
  return llvm::is_contained({"thread", "task"}, runner_of(function));
}

inline bool is_root(const llvm::Function* function) { return function && runner_of(*function) == "root"; }

inline bool is_reduction_lock(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  return call && call->hasFnAttr(reduction_attribute);
}

/// Makes the derivative of a region a region too. `half` is the value of `half_attribute`.
inline void inherit_region(const llvm::Function& model, llvm::Function& derivative, llvm::StringRef half = "") {
  if (!model.hasFnAttribute(region_attribute)) return;
  derivative.addFnAttr(half_attribute, half);
  for (const llvm::StringRef name : {region_attribute, runner_attribute, serial_attribute})
    if (model.hasFnAttribute(name)) derivative.addFnAttr(model.getFnAttribute(name));
}

/// Whether the instruction adds a number to memory atomically, and its result is unused. Any two such sums commute, so
/// the reverse sweep need not keep their order.
inline bool is_atomic_sum(const llvm::Instruction& instruction) {
  const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction);
  return update && update->use_empty() &&
         llvm::is_contained({llvm::AtomicRMWInst::FAdd, llvm::AtomicRMWInst::FSub}, update->getOperation()) &&
         (update->getType()->isFloatTy() || update->getType()->isDoubleTy());
}

}  // namespace ebb::compiler
