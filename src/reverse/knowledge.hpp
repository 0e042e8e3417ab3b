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

  void note_reload(const llvm::Instruction& access) {
    for (const Target& target : activity.flow().targets(*llvm::getLoadStorePointerOperand(&access)))
      reloaded.insert(target.object);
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
  /// These loads of the linear function have no original, and can be repeated (tiles.hpp).
  llvm::DenseSet<const llvm::LoadInst*> repeatable;
  /// The reverse sweep accesses these objects after the original function's end.
  llvm::DenseSet<ObjectId> reloaded;
};

}  // namespace ebb::compiler
