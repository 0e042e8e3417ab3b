// Copies a time loop into a *sweep* (detail::Sweep): a function that can start and stop at any iteration. The loop's
// *state* is its header's phis and its results, and its *invariants* are the values that it uses from outside. Both are
// passed in memory, so that the runtime can take a snapshot of the state without knowing its types.
//
//   loop: %u = phi [%u0], [%next]            @sweep(%invariants, %state, %arena, %cursor, %until):
//         %next = f(%u, %k)           =>       %k = load %invariants; %u0 = load %state
//         br %more, %loop, %exit               loop: ...; if (++step == %until) { store %next, %state; return }
#pragma once

#include "checkpoint/effects.hpp"

namespace ebb::compiler {

/// Lays out the state and the invariants that pass between the thunk and the sweeps of one loop.
class LoopInterface {
 public:
  /// The loop must be in LLVM's closed (LCSSA) form. `record` is its call of next_record.
  LoopInterface(llvm::Loop& loop, ControlFlow& flow, llvm::PHINode& counter, llvm::CallInst& record);

  struct Outlined {
    llvm::Function* function;
    Copies copies;
  };

  /// Makes one sweep. If `tapes` is false, the sweep stores nothing for the reverse sweep.
  Outlined outline(bool tapes, const LinearFunction& linear, const Library& library);

  /// Stores the invariants and the state, and returns their addresses. Every sweep must have been outlined, because
  /// that is how the invariants are found.
  std::array<llvm::Value*, 2> pack(llvm::IRBuilderBase& builder) const;

  /// Loads the loop's results from the state, and branches to the exit that the sweeps took.
  void leave(llvm::Value* state, llvm::IRBuilderBase& builder) const;

  [[nodiscard]] std::uint64_t state_bytes() const { return state_bytes_; }

 private:
  llvm::Value* field(llvm::Value* state, const llvm::PHINode& phi, llvm::IRBuilderBase& builder) const;
  void add_ends(llvm::Function& sweep, llvm::ValueToValueMapTy& clones) const;
  void bind_invariants(llvm::Function& sweep, const Library& library);

  llvm::Loop& loop_;
  llvm::PHINode& counter_;
  llvm::CallInst& record_;
  llvm::SmallVector<llvm::Loop::Edge, 2> exits_;
  /// The loop's blocks, and those that clean up after an exception in it.
  llvm::SetVector<llvm::BasicBlock*> blocks_;
  llvm::MapVector<const llvm::PHINode*, std::uint64_t> state_;
  llvm::MapVector<llvm::Value*, std::uint64_t> invariants_;
  std::uint64_t state_bytes_;
  std::uint64_t invariant_bytes_ = 0;
};

}  // namespace ebb::compiler
