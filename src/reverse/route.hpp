// The way back through a scope's control flow.
//
//   a: br %c, %b, %m                 m': br %c, %b', %a'       the branch's condition, or else a stored index
//   b: ...; br %m              =>    b': ...; br %a'
//   m: ...                           a': ...
//
// Branches and loops with no linear instruction are stepped over, so nothing is stored for them.
#pragma once

#include "reverse/linear_code.hpp"
#include "storage/scope.hpp"

namespace ebb::compiler {

/// Where the reverse sweep goes from the start of one block, unless that is a loop's header.
struct Turn {
  llvm::SmallVector<llvm::BasicBlock*, 2> choices;  ///< Predecessors, or one dominator.
  llvm::Value* selector = nullptr;                  ///< The index of the choice.
};

class Route {
 public:
  /// Fills in the scope's loops, formulas and needed values. The `separated` loops reverse themselves.
  Route(Scope& scope, const LinearSet& linear, llvm::ArrayRef<llvm::Loop*> separated);

  [[nodiscard]] llvm::BasicBlock* first() const { return first_; }
  [[nodiscard]] llvm::BasicBlock* last() const { return last_; }

  /// The blocks that the reverse sweep visits.
  [[nodiscard]] const llvm::MapVector<llvm::BasicBlock*, Turn>& turns() const { return turns_; }

  /// Where the reverse sweep goes, from a block of `level`, to get to the end of `block`: there, into the
  /// loop around it, or past that loop to its preheader.
  [[nodiscard]] llvm::PointerUnion<llvm::BasicBlock*, llvm::Loop*> approach(llvm::BasicBlock* block,
                                                                            const llvm::Loop* level) const;

  /// Whether only memory could fix the order in which a loop's iterations are reversed.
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
