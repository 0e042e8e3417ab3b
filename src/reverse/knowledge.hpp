// What the parts of the reverse stage know about the original code.
#pragma once

#include "analysis/independence.hpp"
#include "forward/linearize.hpp"

namespace ebb::compiler {

/// The analyses of the original functions. A joint region has its own, and all other functions share the thunk's.
struct Knowledge {
  Knowledge(const Activity& of, const llvm::Function& function)
      : activity(of),
        root(const_cast<llvm::Function&>(function)),
        anchors(of.flow(), function),
        independence(of, root),
        overwrites(
            of.flow(), root,
            of.flow().request().mode == Mode::gradient ? Contract::memory_survives : Contract::nothing_survives) {}

  /// The root's loop from which one was made.
  [[nodiscard]] const llvm::Loop* original_of(const llvm::Loop* loop, const LinearFunction& linear) {
    return loop ? root.loops().getLoopFor(llvm::cast<llvm::BasicBlock>(linear.origins.lookup(loop->getHeader())))
                : nullptr;
  }

  void note_reload(const llvm::Instruction& access) {
    for (const Target& target : activity.flow().targets(*llvm::getLoadStorePointerOperand(&access)))
      reloaded.insert(target.object);
  }

  const Activity& activity;
  ControlFlow root;
  Anchors anchors;
  Independence independence;
  Overwrites overwrites;
  llvm::DenseSet<const llvm::StoreInst*> undone;
  llvm::DenseSet<const llvm::LoadInst*> restored;  ///< They survive, because stores are undone.
  llvm::DenseSet<ObjectId> reloaded;               ///< The reverse sweep touches them after the function's end.
};

}  // namespace ebb::compiler
