// What the parts of the reverse stage know about the original code.
#pragma once

#include "analysis/independence.hpp"
#include "forward/linearize.hpp"

namespace ebb::compiler {

/// The analyses of the original code, as seen from a *root*: a function with fused sweeps, or the thunk. A fused region
/// is its own root, and all other functions share the thunk's analyses.
struct Knowledge {
  Knowledge(const Activity& of, const Threads& plan, const llvm::Function& function)
      : activity(of),
        threads(plan),
        root(const_cast<llvm::Function&>(function)),
        root_sites(of.flow(), function),
        independence(of, root),
        overwrites(of.flow(), root, contract_of(of.flow().request())) {}

  /// Returns the loop of the root from which `loop` was copied.
  [[nodiscard]] const llvm::Loop* original_of(const llvm::Loop* loop, const LinearFunction& linear) {
    return loop ? root.loops().getLoopFor(llvm::cast<llvm::BasicBlock>(linear.origins.lookup(loop->getHeader())))
                : nullptr;
  }

  /// The reverse of a sum's term runs before any heap block that it reads is freed, but not before a variable ends.
  void note_reload(const llvm::Instruction& access, bool is_in_term = false) {
    for (const Target& target : activity.flow().targets(*llvm::getLoadStorePointerOperand(&access)))
      if (!is_in_term || activity.flow().memory()[target.object].home == Home::stack) reloaded.insert(target.object);
  }

  [[nodiscard]] llvm::SmallVector<llvm::Value*, 2> offers_for(const llvm::LoadInst* load) const {
    llvm::SmallVector<llvm::Value*, 2> found;
    for (const llvm::StoreInst* store : restorable.lookup(load))
      if (llvm::CallInst* offer = offers.lookup(store)) found.push_back(offer);
    return found;
  }

  const Activity& activity;
  const Threads& threads;
  ControlFlow root;
  RootSites root_sites;
  Independence independence;
  Overwrites overwrites;
  /// The stores whose old values the reverse sweep puts back (reloads.hpp).
  llvm::DenseSet<const llvm::StoreInst*> undone;
  llvm::DenseSet<const llvm::LoadInst*> restored;  ///< These loads can be repeated, since their memory is restored.
  /// The offer to undo each of some more stores, and the loads that could be repeated if these stores were undone.
  llvm::MapVector<const llvm::StoreInst*, llvm::CallInst*> offers;
  llvm::DenseMap<const llvm::LoadInst*, llvm::SmallVector<const llvm::StoreInst*>> restorable;
  /// These loads of the linear function have no original, and can be repeated (tiles.hpp).
  llvm::DenseSet<const llvm::LoadInst*> repeatable;
  /// The reverse sweep accesses these objects after the original function's end.
  llvm::DenseSet<ObjectId> reloaded;
};

}  // namespace ebb::compiler
