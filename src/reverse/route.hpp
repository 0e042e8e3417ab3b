// Finds the *route*: the way back through a scope's control flow. The reverse sweep must visit the blocks that the
// forward sweep ran, in the opposite order.
//
//   a: br %c, %b, %m                 m': br %c, %b', %a'       the branch's condition, or else a stored index
//   b: ...; br %m              =>    b': ...; br %a'
//   m: ...                           a': ...
//
// The route is found in three steps:
//
// 1. Mark the *busy* blocks, which have linear instructions. Their primal operands are needed, and the loops around
//    them are reversed.
// 2. Give each reversed loop a counter, and express its induction variables by that counter, so that they need no tape.
//    A loop with many idle iterations (idle_iterations.hpp) counts only the others, and stores its variables.
// 3. Walk back from the scope's end, and decide at each merge how the sweep learns where control came from.
//
// Branches and loops without a busy block change no adjoint. The route steps over them, so nothing is stored for them.
#pragma once

#include "reverse/linear_code.hpp"
#include "storage/scope.hpp"

namespace ebb::compiler {

/// Where the reverse sweep goes from the start of one block, unless that is a loop's header.
struct Turn {
  llvm::SmallVector<llvm::BasicBlock*, 2> choices;  ///< The block's predecessors, or a single dominator.
  llvm::Value* selector = nullptr;                  ///< The index into `choices`, or null if there is only one.
};

class Route {
 public:
  /// Fills in the scope's loops, formulas and needed values. Each `separated` loop is a scope of its own.
  Route(Scope& scope, const LinearSet& linear, llvm::ArrayRef<llvm::Loop*> separated);

  [[nodiscard]] llvm::BasicBlock* first() const { return first_; }
  [[nodiscard]] llvm::BasicBlock* last() const { return last_; }

  /// The blocks that the reverse sweep visits.
  [[nodiscard]] const llvm::MapVector<llvm::BasicBlock*, Turn>& turns() const { return turns_; }

  /// Returns where the reverse sweep goes from a block of `level` to reach the end of `block`. That is `block` itself
  /// if it is at the same level. Otherwise it is the inner loop around `block`, or that loop's preheader if the loop is
  /// not reversed.
  [[nodiscard]] llvm::PointerUnion<llvm::BasicBlock*, llvm::Loop*> approach(llvm::BasicBlock* block,
                                                                            const llvm::Loop* level) const;

  /// Whether the loop carries only sums, so that its iterations may be reversed in any order that memory allows.
  [[nodiscard]] bool is_unordered(const llvm::Loop& loop) const { return unordered_.contains(&loop); }

 private:
  void trace();
  Turn turn_at(llvm::BasicBlock& block);
  [[nodiscard]] llvm::BasicBlock* idle_dominator(llvm::BasicBlock& block) const;
  [[nodiscard]] bool carries_only_sums(const llvm::Loop& loop) const;
  void count_loops();

  Scope& scope_;
  const LinearSet& linear_;
  llvm::BasicBlock* first_;
  llvm::BasicBlock* last_;
  BlockSet busy_;
  llvm::MapVector<llvm::BasicBlock*, Turn> turns_;
  llvm::DenseSet<const llvm::Loop*> unordered_;
};

}  // namespace ebb::compiler
