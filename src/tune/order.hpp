// Decides whether the iterations of a reverse loop may run in any order, because running forwards vectorises best. The
// order is free if no two iterations make conflicting accesses to the same byte. That is proved at compile time for
// accesses at a constant distance from each other. Other pairs become conditions to test before the loop.
#pragma once

#include "tune/loop_accesses.hpp"

namespace ebb::compiler {

/// While this object exists, the `either_order` of each innermost loop counts forwards, so that ScalarEvolution can see
/// through it. A loop touches the same ranges in either order.
class ForwardOrder {
 public:
  ForwardOrder(llvm::Function& function, ControlFlow& flow);
  ForwardOrder(const ForwardOrder&) = delete;
  ForwardOrder& operator=(const ForwardOrder&) = delete;
  ~ForwardOrder();

 private:
  llvm::SmallVector<std::pair<llvm::Instruction*, llvm::Instruction*>> orders_;
};

/// The accesses that lie at constant distances from the first of them, and the bytes that they span around it.
struct Family {
  const LoopAccess* first;
  std::int64_t low;
  std::int64_t high;
};

/// Pairs of families whose ranges over the whole loop must not overlap.
using Conditions = llvm::SmallVector<std::pair<Family, Family>>;

/// Returns nothing if the order matters, or if that cannot be ruled out cheaply.
std::optional<Conditions> conditions_for_any_order(llvm::ArrayRef<LoopAccess> accesses,
                                                   llvm::ScalarEvolution& evolution);

/// Emits a test of the conditions before the loop. Returns null if the ranges cannot be computed there. If each
/// iteration `keeps_its_order`, two arrays may also be the same one, as in an update in place.
llvm::Value* test_conditions(const Conditions& conditions, bool keeps_its_order, const llvm::Loop& loop,
                             ControlFlow& flow);

}  // namespace ebb::compiler
